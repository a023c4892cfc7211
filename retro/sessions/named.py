"""Sessions that the person names: by path, by id or its prefix, by title, or as the running one."""

import os
import time
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

from retro.core.errors import Exit, RetroError
from retro.core.known_agents import REGISTRY
from retro.core.records.session import SessionRef, is_published_path
from retro.core.workspace import Workspace
from retro.sessions import catalog, locations, pool
from retro.sessions.published import Checkpoints, once_each
from retro.sessions.times import local_time

SESSION_VARIABLES = tuple(name for agent in REGISTRY for name in agent.session_variables)
LIVE_SECONDS = 300
MOST_LISTED = 10


class Names:
    def __init__(
        self,
        ws: Workspace,
        known: Callable[[], list[SessionRef]],
        checkpoints: Checkpoints,
        problems: list[str],
    ) -> None:
        self._checkpoints = checkpoints
        self._ws, self._list_known, self._problems = ws, known, problems

    def find(self, names: Sequence[str]) -> list[SessionRef]:
        """Those sessions and their subagents. A file that is no log fails only if all do."""
        found: list[SessionRef] = []
        failures: list[RetroError] = []
        for name in names:
            if not os.path.isfile(path := os.path.expanduser(name)):
                found += self._with_subagents(self._one(name))
                continue
            try:
                found += self._in_file(Path(os.path.abspath(path)))
            except RetroError as error:
                failures.append(error)
        if failures and not found:
            raise failures[0]
        self._problems += [error.message.removeprefix("Cannot read ") for error in failures]
        return found + subagents_of(found, subagents_near(found, self._problems))

    def running(self, ours: Callable[[], list[SessionRef]]) -> list[SessionRef]:
        """The session that retro was started from; failing that, the one last active in this project."""
        ids = [self._ws.user.env[name] for name in SESSION_VARIABLES if self._ws.user.env.get(name)]
        told = [ref for ref in self._known if ref.id in ids] if ids else []
        candidates = sorted(
            told or [ref for ref in ours() if not ref.parent],
            key=lambda ref: -ref.modified,
        )
        if not candidates:
            return []
        ref = candidates[0]
        others = sum(time.time() - other.modified < LIVE_SECONDS for other in candidates[1:])
        reason = "which started retro" if told else f"the last one active here ({local_time(ref.modified)})"
        doubt = f" {others} more may be running; name a session to be sure." if others and not told else ""
        self._ws.notify(f"The current session is {ref.agent} {ref.id}, {reason}.{doubt}")
        return self._with_subagents(ref)

    @cached_property
    def _known(self) -> list[SessionRef]:
        return self._list_known()

    @cached_property
    def _titles(self) -> dict[SessionRef, list[str]]:
        mains = [ref for ref in self._and_published(self._known, "") if not ref.parent]
        return dict(
            zip(mains, pool.each(catalog.titles, mains, "Reading titles", self._ws.progress), strict=True)
        )

    def _in_file(self, path: Path) -> list[SessionRef]:
        refs = catalog.identify(path)
        if not refs:
            self._problems.append(f"{path}: it is empty")
        return refs

    def _with_subagents(self, ref: SessionRef) -> list[SessionRef]:
        return [ref, *subagents_of([ref], self._known)]

    def _one(self, name: str) -> SessionRef:
        wanted = name.strip().casefold()
        matches = [ref for ref in self._known if wanted and ref.id.casefold().startswith(wanted)]
        if is_published_path(name):
            matches = self._checkpoints.at(name)
        elif wanted:
            matches = self._and_published(matches, wanted)
        if exact := [ref for ref in matches if ref.id == name]:
            return max(exact, key=lambda ref: (ref.modified, ref.size))  # a moved project leaves a copy
        if not matches and not name.endswith((".jsonl", ".json", ".zst", ".db", ".sqlite")):
            matches = [ref for ref, titles in self._titles.items() if wanted in map(str.casefold, titles)]
        if len(matches) == 1:
            return matches[0]
        if matches:
            message = f"`{name}` matches {len(matches)} sessions:\n{self._listing(matches)}"
            raise RetroError(message, "Name one by its id.", Exit.USAGE)
        if os.path.isdir(name):
            raise RetroError(f"{name} is a folder", "Name the log files in it.", Exit.USAGE)
        hint = "Give a log's path, an id or a title; `retro sessions --since all` lists them."
        raise RetroError(f"No file or session is called `{name}`", hint, Exit.USAGE)

    def _and_published(self, local: list[SessionRef], prefix: str) -> list[SessionRef]:
        published = once_each(self._known, self._checkpoints.starting_with(prefix))
        ids = {ref.id for ref in published}
        return [ref for ref in local if ref.id not in ids] + published

    def _listing(self, refs: list[SessionRef]) -> str:
        from retro.core.redact import Redactor

        redactor = Redactor(self._ws.config, self._ws.user)
        lines = []
        for ref in sorted(refs, key=lambda ref: -ref.modified)[:MOST_LISTED]:
            title = redactor.excerpt(next(iter(catalog.titles(ref)), ""), 60)
            lines.append(f"  {ref.id}  {ref.agent}  {local_time(ref.modified)}  {title}")
        more = [f"  and {len(refs) - MOST_LISTED} more"] if len(refs) > MOST_LISTED else []
        return "\n".join(line.rstrip() for line in lines + more)


def subagents_near(sessions: Sequence[SessionRef], problems: list[str]) -> list[SessionRef]:
    logs = locations.subagent_logs(
        (ref.agent, ref.path) for ref in sessions if not ref.parent and not ref.published
    )
    return [header.ref for header in catalog.headers(logs, problems)]


def subagents_of(parents: Sequence[SessionRef], among: Sequence[SessionRef]) -> list[SessionRef]:
    """The logs that those sessions started, at any depth."""
    found: list[SessionRef] = []
    ids, left = {ref.id for ref in parents}, [ref for ref in among if ref.parent]
    while children := [ref for ref in left if ref.parent in ids]:
        found += children
        left = [ref for ref in left if ref.parent not in ids]
        ids = {ref.id for ref in children}
    return found
