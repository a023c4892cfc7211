"""Join what a run found with what earlier runs know, so that nothing is proposed twice."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import count
from typing import NamedTuple

from retro.core.git.history import commit_that_added
from retro.core.lessons import new_id
from retro.core.records.lesson import AnyLesson, Lesson
from retro.core.records.proposal import Proposal
from retro.core.records.session import Evidence
from retro.core.workspace import Workspace
from retro.extract.merge import place_of, same_lesson, unite
from retro.proposals.ledger.records import record_path
from retro.proposals.ledger.store import UNWRITTEN

# Where the ledger holds a lesson several times, the first of these statuses decides.
PRECEDENCE = ("open", "waiting", "reported", "rejected", "undone", "accepted")


class Joined(NamedTuple):
    candidates: list[Lesson]
    strengthened: list[Proposal]  # open already, with more evidence now
    repeats: int  # open or decided


def join_with_known(ws: Workspace, found: Sequence[Lesson], known: Sequence[Proposal]) -> Joined:
    """A typed sentence or a note is always a candidate, since a partial match would lose part of it."""
    candidates, strengthened, repeats = [], [], 0
    now = {lesson.id: lesson for lesson in known}
    for lesson in found:
        if lesson.source in ("learn", "promote"):
            earlier = now.get(lesson.id)
            candidates.append(unite(lesson, earlier) if earlier and earlier.status in UNWRITTEN else lesson)
            continue
        twins = [other for other in now.values() if _is_twin(ws, other, lesson)]
        twins.sort(key=lambda other: PRECEDENCE.index(other.status))
        if not twins:
            candidates.append(with_free_id(lesson, now))
            continue
        twin, news = twins[0], _unseen(lesson, twins)
        now[twin.id] = with_evidence_of(twin, replace(lesson, evidence=_unseen(lesson, twins[1:])))
        if twin.status in UNWRITTEN:
            candidates.append(now[twin.id])
        elif twin.status == "accepted" and (again := _after_acceptance(ws, twin, news)):
            candidates.append(replace(lesson, evidence=again))
        else:
            repeats += 1
            if twin.status == "open" and news:
                strengthened.append(now[twin.id])
    return Joined(candidates, strengthened, repeats)


def _is_twin(ws: Workspace, known: Lesson, lesson: Lesson) -> bool:
    """In a memory repository, each project needs its own copy."""
    if ws.config.memory_repo and known.project and known.project != lesson.project:
        return False
    return same_lesson(known, lesson)


def _unseen(lesson: Lesson, others: Sequence[Lesson]) -> tuple[Evidence, ...]:
    """The evidence that the others lack. A forked session's copy of a record does not count."""
    seen = {place_of(cited) for other in others for cited in other.evidence}
    return tuple(cited for cited in lesson.evidence if place_of(cited) not in seen)


def with_evidence_of(first: AnyLesson, other: Lesson) -> AnyLesson:
    """`first` with the evidence of `other`. One sighting here makes it this repository's own."""
    if not other.evidence:
        return first
    return replace(unite(first, other), elsewhere=first.elsewhere if other.elsewhere else "")


def add_evidence_to_open(repeats: Sequence[Proposal], known: Sequence[Proposal]) -> list[Proposal]:
    """The lessons to store: open ones with the evidence of their sure repeats, and repeats that waited."""
    now, changed = {lesson.id: lesson for lesson in known}, {}
    for repeat in repeats:
        verdict = repeat.verdict
        name = verdict.target.lesson_id if verdict.sure and verdict.target else ""
        if name in now and now[name].status == "open":
            changed[name] = now[name] = with_evidence_of(now[name], repeat)
        if repeat.id in now and now[repeat.id].status in UNWRITTEN:
            changed[repeat.id] = repeat
    return list(changed.values())


def with_free_id(lesson: Lesson, taken: Collection[str]) -> Lesson:
    """An id is never used twice, so a lesson that comes back gets other digits."""
    if lesson.id not in taken:
        return lesson
    slug = lesson.id.rpartition("-")[0]
    others = (f"{slug}-{new_id(f'{lesson.lesson} {number}')[-6:]}" for number in count(2))
    return replace(lesson, id=next(name for name in others if name not in taken))


def accepted_at(ws: Workspace, lesson: Lesson) -> int | None:
    """When its record reached the base, or else the checked-out branch."""
    record = record_path(ws.config, lesson.id)
    for branch in (ws.base, "HEAD"):
        if arrival := commit_that_added(ws.repo, branch, record, first_parent=True):
            return arrival.commit_time
    return None


def _after_acceptance(ws: Workspace, accepted: Lesson, evidence: Sequence[Evidence]) -> tuple[Evidence, ...]:
    if not evidence:
        return ()
    since = accepted_at(ws, accepted) or 0
    later = []
    for cited in evidence:
        if not cited.time or datetime.fromisoformat(cited.time).timestamp() >= since:
            later.append(cited)
    return tuple(later)
