"""Confront lessons with each other and with what is pending, before they meet memory."""

from collections.abc import Sequence
from dataclasses import replace

from retro.confront.verdicts import compare_pairwise, confront
from retro.confront.winner import recommend
from retro.core.records.lesson import Lesson
from retro.core.records.proposal import JudgedLesson, with_verdict
from retro.core.records.rule import Rule, Verdict
from retro.core.workspace import Workspace
from retro.proposals.judging.pending import ANOTHER_BRANCH, as_pending, is_pending
from retro.proposals.judging.recurrence import with_evidence_of
from retro.proposals.planning.case import gated, overrule_hint

Rivals = dict[str, list[Verdict]]
"""By a lesson's id, a CONFLICTS verdict against each lesson that it contradicts."""


def merge_rewordings(ws: Workspace, lessons: Sequence[Lesson]) -> tuple[list[Lesson], Rivals]:
    """One lesson for those that say the same, in the place of the first."""
    if len(lessons) < 2:
        return list(lessons), {}
    verdicts = compare_pairwise(ws, [lesson.lesson for lesson in lessons])
    kept: dict[int, Lesson] = {}
    folded_into: dict[int, int] = {}
    rivals: Rivals = {}
    for index, (lesson, verdict) in enumerate(zip(lessons, verdicts, strict=True)):
        earlier = verdict.target.line - 1 if verdict.target and verdict.sure else -1
        earlier = folded_into.get(earlier, earlier)
        other = kept.get(earlier)
        # Each promoted note is retired by its own lesson, so those stay apart.
        if other and verdict.tag == "REDUNDANT" and lesson.source != "promote":
            kept[earlier], folded_into[index] = with_evidence_of(other, lesson), earlier
            continue
        if other and verdict.tag == "CONFLICTS":
            for one, rival in ((lesson, other), (other, lesson)):
                rivals.setdefault(one.id, []).append(replace(verdict, target=as_pending(ws, rival), also=()))
        kept[index] = lesson
    return list(kept.values()), rivals


def compare_with_pending(
    ws: Workspace, lessons: Sequence[Lesson], others: Sequence[Rule]
) -> dict[str, Verdict]:
    """By id, the verdict of each lesson that repeats or contradicts one of `others`."""
    if not lessons or not others:
        return {}
    verdicts = confront(ws, [lesson.lesson for lesson in lessons], others)
    pairs = zip(lessons, verdicts, strict=True)
    return {lesson.id: verdict for lesson, verdict in pairs if is_repeat_or_conflict(verdict)}


def is_repeat_or_conflict(verdict: Verdict) -> bool:
    """A conflict with another proposal counts only where the verdict is sure."""
    if verdict.target and verdict.tag == "CONFLICTS":
        return verdict.sure or not is_pending(verdict.target)
    return bool(verdict.target) and verdict.tag == "REDUNDANT"


def repeat_notes(ws: Workspace, lessons: Sequence[Lesson], pending: Sequence[Rule]) -> dict[str, str]:
    """By id, a note for each lesson that surely says what something pending does."""
    return {
        name: _already(verdict.target)
        for name, verdict in compare_with_pending(ws, lessons, pending).items()
        if verdict.tag == "REDUNDANT" and verdict.sure and verdict.target
    }


def as_repeat(lesson: Lesson, verdict: Verdict, rule: Rule) -> JudgedLesson:
    """The lesson with no edits, and a note on the proposal or rejection that says it already."""
    if not verdict.sure:
        note = f"{may_repeat(rule)} {overrule_hint(lesson)}"
    elif rule.origin == "rejection" or rule.section == (ANOTHER_BRANCH,):
        note = f"{_already(rule)}; `retro learn --again` proposes it all the same."
    else:
        note = _already(rule) if rule.lesson_id == lesson.id else f"{_already(rule)}. {overrule_hint(lesson)}"
    return replace(with_verdict(lesson, verdict), notes=(note,), edits=(), stalled=False)


def may_repeat(rule: Rule) -> str:
    status = "rejected" if rule.origin == "rejection" else "open"
    return f"It may repeat the {status} proposal {rule.lesson_id}."


def _already(rule: Rule) -> str:
    if rule.origin == "rejection":
        return f"Rejected before, as {rule.lesson_id}"
    if rule.section == (ANOTHER_BRANCH,):
        return f"Accepted on {ANOTHER_BRANCH}, as {rule.lesson_id}"
    return f"Already proposed on {rule.section[0] if rule.section else rule.lesson_id}"


def mark_conflict(ws: Workspace, lesson: JudgedLesson, conflict: Verdict) -> JudgedLesson:
    """The routed lesson, marked as contradicting something that its branch cannot replace."""
    rule, own = conflict.target, lesson.verdict
    if rule is None:
        return lesson
    if is_pending(rule):
        note = f"It contradicts the proposal {rule.lesson_id}; accept only one of the two."
        lesson = replace(lesson, rivals=(*lesson.rivals, rule.lesson_id))
    else:
        note = (
            f"{rule.path}:{rule.line} says otherwise in this checkout, not on {ws.base}: change it here too."
        )
    if own.tag == "NEW" and not own.overruled:
        lesson = recommend(ws, replace(lesson, verdict=replace(conflict, gates=own.gates)))
    return replace(gated(lesson, "conflict"), notes=(*lesson.notes, note))
