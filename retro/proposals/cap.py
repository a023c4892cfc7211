"""Keep to the cap: the best lessons take the free places as branches, and the rest are stored."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from retro.core.lessons import new_id
from retro.core.records.lesson import Lesson
from retro.core.records.proposal import Proposal
from retro.core.store import PUBLISHED
from retro.core.workspace import Workspace
from retro.extract.merge import LEARNING_SHARE, other_project_penalty, strength
from retro.guard.own import Hit
from retro.proposals import ledger
from retro.proposals.branches.propose import Proposed, propose
from retro.proposals.branches.stack import Stack, open_stack
from retro.proposals.ledger.store import UNWRITTEN

ID_DIGITS = 6


class Processed(NamedTuple):
    lessons: list[Proposal]
    dropped: int = 0  # stopped by the guard
    waiting: int = 0  # in all, this run's and earlier ones
    repeats: int = 0  # open or decided already
    hits: Sequence[Hit] = ()


def open_slots(ws: Workspace, lessons: Iterable[Proposal]) -> int:
    taken = sum(lesson.status == "open" and lesson.source != "learn" for lesson in lessons)
    return max(0, ws.config.max_open - taken)


def store(ws: Workspace, known: Sequence[Proposal], lessons: Sequence[Proposal]) -> Processed:
    """`lessons` come best first."""
    ready = [x for x in lessons if x.edits and x.basis == "checked" and x.status != "waiting"]
    proposed, queue = _fill_open_slots(ws, known, ready)
    displaced = _replace_weaker(ws, known, queue, proposed)
    known = [replace(one, status="waiting", branch=None) if one in displaced else one for one in known]
    blocked = {lesson.id for lesson, _ in proposed.blocked}
    final = {lesson.id: lesson for lesson in (*lessons, *proposed.lessons) if lesson.id not in blocked}
    # A blocked lesson that had been waiting would otherwise be tried again on every run.
    given_up = [
        replace(lesson, status="reported", stalled=False, notes=("The guard stopped it; reword it.",))
        for lesson in known
        if lesson.id in blocked and (lesson.status == "waiting" or lesson.stalled)
    ]
    written = {lesson.id for lesson in (*known, *final.values()) if lesson.status not in UNWRITTEN}
    ledger.remember(ws, [lesson for lesson in (*final.values(), *given_up) if lesson.id not in written])
    statuses = Counter({x.id: x.status for x in (*known, *given_up, *final.values())}.values())
    shown = sorted(final.values(), key=lambda lesson: ledger.STATUSES.index(lesson.status))
    hits = [hit for _, found in proposed.blocked for hit in found]
    return Processed(shown, len(blocked), statuses["waiting"], hits=hits)


def _fill_open_slots(
    ws: Workspace, known: Sequence[Proposal], ready: Sequence[Proposal]
) -> tuple[Proposed, list[Proposal]]:
    """What was proposed, and what found no place. A lesson that the guard blocks passes its place on."""
    done = Proposed([], [])
    typed = [lesson for lesson in ready if lesson.source == "learn"]
    queue = [lesson for lesson in ready if lesson.source != "learn"]
    while batch := [*typed, *queue[: open_slots(ws, [*known, *done.lessons])]]:
        queue, typed = queue[len(batch) - len(typed) :], []
        proposed = propose(ws, batch)
        done.lessons.extend(proposed.lessons)
        done.blocked.extend(proposed.blocked)
    return done, queue


def _replace_weaker(
    ws: Workspace, known: Sequence[Proposal], queue: Sequence[Proposal], done: Proposed
) -> list[Proposal]:
    """Add the queue to `done`, as open or waiting. Returns the proposals that lost their places."""
    queue = sorted(queue, key=standing, reverse=True)
    weak = displaceable(ws, known, queue[0]) if queue else []
    better = [new for new, old in zip(queue, weak, strict=False) if standing(new) > standing(old)]
    proposed = propose(ws, better)
    displaced = weak[: sum(lesson.status == "open" for lesson in proposed.lessons)]
    if displaced:
        withdraw(ws, displaced)
        names = ", ".join(lesson.id for lesson in displaced)
        ws.notify(f"Stronger lessons took the places of these, which wait again: {names}")
    done.lessons.extend(proposed.lessons)
    done.lessons.extend(replace(lesson, status="waiting") for lesson in queue[len(better) :])
    done.blocked.extend(proposed.blocked)
    return displaced


def standing(lesson: Lesson) -> tuple[int, ...]:
    return (-other_project_penalty(lesson), *strength(lesson))


def displaceable(ws: Workspace, known: Sequence[Proposal], best: Proposal) -> list[Proposal]:
    """The open proposals that are weaker than `best` and that nobody has touched, the weakest first."""
    proposals = [lesson for lesson in known if lesson.status == "open" and lesson.source != "learn"]
    proposals.sort(key=standing)
    learnings = [lesson for lesson in reversed(proposals) if lesson.learning and lesson.source != "builtin"]
    reserved = learnings[: ws.config.max_open // LEARNING_SHARE]
    weaker = [one for one in proposals if standing(one) < standing(best) and one not in reserved]
    if not weaker:
        return []
    sent = PUBLISHED.read(ws.repo).get("branches", {}).values()
    published = {name for branch in sent for name in branch["lessons"]}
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


def withdraw(ws: Workspace, lessons: Sequence[Proposal]) -> None:
    """They wait again, which is no decision on them."""
    with open_stack(ws) as stack:
        for lesson in lessons:
            stack.release_branch(lesson.id)
            stack.entries[lesson.id] = stack.entries[lesson.id].becomes("waiting")
        stack.rebuild()
        for lesson in lessons:
            stack.entries[lesson.id] = replace(stack.entries[lesson.id], commits={})
        stack.save()
