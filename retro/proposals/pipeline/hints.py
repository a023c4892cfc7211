"""What one session alone does not make a lesson, kept until another sweep shows it again."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import msgspec

from retro.core.records.lesson import Findings, Lesson
from retro.core.store import locked, read_json, write_json
from retro.core.workspace import Workspace
from retro.extract.merge import merge, session_count
from retro.proposals.pipeline.process import redacted
from retro.proposals.store import LAPSE_SECONDS

FILE = "hints.json"
MOST_KEPT = 500


class Hint(NamedTuple):
    lesson: Lesson
    seen: float


def with_recurring(ws: Workspace, findings: Findings) -> Findings:
    """Earlier hints back this run's lessons, and become lessons where a second session agrees."""
    earlier = [hint.lesson for hint in _read(ws)]
    if not earlier:
        return findings
    firm = {lesson.id for lesson in findings.lessons}
    together = merge([*findings.lessons, *earlier, *findings.possible])
    stands = [x for x in together if x.id in firm or session_count(x.evidence) > 1]
    lessons = tuple(x if x.id in firm else replace(x, confidence="shaky") for x in stands)
    cited = {at for lesson in lessons for at in lesson.evidence}
    return replace(
        findings,
        lessons=lessons,
        possible=tuple(x for x in findings.possible if cited.isdisjoint(x.evidence)),
        open_questions=tuple(x for x in findings.open_questions if cited.isdisjoint(x.evidence)),
    )


def keep_hints(ws: Workspace, findings: Findings) -> None:
    """Add this run's hints, and forget those that its lessons took up."""
    cited = {at for lesson in findings.lessons for at in lesson.evidence}
    with locked(ws.repo.state):
        before = _read(ws)
        hints = {hint.lesson.id: hint for hint in before if cited.isdisjoint(hint.lesson.evidence)}
        for lesson in redacted(ws, findings.possible):
            hints.setdefault(lesson.id, Hint(lesson, time.time()))
        if (kept := list(hints.values())[-MOST_KEPT:]) != before:
            write_json(ws.repo.state / FILE, {"format": 1, "hints": msgspec.to_builtins(kept)})


def _read(ws: Workspace) -> Sequence[Hint]:
    try:
        hints = msgspec.convert(read_json(ws.repo.state / FILE).get("hints", []), list[Hint])
    except msgspec.ValidationError:
        return []  # `--since` finds them again
    return [hint for hint in hints if time.time() - hint.seen < LAPSE_SECONDS]
