"""Judging with no model. Words miss paraphrases and implied conflicts, so no verdict here is sure."""

from collections.abc import Sequence

from retro.confront.context import claim
from retro.confront.contrast import Contrast, contrast
from retro.confront.lexical import TermIndex
from retro.confront.question import Question
from retro.core.records.rule import Rule, Tag, Verdict

RELATED = 0.25  # the least search score of a rule on the same subject
SAME_SUBJECT = 0.5  # the least share of either side's terms that the other has
RESTATED = 0.9


def judge_by_words(questions: Sequence[Question], rules: Sequence[Rule]) -> list[Verdict]:
    index = TermIndex([claim(rule) for rule in rules])
    return [_judge(question, rules, index) for question in questions]


def _judge(question: Question, rules: Sequence[Rule], index: TermIndex) -> Verdict:
    text = claim(question.subject)
    scores = index.scores(text)
    ranked = sorted((at for at in scores if scores[at] >= RELATED), key=lambda at: -scores[at])
    best = next((at for at in ranked if question.meets(at, rules[at])), None)
    if best is None:
        return Verdict("NEW", sure=False)
    tag = _tag(contrast(text, claim(rules[best])))
    if tag == "REDUNDANT" and not text.isascii():
        tag = "EXTENDS"  # in another language, the one word that differs may be "not"
    return Verdict(
        tag, sure=False, score=min(scores[best], 1.0) / 2, target=None if tag == "NEW" else rules[best]
    )


def _tag(seen: Contrast) -> Tag:
    same_subject = max(seen.lesson_covered, seen.rule_covered) >= SAME_SUBJECT
    if seen.rivals or (seen.differs and same_subject):
        return "CONFLICTS"
    if seen.lesson_covered >= RESTATED and not seen.new_code:
        return "REDUNDANT"
    return "EXTENDS" if same_subject else "NEW"
