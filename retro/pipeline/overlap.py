"""Confront lessons with each other and with what is pending, before they meet memory."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from retro.confront.verdicts import Judge, among, confront
from retro.extract.merge import unite
from retro.model.lesson import Lesson
from retro.model.rule import Rule, Verdict
from retro.workspace import Workspace


class Sifted(NamedTuple):
    distinct: list[Lesson]
    repeats: list[Lesson]  # each REDUNDANT, with the proposal or rejection as its target
    rivals: dict[str, str]  # by lesson id: the lesson or proposal that it contradicts


def sift(ws: Workspace, lessons: Sequence[Lesson], pending: Sequence[Rule], judge: Judge | None) -> Sifted:
    rivals: dict[str, str] = {}
    lessons = _fold_rewordings(ws, lessons, rivals, judge)
    if not lessons or not pending:
        return Sifted(lessons, [], rivals)
    distinct, repeats = [], []
    for lesson, verdict in zip(
        lessons, confront(ws, [x.lesson for x in lessons], pending, judge), strict=True
    ):
        rule = verdict.target
        # A person's own sentence is set aside only on a sure verdict.
        if rule and verdict.tag == "REDUNDANT" and (verdict.sure or lesson.source != "learn"):
            repeats.append(replace(lesson, verdict=verdict, notes=(_repeat_note(rule),), status="reported"))
            continue
        if rule and rule.origin == "proposal" and _contradicts(verdict):
            rivals[lesson.id] = rule.lesson_id
        distinct.append(lesson)
    return Sifted(distinct, repeats, rivals)


def repeat_notes(ws: Workspace, lessons: Sequence[Lesson], pending: Sequence[Rule]) -> dict[str, str]:
    """By id, a note for each lesson that surely says what something pending does."""
    verdicts = confront(ws, [lesson.lesson for lesson in lessons], pending) if lessons and pending else []
    pairs = zip(lessons, verdicts, strict=False)
    return {
        x.id: _repeat_note(said.target)
        for x, said in pairs
        if said.tag == "REDUNDANT" and said.sure and said.target
    }


def _fold_rewordings(
    ws: Workspace, lessons: Sequence[Lesson], rivals: dict[str, str], judge: Judge | None
) -> list[Lesson]:
    if len(lessons) < 2:
        return list(lessons)
    if judge:
        # Whoever has a judge never needs the large model, so it is used only if it is on disk.
        models = replace(ws.config.models, download=False)
        ws = ws._replace(config=replace(ws.config, models=models), notify=lambda message: None)
    kept: dict[int, Lesson] = {}
    for at, (lesson, verdict) in enumerate(zip(lessons, among(ws, [x.lesson for x in lessons]), strict=True)):
        earlier = verdict.target.line - 1 if verdict.target else -1
        # Each promoted note is retired by its own lesson, so those stay apart.
        if earlier in kept and verdict.tag == "REDUNDANT" and verdict.sure and lesson.source != "promote":
            kept[earlier] = unite(kept[earlier], lesson)
            continue
        if earlier in kept and _contradicts(verdict):
            rivals[lesson.id], rivals[kept[earlier].id] = kept[earlier].id, lesson.id
        kept[at] = lesson
    return list(kept.values())


def _contradicts(verdict: Verdict) -> bool:
    return verdict.tag == "CONFLICTS" and verdict.sure


def _repeat_note(rule: Rule) -> str:
    if rule.origin == "rejection":
        return f"Rejected before, as {rule.lesson_id}; `retro learn --again` proposes it all the same."
    return f"Already proposed on {rule.section[0] if rule.section else rule.lesson_id}"
