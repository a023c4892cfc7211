"""Join what a run found with what earlier runs know, so that nothing is proposed twice."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import count
from typing import NamedTuple

from retro.extract.merge import merge, unite
from retro.lessons import new_id
from retro.model.lesson import Lesson
from retro.model.session import Evidence
from retro.workspace import Workspace

# Where one lesson has several entries, the latest stage of its life decides.
PRECEDENCE = ("open", "waiting", "reported", "rejected", "undone", "accepted")


class Joined(NamedTuple):
    candidates: list[Lesson]
    strengthened: list[Lesson]  # open already, with more evidence now
    repeats: int  # open or decided


def join(ws: Workspace, found: Sequence[Lesson], known: Sequence[Lesson]) -> Joined:
    candidates, strengthened, repeats = [], [], 0
    for lesson in found:
        twins = [other for other in known if other.id == lesson.id or len(merge([other, lesson])) == 1]
        if not twins:
            candidates.append(lesson)
            continue
        twin = min(twins, key=lambda other: PRECEDENCE.index(other.status))
        news = unseen(lesson, twins)
        if twin.status in ("waiting", "reported"):
            candidates.append(unite(twin, news))
        elif twin.status == "accepted" and (again := _after_acceptance(ws, twin, news.evidence)):
            candidates.append(replace(lesson, evidence=again))
        else:
            repeats += 1
            if twin.status == "open" and news.evidence:
                strengthened.append(unite(twin, news))
    return Joined(candidates, strengthened, repeats)


def unseen(lesson: Lesson, others: Sequence[Lesson]) -> Lesson:
    """The lesson with only the evidence that the others lack."""
    seen = {(at.session, at.line) for other in others for at in other.evidence}
    return replace(lesson, evidence=tuple(at for at in lesson.evidence if (at.session, at.line) not in seen))


def with_free_id(lesson: Lesson, taken: Collection[str]) -> Lesson:
    """An id names one record for good, so a lesson that comes back gets other digits."""
    slug = lesson.id.rpartition("-")[0]
    others = (f"{slug}-{new_id(f'{lesson.lesson} {number}')[-6:]}" for number in count(2))
    return (
        replace(lesson, id=next(name for name in others if name not in taken))
        if lesson.id in taken
        else lesson
    )


def accepted_at(ws: Workspace, lesson: Lesson) -> int | None:
    """When its record reached the base, or else the checked-out branch."""
    record = f"{ws.config.lessons_dir}/{lesson.id}.md"
    arrival = ("log", "-1", "--first-parent", "--diff-filter=A", "--no-patch", "--no-show-signature")
    times = (ws.repo.maybe(*arrival, "--format=%ct", branch, "--", record) for branch in (ws.base, "HEAD"))
    return next((int(time) for time in times if time), None)


def _after_acceptance(ws: Workspace, accepted: Lesson, evidence: Sequence[Evidence]) -> tuple[Evidence, ...]:
    since = (accepted_at(ws, accepted) or 0) if evidence else 0
    return tuple(at for at in evidence if not at.time or datetime.fromisoformat(at.time).timestamp() >= since)
