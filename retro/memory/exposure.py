"""Whether a rule was in front of the agent at one point of one session."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from retro.core.git.history import list_commits, root_commits
from retro.core.git.refs import reflog
from retro.core.git.repo import Repo
from retro.core.records.rule import Rule
from retro.core.records.session import Event, Evidence, Session
from retro.core.text import words_of
from retro.core.workspace import Workspace
from retro.memory.conventions import AGENTS, ONLY_FROM_CWD, in_scope
from retro.memory.files import Load, Memory, MemoryFile
from retro.memory.skills import skill_in

State = Literal["loaded", "not-loaded", "absent"]
INFERRED = "inferred from its loading rules, as the log does not say"


class Exposure(NamedTuple):
    state: State
    how: str  # the evidence, as a clause


class Scene(NamedTuple):
    """A session up to the place that a lesson cites."""

    cited: Evidence
    session: Session | None

    @property
    def agent(self) -> str:
        return self.session.ref.agent if self.session else self.cited.agent or "the agent"

    @property
    def events(self) -> list[Event]:
        return (
            [event for event in self.session.events if event.line <= self.cited.line] if self.session else []
        )

    def logged(self, rules: Sequence[Rule]) -> Exposure | None:
        """The log holds the memory text as the agent saw it, committed or not."""
        for event in self.events:
            shown = f" {words_of(event.text)} " if event.kind in ("loaded", "skill") else ""
            if any(f" {words_of(rule.text)} " in shown for rule in rules):
                return Exposure("loaded", f"the log shows it loaded, at line {event.line}")
        return None

    def exposure(self, rule: Rule, then: Memory) -> Exposure:
        file = then.file(rule.path)
        if file is None or file.kind == "check":
            return Exposure("loaded", "a check for it was in place")
        if opened := self.opened(file):
            return Exposure("loaded", f"the log shows the file opened, at line {opened.line}")
        load = file.load_by(self.agent) if self.agent in AGENTS else next(iter(file.loads), None)
        if load and load.last_line is not None and rule.end_line > load.last_line:
            return Exposure("not-loaded", f"{self.agent} stops reading that file at line {load.last_line}")
        if any(event.kind == "loaded" and event.text and self.names(file, event) for event in self.events):
            return Exposure("absent", "the log shows the file loaded without it")
        # Gemini CLI sends the global file but does not log it.
        if self.session and self.session.logs_memory and not (file.outside and self.agent == "gemini"):
            return Exposure("not-loaded", f"the log lists what {self.agent} loaded, and it is not there")
        return self.inferred(file, load)

    def opened(self, file: MemoryFile) -> Event | None:
        for event in self.events:
            if file.kind == "skill" and _uses_skill(event, file):
                return event
            is_opening = event.action == "read" or (event.kind == "loaded" and not event.text)
            if is_opening and self.names(file, event):
                return event
        return None

    def names(self, file: MemoryFile, event: Event) -> bool:
        return not {_slashed(event.path), self.relative(event.path)}.isdisjoint((file.path, *file.names))

    def inferred(self, file: MemoryFile, load: Load | None) -> Exposure:
        if load is None:
            return Exposure("not-loaded", f"{self.agent} does not read that file ({INFERRED})")
        if load.when == "start":
            return Exposure("loaded", f"{self.agent} loads that file at the start ({INFERRED})")
        if load.when in ("folder", "match") and self.worked_in(file.scope):
            return Exposure("loaded", f"{self.agent} loads that file for the work at hand ({INFERRED})")
        return Exposure("not-loaded", f"nothing made {self.agent} open that file ({INFERRED})")

    def worked_in(self, scope: Sequence[str]) -> bool:
        cwd = _slashed(self.session.ref.cwd) if self.session else ""
        if any(f"/{folder}/" in f"{cwd}/" for folder in scope):
            return True
        touched = (self.relative(event.path) for event in self.events if event.action in ("read", "edit"))
        return self.agent not in ONLY_FROM_CWD and any(path and in_scope(path, scope) for path in touched)

    def relative(self, path: str) -> str:
        cwd = _slashed(self.session.ref.cwd) if self.session else ""
        return _slashed(path).removeprefix(f"{cwd}/").removeprefix("./")


def _uses_skill(event: Event, file: MemoryFile) -> bool:
    name = event.tool if event.kind == "skill" else event.command if event.action == "skill" else ""
    return bool(name) and skill_in(file).answers_to(name)


def _slashed(path: str) -> str:
    return path.replace("\\", "/").rstrip("/")


def commit_at_start(ws: Workspace, session: Session | None, time: float) -> tuple[str, bool]:
    """As `commit_at`, on the session's branch. The base stands in for a branch that is gone."""
    own = f"refs/heads/{session.branch}" if session and session.branch else ""
    return commit_at(ws.repo, own if own and ws.repo.commit_of(own) else ws.base, time)


@lru_cache(maxsize=256)
def commit_at(repo: Repo, branch: str, time: float) -> tuple[str, bool]:
    """Where `branch` stood then. False where history starts later, and its first commit stands in."""
    # The reflog knows when a commit arrived here; the commit's own date only says when it was made.
    for move in reflog(repo, branch):
        if move.time <= time:
            return move.commit, True
    earlier = list_commits(repo, [branch], most=1, until=time, first_parent=True)
    if earlier:
        return earlier[0].sha, True
    return root_commits(repo, branch, first_parent=True)[0], False
