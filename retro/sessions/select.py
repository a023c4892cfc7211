"""Which sessions a command works on."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from retro.core.records.session import CHECKPOINT_BRANCH, SessionRef, Unread
from retro.core.workspace import Workspace
from retro.sessions import times
from retro.sessions.named import Names, subagents_near, subagents_of
from retro.sessions.reader import UNKNOWN_PARENT
from retro.sessions.search import Search

USUAL_HOURS = 4
FIRST_RUN_SESSIONS = 300  # about what the default token cap has room for


@dataclass(frozen=True)
class Selection:
    names: Sequence[str] = ()
    hours: float | None = None
    since: str | None = None
    agents: Sequence[str] = ()
    any_project: bool = False
    current: bool = False
    logs: Sequence[str] = ()  # folders copied from other machines


class Picked(NamedTuple):
    refs: tuple[SessionRef, ...]  # oldest first; a subagent's log comes with its session
    empty_note: str = ""
    unread: Unread = Unread()


def key(ref: SessionRef) -> str:
    """A session's lasting name. A published one moves to a new path whenever it grows."""
    return f"{CHECKPOINT_BRANCH if ref.published else ref.path}#{ref.id}"


def select(
    ws: Workspace, selection: Selection, seen: Mapping[str, int] | None = None, swept_at: float | None = None
) -> Picked:
    """`seen` holds the size of each session that earlier sweeps read, and `swept_at` the last one's time."""
    now, search = time.time(), Search(ws, selection.agents, selection.any_project, selection.logs)
    start = times.start_of(selection.hours, selection.since, now)
    orphans = 0
    if selection.names or selection.current:
        names = Names(ws, search.known, search.checkpoints, search.problems)
        refs = names.find(selection.names)
        if selection.current:
            refs += names.running(search.on_this_machine)
    else:
        found = search.ours(-math.inf if start is None else start)
        mains = [ref for ref in found if not ref.parent]
        refs = _usual(mains, search, seen or {}, swept_at, now) if start is None else mains
        if start is not None and start > -math.inf:  # a subagent may have ended before the window began
            found += subagents_near(refs, search.problems)
        refs += subagents_of(refs, found)
        since = min((ref.modified for ref in refs), default=now)
        orphans = sum(ref.parent == UNKNOWN_PARENT and ref.modified >= since for ref in set(found))
    ordered = tuple(sorted(dict.fromkeys(refs), key=lambda ref: (ref.modified, key(ref))))
    unread = Unread(tuple(dict.fromkeys(search.problems)), subagents_not_read=orphans)
    return Picked(ordered, "" if ordered or selection.names else search.why_empty(now), unread)


def _usual(
    refs: list[SessionRef], search: Search, seen: Mapping[str, int], swept_at: float | None, now: float
) -> list[SessionRef]:
    """The last hours, and all that is new since the last sweep."""
    recent = now - USUAL_HOURS * times.HOUR
    if swept_at is None:
        newest = sorted(refs, key=lambda ref: -ref.modified)
        return [ref for rank, ref in enumerate(newest) if rank < FIRST_RUN_SESSIONS or ref.modified >= recent]
    arrived = _arrived([ref for ref in refs if ref.published], seen)
    for folder in search.folders:
        arrived |= _arrived([ref for ref in refs if ref.path.is_relative_to(folder)], seen)
    chosen = []
    for ref in refs:
        has_grown = seen.get(key(ref), ref.size) != ref.size
        if ref.modified >= min(recent, swept_at) or has_grown or ref in arrived:
            chosen.append(ref)
    return chosen


def _arrived(refs: list[SessionRef], seen: Mapping[str, int]) -> set[SessionRef]:
    """A session that is fetched or copied is new here, though it ended before the last sweep.

    History that is older than all that sweeps have read from the same source stays unread.
    """
    oldest_read = min((ref.modified for ref in refs if key(ref) in seen), default=-math.inf)
    return {ref for ref in refs if key(ref) not in seen and ref.modified >= oldest_read}
