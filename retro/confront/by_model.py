"""Judging with the local models: search for a few rules, and read only as many as it takes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from retro.confront.by_words import judge_by_words
from retro.confront.context import claim
from retro.confront.contrast import contrast
from retro.confront.decision import GAP, Scored, decide, is_settled, scored
from retro.confront.features import swaps_tool
from retro.confront.language import is_english
from retro.confront.models import Models
from retro.confront.premise import Reading, premise, readings
from retro.confront.question import Question, together
from retro.confront.search import Candidate, Search
from retro.core.records.rule import Rule, Verdict

RESTATING_COSINE = 0.6  # a rule this like the target may state it again
ALSO_CONFLICTS = 0.8
FEW_LESSONS = 3
FOREIGN_SHARE = 0.25  # with this much of the shortlist unread, NEW is a guess
NOT_ENGLISH = "The model reads only English, so this was judged on words alone."


@dataclass
class Inquiry:
    """One question on its way through the rules that may answer it."""

    lesson: str
    search: Search
    shortlist: list[Candidate]
    read: list[Scored] = field(default_factory=list)

    def likely(self) -> list[Reading]:
        return readings(self.lesson, self.search.rules, self.shortlist, GAP)

    def unread(self) -> list[Reading]:
        """What to read next; nothing once the answer is known."""
        likely = self.likely()
        if not self.read:
            return likely[:1]
        wanted = [*([] if is_settled(self.read) else likely), *self._restatements()]
        covered = {at for each in self.read for at in each.reading.covers}
        return list({each.candidate.at: each for each in wanted if each.candidate.at not in covered}.values())

    def verdict(self) -> Verdict:
        decision, rules = decide(self.lesson, self.read), self.search.rules
        if decision.best is None:
            return Verdict("NEW", decision.sure, decision.chance)
        target = rules[decision.best.candidate.at]
        restated = {reading.candidate.at for reading in self._restatements()}
        also = tuple(
            rules[each.reading.candidate.at]
            for each in self.read
            if each.reading.candidate.at in restated
            and (each.chance("CONFLICTS") >= ALSO_CONFLICTS or swaps_tool(self.lesson, each.reading.text))
        )
        return Verdict(decision.tag, decision.sure, decision.chance, target, also)

    def _restatements(self) -> list[Reading]:
        """Of a conflict: the rules that may say what its target says, since all would have to go."""
        decision, rules = decide(self.lesson, self.read), self.search.rules
        if decision.best is None or decision.tag != "CONFLICTS":
            return []
        target = decision.best.candidate.at
        others = (each for each in self.shortlist if each.at != target and self._may_restate(each.at, target))
        return [Reading(each, *premise(self.lesson, rules, each.at, ())) for each in others]

    def _may_restate(self, at: int, target: int) -> bool:
        rules, vectors = self.search.rules, self.search.vectors
        if together(rules[at], rules[target]) or rules[at].kind == "command" != rules[target].kind:
            return False
        rivals = [contrast(self.lesson, self.search.statements[index]).rivals for index in (at, target)]
        return bool(
            vectors[at] @ vectors[target] >= RESTATING_COSINE or (rivals[0] and rivals[0] == rivals[1])
        )


def judge_by_model(models: Models, questions: Sequence[Question], rules: Sequence[Rule]) -> list[Verdict]:
    search, knows = Search(rules, models.similarity, models.pairs.ranker), models.similarity.model.knows
    shortlists = search.shortlists(questions)
    inquiries = [
        Inquiry(claim(question.subject), search, [c for c in found if is_english(rules[c.at].text, knows)])
        for question, found in zip(questions, shortlists, strict=True)
    ]
    _read_on(models, [inquiry for inquiry in inquiries if is_english(inquiry.lesson, knows)])
    unread = [question for question, inquiry in zip(questions, inquiries, strict=True) if not inquiry.read]
    by_words = iter(judge_by_words(unread, rules) if unread else ())
    return [
        _allowing_for(found, inquiry) if inquiry.read else _unread(found, next(by_words))
        for inquiry, found in zip(inquiries, shortlists, strict=True)
    ]


def _read_on(models: Models, inquiries: list[Inquiry]) -> None:
    """In rounds, since each pass through the model's weights has a price of its own."""
    if len(inquiries) <= FEW_LESSONS:
        # A second pass costs more than the few rules that it could spare; the results are kept.
        models.pairs.scores([(each.lesson, reading) for each in inquiries for reading in each.likely()])
    while asked := [(inquiry, reading) for inquiry in inquiries for reading in inquiry.unread()]:
        scores = models.pairs.scores([(inquiry.lesson, reading) for inquiry, reading in asked])
        for (inquiry, reading), found in zip(asked, scores, strict=True):
            inquiry.read.append(scored(inquiry.lesson, reading, found))


def _allowing_for(found: list[Candidate], inquiry: Inquiry) -> Verdict:
    """The verdict, unsure where rules in another language may hold a better answer."""
    verdict = inquiry.verdict()
    many_unread = len(found) - len(inquiry.shortlist) >= FOREIGN_SHARE * len(found)
    if found[0] != inquiry.shortlist[0] or (verdict.tag == "NEW" and many_unread):
        return replace(verdict, sure=False)
    return verdict


def _unread(found: list[Candidate], by_words: Verdict) -> Verdict:
    if not found:
        return Verdict("NEW", True, 1.0, reason="Every rule is for another folder or situation.")
    return replace(by_words, reason=NOT_ENGLISH)
