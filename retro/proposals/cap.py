"""Keep to the cap: the best lessons take the free places as branches, and the rest are stored."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from retro.core.lessons import new_id
from retro.core.records.lesson import Lesson
from retro.core.records.proposal import Proposal, with_status
from retro.core.workspace import Workspace
from retro.extract.merge import LEARNING_SHARE, other_project_penalty, strength
from retro.guard.own import Hit
from retro.proposals import ledger
from retro.proposals.branches.propose import STOPPED_BY_GUARD, Proposed, needs_branch, propose
from retro.proposals.branches.stack import Stack, open_stack
from retro.proposals.ledger.published import published_ids
from retro.proposals.ledger.store import UNWRITTEN

ID_DIGITS = 6


class Processed(NamedTuple):
    lessons: list[Proposal]
    dropped: int = 0  # stopped by the guard
    waiting: int = 0  # in all, this run's and earlier ones
    repeats: int = 0  # open or decided already
    hits: Sequence[Hit] = ()


def propose_best(ws: Workspace, known: Sequence[Proposal], lessons: Sequence[Proposal]) -> Processed:
    """Give branches to as many of `lessons`, which come best first, as the cap allows. Store the rest."""
    ready = [lesson for lesson in lessons if needs_branch(lesson) and lesson.status != "waiting"]
    proposed, queue = _fill_open_slots(ws, known, ready)
    displaced = _replace_weaker(ws, known, queue, proposed)
    known = [with_status(lesson, "waiting") if lesson in displaced else lesson for lesson in known]
    blocked = {lesson.id for lesson, _ in proposed.blocked}
    final = {lesson.id: lesson for lesson in (*lessons, *proposed.lessons) if lesson.id not in blocked}

    # A blocked lesson that had been waiting would otherwise be tried again on every run.
    given_up = []
    for lesson in known:
        if lesson.id in blocked and (lesson.status == "waiting" or lesson.stalled):
            given_up.append(replace(lesson, status="reported", stalled=False, notes=(STOPPED_BY_GUARD,)))
    written = {lesson.id for lesson in (*known, *final.values()) if lesson.status not in UNWRITTEN}
    ledger.remember(ws, [lesson for lesson in (*final.values(), *given_up) if lesson.id not in written])

    statuses = {lesson.id: lesson.status for lesson in (*known, *given_up, *final.values())}
    waiting = sum(status == "waiting" for status in statuses.values())
    shown = sorted(final.values(), key=lambda lesson: ledger.STATUSES.index(lesson.status))
    hits = [hit for _, found in proposed.blocked for hit in found]
    return Processed(shown, len(blocked), waiting, hits=hits)


def _fill_open_slots(
    ws: Workspace, known: Sequence[Proposal], ready: Sequence[Proposal]
) -> tuple[Proposed, list[Proposal]]:
    """What was proposed, and what found no place. A lesson that the guard blocks passes its place on."""
    done = Proposed([], [])
    typed = [lesson for lesson in ready if lesson.source == "learn"]
    queue = [lesson for lesson in ready if lesson.source != "learn"]
    while True:
        slots = ledger.open_slots(ws, [*known, *done.lessons])
        batch = [*typed, *queue[:slots]]
        if not batch:
            return done, queue
        typed, queue = [], queue[slots:]
        proposed = propose(ws, batch)
        done.lessons.extend(proposed.lessons)
        done.blocked.extend(proposed.blocked)


def _replace_weaker(
    ws: Workspace, known: Sequence[Proposal], queue: Sequence[Proposal], done: Proposed
) -> list[Proposal]:
    """Add the queue to `done`, as open or waiting. Returns the proposals that lost their places."""
    queue = sorted(queue, key=_priority, reverse=True)
    weak = _displaceable(ws, known, queue[0]) if queue else []
    better = [new for new, old in zip(queue, weak, strict=False) if _priority(new) > _priority(old)]
    proposed = propose(ws, better)
    displaced = weak[: sum(lesson.status == "open" for lesson in proposed.lessons)]
    if displaced:
        _withdraw(ws, displaced)
        names = ", ".join(lesson.id for lesson in displaced)
        ws.notify(f"Stronger lessons took the places of these, which wait again: {names}")
    done.lessons.extend(proposed.lessons)
    done.lessons.extend(replace(lesson, status="waiting") for lesson in queue[len(better) :])
    done.blocked.extend(proposed.blocked)
    return displaced


def _priority(lesson: Lesson) -> tuple[int, ...]:
    return (-other_project_penalty(lesson), *strength(lesson))


def _displaceable(ws: Workspace, known: Sequence[Proposal], best: Proposal) -> list[Proposal]:
    """The open proposals that are weaker than `best` and that nobody has touched, the weakest first."""
    proposals = [lesson for lesson in known if lesson.status == "open" and lesson.source != "learn"]
    proposals.sort(key=_priority)
    learnings = [lesson for lesson in reversed(proposals) if lesson.learning and lesson.source != "builtin"]
    reserved = learnings[: ws.config.max_open // LEARNING_SHARE]
    weaker = [one for one in proposals if _priority(one) < _priority(best) and one not in reserved]
    if not weaker:
        return []
    published = published_ids(ws.repo)
    with open_stack(ws) as stack:
        return [one for one in weaker if one.id not in published and _is_untouched(stack, one)]


def _is_untouched(stack: Stack, lesson: Proposal) -> bool:
    entry = stack.entries.get(lesson.id)
    if entry is None or not entry.commits or not entry.lesson.branch:
        return False  # it lives in another repository, or a teammate made it
    # An id keeps the digits of the first wording.
    is_reworded = lesson.id[-ID_DIGITS:] != new_id(lesson.lesson)[-ID_DIGITS:]
    if is_reworded or lesson.chosen or lesson.verdict.overruled:
        return False
    proposal = stack.proposal_on(entry.lesson.branch)
    return not (proposal.hand or proposal.pinned)


def _withdraw(ws: Workspace, lessons: Sequence[Proposal]) -> None:
    """Take their branches away, and let them wait again. This does not count as a rejection."""
    with open_stack(ws) as stack:
        for lesson in lessons:
            stack.release_branch(lesson.id)
            stack.entries[lesson.id] = stack.entries[lesson.id].becomes("waiting")
        stack.rebuild()
        for lesson in lessons:
            stack.entries[lesson.id] = replace(stack.entries[lesson.id], commits={})
        stack.save()
