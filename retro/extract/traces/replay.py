"""Replay a check over past sessions and commits: each time that it applied, and whether it held."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from retro.core.git.changes import Landing, landings_on
from retro.core.git.history import Commit, list_commits
from retro.core.git.patches import Added, commit_lines
from retro.core.markdown import CODE_SPAN
from retro.core.shell import commands
from retro.core.workspace import Workspace
from retro.extract.traces.trace import Step, Trace, disguised
from retro.memory.checks.before import attempts
from retro.memory.checks.changed_with import triggering_paths, unaccompanied_paths
from retro.memory.checks.check import Check, covers
from retro.memory.checks.commits import applies, exempt_paths, in_lines, in_message

MOST_COMMITS = 200
YEAR_2000 = 946_684_800  # a step with no time holds its line number instead
SESSION_KINDS = ("command", "before")


class Trial(NamedTuple):
    """One time that a check applied. It holds no transcript text."""

    time: float
    stopped: bool
    detail: str = ""  # why it was stopped
    session: str = ""  # a subagent's work counts for its parent
    log: str = ""
    line: int = 0
    commit: str = ""
    blocked: bool = False  # a hook did stop it


class Replay:
    """Sessions and commits are read once, for any number of checks."""

    def __init__(self, ws: Workspace, traces: Sequence[Trace], most_commits: int = MOST_COMMITS) -> None:
        self.ws, self.traces, self.most_commits = ws, traces, most_commits

    def trials(self, check: Check) -> list[Trial]:
        """Newest first."""
        replays = {
            "command": self._of_ban,
            "before": self._of_before,
            "changed-with": self._of_changed_with,
            "added-lines": self._of_added_lines,
            "commit-message": self._of_messages,
        }
        found = replays[check.kind](check) if check.kind in replays else ()
        return sorted(found, key=lambda trial: trial.time, reverse=True)

    @cached_property
    def sessions(self) -> dict[str, list[tuple[Trace, Step]]]:
        """Each one's steps in order, with those of its subagents."""
        sessions: dict[str, list[tuple[Trace, Step]]] = {}
        for trace in self.traces:
            sessions.setdefault(trace.session, []).extend((trace, step) for step in trace.steps)
        for steps in sessions.values():
            steps.sort(key=lambda pair: pair[1].time)
        return sessions

    @cached_property
    def commits(self) -> list[Commit]:
        return list_commits(self.ws.repo, [self.ws.base], most=self.most_commits, merges=False)

    @cached_property
    def landings(self) -> list[Landing]:
        return landings_on(self.ws.repo, self.ws.base, self.most_commits)

    @cached_property
    def _patches(self) -> list[tuple[Commit, list[Added]]]:
        return list(commit_lines(self.ws.repo, self.commits))

    def _of_ban(self, check: Check) -> Iterator[Trial]:
        """A ban holds where the agent ran another command that the rule names, or left the flags off."""
        banned = {name: disguised(commands(name)[0]) for name in check.commands}
        others = [disguised(command) for name in CODE_SPAN.findall(check.rule) for command in commands(name)]
        others += [shape._replace(flags=()) for shape in banned.values()]
        for steps in self.sessions.values():
            for trace, step in steps:
                hit = next((name for name, shape in banned.items() if covers(shape, step.shape)), None)
                if hit or any(covers(shape, step.shape) for shape in others):
                    yield _trial(trace, step, f"ran `{hit}`" if hit else "")

    def _of_before(self, check: Check) -> Iterator[Trial]:
        required = " or ".join(f"`{script}`" for script in check.requires)
        for steps in self.sessions.values():
            traces = {id(step): trace for trace, step in steps}
            for step, lapse in attempts(check, (step for _, step in steps), disguised):
                yield _trial(traces[id(step)], step, f"{required} {lapse}" if lapse else "")

    def _of_changed_with(self, check: Check) -> Iterator[Trial]:
        for landing in self.landings:
            if triggering_paths(check, landing.files):
                alone = unaccompanied_paths(check, landing.files)
                detail = f"changed {alone[0]}" if alone else ""
                yield Trial(landing.time, bool(alone), detail, commit=landing.sha)

    def _of_added_lines(self, check: Check) -> Iterator[Trial]:
        exempt = exempt_paths(self.ws)
        for commit, added in self._patches:
            if any(applies(check, path, exempt) for path in {line.path for line in added}):
                first = next(in_lines([check], added, exempt), None)
                detail = f"added {first.path}:{first.line}" if first else ""
                yield Trial(commit.time, first is not None, detail, commit=commit.sha)

    def _of_messages(self, check: Check) -> Iterator[Trial]:
        for commit in self.commits:
            first = next(in_message([check], commit.message), None)
            detail = f"line {first.line} of its message" if first else ""
            yield Trial(commit.time, first is not None, detail, commit=commit.sha)


def _trial(trace: Trace, step: Step, detail: str) -> Trial:
    return Trial(step.time, bool(detail), detail, trace.session, trace.log, step.line, blocked=step.blocked)
