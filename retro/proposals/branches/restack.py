"""Rebuild the open proposals on the tips of their bases, in every repository that holds some."""

from dataclasses import replace
from typing import NamedTuple

from retro.core.records.proposal import Proposal
from retro.core.workspace import Workspace
from retro.proposals import ledger
from retro.proposals.branches.propose import STOPPED_BY_GUARD, propose
from retro.proposals.branches.stack import Stack, open_stack
from retro.proposals.ledger.published import announce_decisions, read_sent
from retro.proposals.ledger.survey import PREFIX, Survey


class Restacked(NamedTuple):
    moved: list[str]
    stuck: dict[str, str]  # by lesson: why it does not merge, and what to do
    outdated: list[Proposal]  # their edits no longer apply, so they need a new verdict


def restack(ws: Workspace) -> Restacked:
    ws.repo.require_ready()
    reopen_discarded(ws)
    done = Restacked([], {}, [])
    with_proposals = {lesson.repo for lesson in ledger.load(ws) if lesson.branch}
    others = [owner for owner in ledger.other_repositories(ws) if str(owner.repo.root) in with_proposals]
    for owner in (ws, *others):
        owner.repo.require_ready()
        with open_stack(owner) as stack:
            _restack(stack, done)
    return done


def tidy(ws: Workspace) -> None:
    """After git was used by hand: remove decided branches, and move only those that no longer merge."""
    reopen_discarded(ws)
    if read_sent(ws.repo):
        announce_decisions(ws, ledger.load(ws))
    if any(branch.startswith(PREFIX) for branch in Survey(ws).tips):
        with open_stack(ws) as stack:
            stack.warn(stack.rebuild())


def reopen_discarded(ws: Workspace) -> None:
    """Give a branch again to lessons that were accepted on a branch that is now gone, as the cap allows."""
    discarded = ledger.discarded(ws)
    if not discarded:
        return
    typed = [lesson for lesson in discarded if lesson.source == "learn"]
    found = [lesson for lesson in discarded if lesson.source != "learn"]
    slots = ledger.open_slots(ws, ledger.load(ws))
    lessons = [replace(lesson, repo="") for lesson in (*typed, *found[:slots])]
    done = propose(ws, lessons, sign=False)
    for lesson in done.lessons:
        if lesson.status == "open":
            ws.notify(f"{lesson.id} is open again: no branch holds the commit that accepted it.")
    notes = (STOPPED_BY_GUARD,)
    ledger.remember(ws, [replace(lesson, status="reported", notes=notes) for lesson, _ in done.blocked])


def _restack(stack: Stack, done: Restacked) -> None:
    if base := stack.ws.config.base:
        stack.ws.require_base()
        for name, entry in stack.entries.items():
            if entry.lesson.branch:
                stack.entries[name] = replace(entry, base=base)
    layout = stack.rebuild(to_tip=True)
    tips = Survey(stack.ws).tips
    for batch in layout.batches:
        for proposal in batch.proposals:
            if tips.get(proposal.branch) != proposal.tip:
                done.moved.extend(proposal.names)
    done.stuck.update(stack.stuck(layout))
    for proposal in layout.kept:
        if not proposal.hand and proposal.branch not in stack.pinned:
            unfit = [lesson for lesson in proposal.lessons if lesson.id in layout.unfit]
            done.outdated.extend(ledger.in_repository(stack.ws, lesson) for lesson in unfit)
