"""Which sessions a command works on."""

import math
import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from retro.core.errors import Exit, RetroError
from retro.core.records.session import CHECKPOINT_BRANCH, SessionRef, Unread
from retro.core.workspace import Workspace
from retro.sessions import catalog, locations, window
from retro.sessions.belonging import Project
from retro.sessions.named import Names, subagents_near, subagents_of
from retro.sessions.published import Checkpoints, once_each
from retro.sessions.reader import UNKNOWN_PARENT, Header

USUAL_HOURS = 4
FIRST_RUN_SESSIONS = 300  # about what the default token cap has room for
ALIASES = {"claude": "claude-code", "gemini-cli": "gemini", "copilot-cli": "copilot", "codex-cli": "codex"}


@dataclass(frozen=True)
class Selection:
    names: Sequence[str] = ()
    hours: float | None = None
    since: str | None = None
    agents: Sequence[str] = ()
    any_project: bool = False
    current: bool = False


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
    now, search = time.time(), _Search(ws, selection)
    start = window.start_of(selection.hours, selection.since, now)
    orphans = 0
    if selection.names or selection.current:
        names = Names(ws, search.agents, search.checkpoints, search.problems)
        refs = names.find(selection.names) + (names.running(search.ours) if selection.current else [])
    else:
        found = search.ours(-math.inf if start is None else start)
        mains = [ref for ref in found if not ref.parent]
        refs = _usual(mains, seen or {}, swept_at, now) if start is None else mains
        if start is not None and start > -math.inf:  # a subagent may have ended before the window began
            found += subagents_near(refs, search.problems)
        refs += subagents_of(refs, found)
        since = min((ref.modified for ref in refs), default=now)
        orphans = sum(ref.parent == UNKNOWN_PARENT and ref.modified >= since for ref in set(found))
    ordered = tuple(sorted(dict.fromkeys(refs), key=lambda ref: (ref.modified, key(ref))))
    unread = Unread(tuple(dict.fromkeys(search.problems)), subagents_not_read=orphans)
    return Picked(ordered, "" if ordered or selection.names else search.why_empty(now), unread)


def _usual(
    refs: list[SessionRef], seen: Mapping[str, int], swept_at: float | None, now: float
) -> list[SessionRef]:
    """The last hours, and all that is new since the last sweep."""
    recent = now - USUAL_HOURS * window.HOUR
    if swept_at is None:
        newest = sorted(refs, key=lambda ref: -ref.modified)
        return [ref for rank, ref in enumerate(newest) if rank < FIRST_RUN_SESSIONS or ref.modified >= recent]
    return [
        ref
        for ref in refs
        if ref.modified >= min(recent, swept_at) or seen.get(key(ref), ref.size) != ref.size
    ]


class _Search:
    def __init__(self, ws: Workspace, selection: Selection) -> None:
        self.ws, self.agents = ws, _agents(selection.agents)
        self.everywhere = selection.any_project or ws.config.memory_repo
        self.problems: list[str] = []
        self.checkpoints = Checkpoints(ws.checkout, self.problems, self.agents)
        self._opened: list[Header] = []

    def ours(self, start: float = -math.inf) -> list[SessionRef]:
        """This project's sessions and subagents that were active from `start` on."""
        if self.ws.checkout is None and not self.everywhere:
            hint = "Run retro in one, name a session, or add --any-project."
            raise RetroError("This is not a git repository", hint)
        project = None if self.everywhere else Project(self.ws.repo)
        # A subagent goes wherever its session does.
        headers = self._headers(start)
        claimed = [
            project.claim(header) if project and header.ref.parent in ("", UNKNOWN_PARENT) else header.ref
            for header in headers
        ]
        ours = list(filter(None, claimed))
        # A log here is this project's wherever it ran, once the project has published it.
        local = [found or header.ref for found, header in zip(claimed, headers, strict=True)]
        published = once_each(local, self.checkpoints.sessions(start))
        ids = {ref.id for ref in published}
        return [ref for ref in ours if ref.id not in ids] + published

    def why_empty(self, now: float) -> str:
        whose = f"{' or '.join(self.agents)} session" if self.agents else "session"
        if times := [ref.modified for ref in self.ours() if not ref.parent]:
            when, flag = window.local_time(max(times)), window.flag_reaching(max(times), now)
            return f"No {whose} in this window. The newest was at {when}; `{flag}` reaches it."
        if times := [header.ref.modified for header in self._headers(-math.inf) if not header.ref.parent]:
            when, flag = window.local_time(max(times)), window.flag_reaching(max(times), now)
            elsewhere = f"The newest elsewhere was at {when}; `--any-project {flag}` reaches it."
            return f"No {whose} ran in this repository. {elsewhere}"
        return f"No {whose} was found on this machine. Name a log by its path, or try `retro demo`."

    def _headers(self, start: float) -> list[Header]:
        """A log that was last written before `start` is not opened, and none is opened twice."""
        due = [log for log, written in self._unopened.items() if written >= start]
        self._opened += catalog.headers(((agent, Path(name)) for agent, name in due), self.problems)
        for log in due:
            del self._unopened[log]
        return [header for header in self._opened if header.ref.modified >= start]

    @cached_property
    def _unopened(self) -> dict[tuple[str, str], float]:
        return {
            log: _written(log[1]) for log in locations.log_names(self.ws.user, self.agents, self.problems)
        }


def _written(path: str) -> float:
    """Infinite where only a look inside can tell: a database's own time lags behind its `-wal` file's."""
    try:
        return math.inf if path.endswith(locations.DATABASE_SUFFIXES) else os.path.getmtime(path)
    except OSError:
        return math.inf


def _agents(names: Sequence[str]) -> tuple[str, ...]:
    agents = tuple(dict.fromkeys(ALIASES.get(name.lower(), name.lower()) for name in names))
    for agent in agents:
        if agent not in locations.AGENTS:
            hint = f"Choose among {', '.join(locations.AGENTS)}."
            raise RetroError(f"retro knows no agent called `{agent}`", hint, Exit.USAGE)
    return agents
