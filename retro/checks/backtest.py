"""What a check would have stopped, had it been there."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from retro.checks.check import Check, matches
from retro.checks.enforcement import on_commits
from retro.checks.tools import stopping
from retro.model.session import Evidence, SessionRef
from retro.shell import Command, commands
from retro.sources.catalog import identify, read
from retro.sources.select import Selection, select
from retro.workspace import Workspace

MOST_SESSIONS = 200
MOST_COMMITS = 200


class History:
    """The newest sessions and commits of this repository, and the sessions that a lesson cites."""

    def __init__(self, ws: Workspace, cited: Iterable[Evidence]) -> None:
        self.ws, self.cited = ws, tuple(cited)

    @cached_property
    def scripts(self) -> dict[str, list[str]]:
        """Each session's shell scripts. A fork's copy of a call counts once."""
        found: dict[str, list[str]] = {}
        seen = set()
        for ref in self._refs():
            session = read(ref)
            scripts = found.setdefault(ref.parent or ref.id, [])
            for event in () if session.own else session.events:
                mark = (event.record or (ref.id, event.line), event.time, event.command)
                if event.action == "shell" and mark not in seen:
                    seen.add(mark)
                    scripts.append(event.command)
        return found

    def _refs(self) -> list[SessionRef]:
        recent = sorted(select(self.ws, Selection(since="all")).refs, key=lambda ref: ref.modified)
        wanted = {at.session for at in self.cited}
        paths = {Path(at.path) for at in self.cited if at.path}
        cited = [
            ref for path in sorted(paths) if path.is_file() for ref in identify(path) if ref.id in wanted
        ]
        return list({(ref.path, ref.id): ref for ref in (*recent[-MOST_SESSIONS:], *cited)}.values())

    def was_run(self, wanted: Command) -> bool:
        scripts = (
            script for session in self.scripts.values() for script in session if wanted.program in script
        )
        return any(matches(wanted, command) for script in scripts for command in commands(script))

    def backtest(self, check: Check) -> str:
        if check.kind == "command":
            stopped = [sum(any(stopping([check], x)) for x in session) for session in self.scripts.values()]
            where = f"{_count(sum(stopped), 'command')} in {_count(sum(map(bool, stopped)), 'session')}"
            return f"Back-test: would have stopped {where}, of {len(stopped)} read."
        found = list(on_commits(self.ws, [check], self.ws.base, MOST_COMMITS))
        if check.kind == "file-exists":
            return f"Back-test: the file is {'missing from' if found else 'present on'} {self.ws.base}."
        total = self.ws.repo.git("rev-list", "--count", "--no-merges", f"-{MOST_COMMITS}", self.ws.base, "--")
        commits = _count(len({violation.commit for violation in found}), "commit")
        return f"Back-test: would have stopped {commits} of the last {total}."


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
