"""Rebuild the open proposals on the tips of their bases, in every repository that holds some."""

from dataclasses import replace
from typing import NamedTuple

from retro.core.records.lesson import Lesson
from retro.core.workspace import Workspace
from retro.proposals import cache, ledger
from retro.proposals.stack import Stack, opened
from retro.proposals.survey import PREFIX, Survey


class Restacked(NamedTuple):
    moved: list[str]
    stuck: dict[str, str]  # by lesson: why it does not merge, and what to do
    outdated: list[Lesson]  # their edits no longer apply, so they need a new verdict


def restack(ws: Workspace) -> Restacked:
    ws.repo.require_ready()
    done = Restacked([], {}, [])
    with_proposals = {lesson.repo for lesson in ledger.load(ws) if lesson.branch}
    others = [home for home in ledger.other_homes(ws) if str(home.repo.root) in with_proposals]
    for home in (ws, *others):
        home.repo.require_ready()
        with opened(home) as stack:
            _restack(stack, done)
    return done


def tidy(ws: Workspace) -> None:
    """After git was used by hand: remove decided branches, and move only those that no longer merge."""
    tips = Survey(ws).tips
    if any(branch.startswith(PREFIX) for branch in tips) and tips != cache.recall(ws.repo, "tidied"):
        with opened(ws) as stack:
            stack.warn(stack.rebuild())
            cache.keep(ws.repo, "tidied", Survey(ws).tips)


def _restack(stack: Stack, done: Restacked) -> None:
    if base := stack.ws.config.base:
        stack.ws.require_base()
        stack.entries = {
            name: replace(e, base=base) if e.lesson.branch else e for name, e in stack.entries.items()
        }
    layout = stack.rebuild(to_tip=True)
    rebuilt = [proposal for batch in layout.batches for proposal in batch.proposals]
    tips = Survey(stack.ws).tips
    done.moved.extend(x.id for p in rebuilt if tips.get(p.branch) != p.tip for x in p.lessons)
    done.stuck.update(stack.stuck(layout))
    unfit = [x for p in layout.kept if not p.hand and p.branch not in stack.pinned for x in p.lessons]
    done.outdated.extend(ledger.at_home(stack.ws, lesson) for lesson in unfit if lesson.id in layout.unfit)
