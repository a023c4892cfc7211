"""What was seen too seldom to be a lesson, kept so that later sweeps can add to it."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from retro.core.errors import RetroError
from retro.core.lessons import REPAIR_SOURCES, new_id
from retro.core.records.lesson import Findings, Lesson
from retro.core.records.stored import StoredLesson, load_lesson, to_stored
from retro.core.store import HINTS
from retro.core.workspace import Workspace
from retro.extract.merge import merge, session_count
from retro.proposals import ledger
from retro.proposals.ledger.store import DECIDED, LAPSE_SECONDS
from retro.proposals.process import redacted

MOST_KEPT = 500
# A model sees the tally, and says itself when a wish has become a habit, so a count alone needs more.
SESSIONS_FOR_BUILTIN = 2
SESSIONS_FOR_A_MODEL = 3


class Sighting(NamedTuple):
    lesson: Lesson
    seen: float


def earlier_notes(ws: Workspace) -> list[Lesson]:
    """What a model is told of earlier runs, in the order in which it matters that it is recognised."""
    if not (ws.checkout and ws.checkout.commit_of("HEAD")):
        return []
    known = [lesson for lesson in ledger.load(ws) if lesson.source not in REPAIR_SOURCES]
    pending = [lesson for lesson in known if lesson.status not in DECIDED]
    tally = [sighting.lesson for sighting in reversed(_read(ws))]
    tally.sort(key=lambda lesson: -session_count(lesson.evidence))
    decided = [lesson for lesson in known if lesson.status in DECIDED]
    decided.sort(key=lambda lesson: lesson.status == "accepted")
    return [*pending, *tally, *decided]


def add_tally(ws: Workspace, findings: Findings) -> Findings:
    """Earlier sightings back this run's lessons, and become lessons where enough sessions agree."""
    earlier = [sighting.lesson for sighting in _read(ws)]
    if not earlier and not findings.possible:
        return findings
    firm = {lesson.id for lesson in findings.lessons}
    tallied = {lesson.id for lesson in earlier}
    known = {lesson.id for lesson in ledger.load(ws)}
    fresh = {pointer for lesson in findings.possible for pointer in lesson.evidence}
    lessons, possible = [], []
    for lesson in merge([*findings.lessons, *earlier, *findings.possible]):
        needed = SESSIONS_FOR_BUILTIN if lesson.source == "builtin" else SESSIONS_FOR_A_MODEL
        if lesson.id in firm:
            lessons.append(replace(lesson, id=new_id(lesson.lesson)) if lesson.id in tallied else lesson)
        elif fresh.isdisjoint(lesson.evidence):
            continue
        elif lesson.id in known or session_count(lesson.evidence) >= needed:
            lessons.append(replace(lesson, confidence="shaky"))
        else:
            possible.append(replace(lesson, confidence="one-shot"))
    cited = {pointer for lesson in lessons for pointer in lesson.evidence}
    questions = [question for question in findings.open_questions if cited.isdisjoint(question.evidence)]
    return replace(
        findings, lessons=tuple(lessons), possible=tuple(possible), open_questions=tuple(questions)
    )


def save_tally(ws: Workspace, findings: Findings) -> None:
    """Add this run's sightings, and forget those that its lessons took up."""
    cited = {pointer for lesson in findings.lessons for pointer in lesson.evidence}
    with HINTS.lock(ws.repo):
        before = _read(ws)
        tally = {old.lesson.id: old for old in before if cited.isdisjoint(old.lesson.evidence)}
        for lesson in redacted(ws, findings.possible):
            if lesson.id not in tally or tally[lesson.id].lesson.evidence != lesson.evidence:
                tally.pop(lesson.id, None)
                tally[lesson.id] = Sighting(lesson, time.time())
        kept = list(tally.values())[-MOST_KEPT:]
        if kept != before:
            HINTS.write(ws.repo, {"hints": [(to_stored(lesson), seen) for lesson, seen in kept]})


def _read(ws: Workspace) -> Sequence[Sighting]:
    try:
        stored = HINTS.load(ws.repo, "hints", list[tuple[StoredLesson, float]]) or []
    except RetroError:
        return []  # `--since` finds them again
    return [
        Sighting(load_lesson(lesson), seen) for lesson, seen in stored if time.time() - seen < LAPSE_SECONDS
    ]
