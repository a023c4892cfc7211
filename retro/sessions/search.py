"""Every session that a command could take: this machine's, copied ones and published ones, each once."""

import math
import os
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from pathlib import Path

from retro.core.errors import Exit, RetroError
from retro.core.known_agents import AGENTS, REGISTRY
from retro.core.records.session import CHECKPOINT_BRANCH, SessionRef
from retro.core.workspace import Workspace
from retro.sessions import catalog, copies, locations, times
from retro.sessions.belonging import Project
from retro.sessions.published import Checkpoints, once_each
from retro.sessions.reader import UNKNOWN_PARENT, Header


class Search:
    def __init__(self, ws: Workspace, agents: Sequence[str], any_project: bool, logs: Sequence[str]) -> None:
        self._ws, self._agents = ws, _agents(agents)
        self._everywhere = any_project or ws.config.memory_repo
        self.problems: list[str] = []
        self.folders = copies.copied_folders(ws, logs, self.problems)
        self.checkpoints = Checkpoints(ws.checkout, self.problems, self._agents, ws.progress)
        self._own = _Logs(partial(locations.log_names, ws.user, self._agents, self.problems), self.problems)
        self._copied = _Logs(self._copied_logs, self.problems)

    def known(self) -> list[SessionRef]:
        """The sessions of any project that are in files."""
        own, copied = self._headers(-math.inf)
        return [header.ref for header in (*own, *copied)]

    def ours(self, start: float = -math.inf) -> list[SessionRef]:
        """This project's sessions and subagents that were active from `start` on."""
        self._require_project()
        own, copied = self._headers(start)
        claimed = [self._claim(header, copied=False) for header in own]
        claimed += [self._claim(header, copied=True) for header in copied]
        # A log is this project's wherever it ran, once the project has published it.
        in_files = [ref or header.ref for ref, header in zip(claimed, (*own, *copied), strict=True)]
        published = once_each(in_files, self.checkpoints.sessions(start))
        ids = {ref.id for ref in published}
        return [ref for ref in claimed if ref and ref.id not in ids] + published

    def on_this_machine(self) -> list[SessionRef]:
        self._require_project()
        claimed = (self._claim(header, copied=False) for header in self._own.headers(-math.inf))
        return list(filter(None, claimed))

    def why_empty(self, now: float) -> str:
        whose = f"{' or '.join(self._agents)} session" if self._agents else "session"
        if active := [ref.modified for ref in self.ours() if not ref.parent]:
            when, flag = times.local_time(max(active)), times.flag_reaching(max(active), now)
            advice = f"`{flag}` reaches it, and `--since all` takes every one"
            return f"No {whose} in this window. The newest was at {when}; {advice}."
        looked = f"retro looked in {', '.join(self._places())}."
        if active := [ref.modified for ref in self.known() if not ref.parent]:
            when, flag = times.local_time(max(active)), times.flag_reaching(max(active), now)
            elsewhere = f"The newest elsewhere was at {when}; `--any-project {flag}` reaches it."
            return f"No {whose} ran in this repository. {looked} {elsewhere}"
        advice = "If yours are elsewhere, add `--logs FOLDER` or name a log by its path; or try `retro demo`."
        return f"No {whose} was found on this machine. {looked} {advice}"

    def _require_project(self) -> None:
        if self._ws.checkout is None and not self._everywhere:
            hint = "Run retro in one, name a session, or add --any-project."
            raise RetroError("This is not a git repository", hint)

    def _places(self) -> list[str]:
        """Each agent's main folder, and those of its others that exist."""
        user, folders = self._ws.user, []
        for agent in self._agents or AGENTS:
            main, *others = locations.roots(user, agent)
            folders += [main, *filter(Path.is_dir, others)]
        shown = [
            f"~/{folder.relative_to(user.home).as_posix()}"
            if folder.is_relative_to(user.home)
            else str(folder)
            for folder in (*folders, *self.folders)
        ]
        return [*shown, f"the branch {CHECKPOINT_BRANCH}"] if self._ws.checkout else shown

    def _headers(self, start: float) -> tuple[list[Header], list[Header]]:
        return copies.without_repeats(self._own.headers(start), self._copied.headers(start))

    def _claim(self, header: Header, copied: bool) -> SessionRef | None:
        # A subagent goes wherever its session does.
        if self._project is None or header.ref.parent not in ("", UNKNOWN_PARENT):
            return header.ref
        return self._project.claim_copy(header) if copied else self._project.claim(header)

    @cached_property
    def _project(self) -> Project | None:
        return None if self._everywhere else Project(self._ws.repo)

    def _copied_logs(self) -> list[tuple[str, str]]:
        found = []
        for folder in self.folders:
            logs = copies.logs_in(self._ws, folder, self._agents, self.problems)
            if not logs and not self._agents:
                self.problems.append(f"{folder}: it holds no log of an agent that retro knows")
            found += logs
        return found


class _Logs:
    """A log that was last written before the time asked about is not opened, and none is opened twice."""

    def __init__(self, listing: Callable[[], Iterable[tuple[str, str]]], problems: list[str]) -> None:
        self._listing, self._problems = listing, problems
        self._opened: list[Header] = []

    def headers(self, start: float) -> list[Header]:
        due = [log for log, written in self._unopened.items() if written >= start]
        self._opened += catalog.headers(((agent, Path(name)) for agent, name in due), self._problems)
        for log in due:
            del self._unopened[log]
        return [header for header in self._opened if header.ref.modified >= start]

    @cached_property
    def _unopened(self) -> dict[tuple[str, str], float]:
        return {log: _written(log[1]) for log in self._listing()}


def _written(path: str) -> float:
    """Infinite where only a look inside can tell: a database's own time lags behind its `-wal` file's."""
    try:
        return math.inf if path.endswith(locations.DATABASE_SUFFIXES) else os.path.getmtime(path)
    except OSError:
        return math.inf


def _agents(names: Sequence[str]) -> tuple[str, ...]:
    aliases = {alias: agent.name for agent in REGISTRY for alias in agent.aliases}
    agents = tuple(dict.fromkeys(aliases.get(name.lower(), name.lower()) for name in names))
    for agent in agents:
        if agent not in AGENTS:
            hint = f"Choose among {', '.join(AGENTS)}."
            raise RetroError(f"retro knows no agent called `{agent}`", hint, Exit.USAGE)
    return agents
