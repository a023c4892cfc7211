"""What the words alone show of how a lesson differs from a rule."""

from typing import NamedTuple

from retro.confront.rivals import ROLE_OF
from retro.confront.words import Wording, wording


class Contrast(NamedTuple):
    lesson_covered: float  # the share of the lesson's terms that the rule has too
    rule_covered: float
    opposed: frozenset[str]  # terms that one asks for and the other warns against
    rivals: tuple[str, str] | None  # the lesson's tool and the rule's, for one role
    numbers: tuple[str, str] | None  # the lesson's number and the rule's, where each lacks the other's
    new_code: frozenset[str]  # code spans of the lesson that the rule lacks

    @property
    def differs(self) -> bool:
        return bool(self.opposed or self.rivals or self.numbers)


def contrast(lesson_text: str, rule_text: str) -> Contrast:
    lesson, rule = wording(lesson_text), wording(rule_text)
    shared = len(lesson.terms & rule.terms)
    ours, theirs = lesson.numbers - rule.numbers, rule.numbers - lesson.numbers
    return Contrast(
        lesson_covered=shared / max(1, len(lesson.terms)),
        rule_covered=shared / max(1, len(rule.terms)),
        opposed=(lesson.favoured & rule.shunned) | (lesson.shunned & rule.favoured),
        rivals=_rivals(lesson, rule),
        numbers=(max(sorted(ours), key=len), max(sorted(theirs), key=len)) if ours and theirs else None,
        new_code=frozenset(span for span in lesson.code if span not in rule_text),
    )


def _rivals(lesson: Wording, rule: Wording) -> tuple[str, str] | None:
    agreed = {ROLE_OF[tool] for tool in lesson.tools & rule.tools}
    pairs = (
        (ours, theirs)
        for ours in sorted(lesson.tools)
        for theirs in sorted(rule.tools)
        if ROLE_OF[ours] == ROLE_OF[theirs] and ROLE_OF[ours] not in agreed
    )
    return next(pairs, None)
