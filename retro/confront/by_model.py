"""Searching and reading with the local models. Reading is slow, so only a few rules are read."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from retro.confront.by_words import find_by_words
from retro.confront.context import claim
from retro.confront.decision import CLOSE_RELEVANCE, Findings, Match, decide, is_settled
from retro.confront.language import is_english
from retro.confront.load_models import Models
from retro.confront.premise import GAP, MOST_READ, Reading, premise, readings
from retro.confront.question import MOST_SHOWN, Question, together
from retro.confront.rewording import makes_one_point, repeats_item
from retro.confront.search import Candidate, Search
from retro.confront.words import contrast, plain
from retro.core.records.rule import Rule, Verdict

RESTATING_COSINE = 0.6  # a rule this like the target may state it again
RELATED_RELEVANCE = 6.0  # a rule that search ranks lower is not worth showing
FEW_LESSONS = 3


@dataclass
class Inquiry:
    """One lesson on its way through the rules that may answer it."""

    subject: Rule
    search: Search
    shortlist: list[Candidate]  # the rules that the model can read
    foreign: list[bool]
    read: list[tuple[Reading, Match]] = field(default_factory=list)
    turned: Match | None = None

    @property
    def lesson(self) -> str:
        return claim(self.subject)

    def findings(self) -> Findings:
        related = [found for found in self.shortlist if found.relevance >= RELATED_RELEVANCE]
        closest = [self.search.rules[found.place] for found in related[:MOST_SHOWN]]
        found = Findings(self.subject, closest=closest, foreign=self.foreign, turned=self.turned)
        likely = {reading.candidate.place for reading in self.likely()}
        matches = [match for reading, match in self.read if reading.candidate.place in likely]
        suspects = [match for reading, match in self.read if reading.candidate.place not in likely]
        if is_settled(matches[:1]):
            matches, suspects = matches[:1], matches[1:] + suspects
        return found._replace(matches=matches, suspects=suspects)

    def likely(self) -> list[Reading]:
        return readings(self.lesson, self.search.rules, self.shortlist, GAP)

    def unread(self) -> list[Reading]:
        """What to read next; nothing once the answer is known."""
        if not self.read:
            return self.likely()[:1]
        found = self.findings()
        verdict = decide(found)
        wanted = [] if is_settled(found.matches) else self.likely()
        if verdict.tag == "CONFLICTS" or not verdict.sure or verdict.merged:
            wanted += self._read_alone(self._other_suspects(self._would_delete(verdict)))
        covered = {place for reading, _ in self.read for place in reading.covers}
        unread = {reading.candidate.place: reading for reading in reversed(wanted)}
        return [reading for place, reading in unread.items() if place not in covered]

    def target(self) -> Candidate | None:
        rule = decide(self.findings()).target
        return next((reading.candidate for reading, match in self.read if match.rule is rule), None)

    def _would_delete(self, verdict: Verdict) -> bool:
        rule = verdict.target if verdict.tag == "CONFLICTS" and verdict.sure else None
        return rule is not None and makes_one_point(rule.whole, self.subject.text)

    def _other_suspects(self, about_to_delete: bool) -> list[Candidate]:
        """The closest rules, and those that may say what the target says, since all would have to go."""
        target = self.target()
        suspects = [found for found in self.shortlist[:MOST_READ] if found.relevance >= RELATED_RELEVANCE]
        if target:
            for found in self.shortlist:
                is_close = found.relevance >= CLOSE_RELEVANCE and about_to_delete
                if is_close or self._may_restate(found.place, target.place):
                    suspects.append(found)
        return suspects

    def _read_alone(self, candidates: list[Candidate]) -> list[Reading]:
        return [
            Reading(found, *premise(self.lesson, self.search.rules, found.place, ())) for found in candidates
        ]

    def _may_restate(self, other: int, target: int) -> bool:
        rules, vectors = self.search.rules, self.search.vectors
        if together(rules[other], rules[target]) or rules[other].kind == "command" != rules[target].kind:
            return False
        if vectors[other] @ vectors[target] >= RESTATING_COSINE:
            return True
        rivals = contrast(self.lesson, self.search.statements[target]).rivals
        return bool(rivals) and rivals == contrast(self.lesson, self.search.statements[other]).rivals


def find_by_model(models: Models, questions: Sequence[Question], rules: Sequence[Rule]) -> list[Findings]:
    search, knows = Search(rules, models.similarity, models.pairs.ranker), models.similarity.model.knows
    inquiries = []
    for question, shortlist in zip(questions, search.shortlists(questions), strict=True):
        foreign = [not is_english(rules[found.place].text, knows) for found in shortlist]
        english = [found for found, is_foreign in zip(shortlist, foreign, strict=True) if not is_foreign]
        inquiries.append(Inquiry(question.subject, search, english, foreign))
    readable = [inquiry for inquiry in inquiries if is_english(inquiry.lesson, knows)]
    _read_rules(models, readable)
    _read_swapped(models, [inquiry for inquiry in readable if inquiry.read])
    found = []
    for question, inquiry in zip(questions, inquiries, strict=True):
        if inquiry.read:
            found.append(inquiry.findings())
        elif inquiry.foreign:
            found += find_by_words([question], rules)
        else:
            found.append(Findings(question.subject, has_rules=False))
    return found


def _read_rules(models: Models, inquiries: list[Inquiry]) -> None:
    """All lessons are read together, in rounds, because each pass through the model's weights is slow."""
    if len(inquiries) <= FEW_LESSONS:
        # A second pass costs more than the few rules that it could spare; the results are kept.
        models.pairs.scores([(each.lesson, reading) for each in inquiries for reading in each.likely()])
    while asked := [(inquiry, reading) for inquiry in inquiries for reading in inquiry.unread()]:
        scores = models.pairs.scores([(inquiry.lesson, reading) for inquiry, reading in asked])
        for (inquiry, reading), odds in zip(asked, scores, strict=True):
            rule = inquiry.search.rules[reading.candidate.place]
            inquiry.read.append((reading, Match(rule, reading.candidate.relevance, *odds)))


def _read_swapped(models: Models, inquiries: list[Inquiry]) -> None:
    """Ask whether the lesson says all that its target's item does, by swapping the two."""
    asked = []
    for inquiry in inquiries:
        target = inquiry.target()
        verdict = decide(inquiry.findings())
        if not target or verdict.tag == "CONFLICTS" or verdict.merged:
            continue
        rule = inquiry.search.rules[target.place]
        if rule.kind in ("item", "sentence") and repeats_item(inquiry.subject.text, rule.whole):
            asked.append((inquiry, plain(rule.whole), Reading(target.turned(), inquiry.lesson, set())))
    scores = models.pairs.scores([(item, reading) for _, item, reading in asked])
    for (inquiry, _, reading), odds in zip(asked, scores, strict=True):
        inquiry.turned = Match(inquiry.subject, reading.candidate.relevance, *odds)
