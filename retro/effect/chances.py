"""What counts as a chance to make a lesson's mistake, for each kind of lesson."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from retro.core.git.patches import Added, Logged, commit_lines, commits_of
from retro.core.records.lesson import Lesson
from retro.core.shell import commands
from retro.core.workspace import Workspace
from retro.effect.counting import Count, either, in_order, once_a_session
from retro.extract.traces.trace import Step, Trace, disguised, was_run
from retro.memory.checks.check import Check, Shape
from retro.memory.checks.commits import applies, in_lines, in_message
from retro.memory.checks.derive import derive
from retro.memory.checks.enforcement import exempt_paths

MOST_COMMITS = 500
DAY = 86_400
COMMIT_LAG = 600  # the agent commits soon after the last record that a log shows
STEP_BEFORE = re.compile(
    r"`([^`]+)` before (?:you |each |every |any |a |running )*(?:`([^`]+)`|(?:git )?(commit|push))"
)


class Tally(NamedTuple):
    """Chances that came together, in one session or on one day, and so are not independent."""

    time: float
    chances: int
    mistakes: int
    seconds: float = 0.0  # spent in the mistaken commands


class Chances(NamedTuple):
    meaning: str
    tallies: list[Tally]


class Past:
    """The sessions and commits in which chances are counted, read once for all lessons."""

    def __init__(self, ws: Workspace, traces: Sequence[Trace]) -> None:
        self.ws, self.traces = ws, traces

    def chances_of(self, lesson: Lesson, merged: int) -> Chances | None:
        """None where the lesson names nothing that can be counted. Its own sessions are left out."""
        check = derive(lesson, lambda command: was_run(command, self.traces))
        logs = {at.session for at in lesson.evidence}
        cited = logs | {trace.session for trace in self.traces if trace.log in logs}
        if check and check.kind in ("added-lines", "commit-message"):
            meaning = "each commit" if check.kind == "commit-message" else "each commit that adds code"
            return Chances(meaning, self._by_day(check, cited, merged))
        if counted := _ordered(lesson) or self._substituted(lesson, check):
            meaning, count = counted
            enforced = lesson.destination == "checkpoint"
            return Chances(meaning, list(self._by_session(count, cited, enforced)))
        return None

    def _substituted(self, lesson: Lesson, check: Check | None) -> tuple[str, Count] | None:
        """For "Use X, not Y" and "Never Y". With no X, Y without its flags stands for it."""
        banned = check.subject if check and check.kind == "command" else ""
        name = banned or lesson.avoid
        wrong, right = _shape(name), _shape(lesson.prefer)
        if wrong is None:
            return None
        if right and (banned or was_run(commands(lesson.prefer)[-1], self.traces)):
            return f"each `{name}` or `{lesson.prefer}`", partial(either, wrong, right)
        if not banned:
            return None
        if wrong.flags:
            return f"each `{name}`, with or without its flags", partial(
                either, wrong, wrong._replace(flags=())
            )
        return "each session that runs commands", partial(once_a_session, wrong)

    @cached_property
    def _sessions(self) -> dict[str, tuple[float, list[Step]]]:
        """Each one's start, which is when an agent loads its memory; and its steps, with its subagents'."""
        sessions: dict[str, tuple[float, list[Step]]] = {}
        for trace in self.traces:
            _, steps = sessions.setdefault(trace.session, (trace.started, []))
            steps += trace.steps
            steps.sort(key=lambda step: step.time)
        return sessions

    def _by_session(self, count: Count, cited: Collection[str], enforced: bool) -> Iterator[Tally]:
        """A stopped attempt breaks a rule, but is a success for the check that `enforced` it."""
        for session, (started, steps) in self._sessions.items():
            if session not in cited:
                chances = list(count(steps))
                mistakes = [step for step in chances if step and not (enforced and step.blocked)]
                yield Tally(started, len(chances), len(mistakes), sum(step.seconds for step in mistakes))

    @cached_property
    def _commits(self) -> list[Logged]:
        return commits_of(self.ws.repo, self.ws.base, MOST_COMMITS)

    @cached_property
    def _patches(self) -> list[tuple[Logged, list[Added]]]:
        return list(commit_lines(self.ws.repo, self._commits))

    def _judged(self, check: Check) -> Iterator[tuple[Logged, bool]]:
        """Each commit that the check reads, and whether it breaks it."""
        if check.kind == "commit-message":
            yield from ((commit, any(in_message([check], commit.message))) for commit in self._commits)
            return
        exempt = exempt_paths(self.ws)
        for commit, added in self._patches:
            if any(applies(check, path, exempt) for path in {line.path for line in added}):
                yield commit, any(in_lines([check], added, exempt))

    def _by_day(self, check: Check, cited: Collection[str], merged: int) -> list[Tally]:
        """Days are counted from the merge, so that none lies on both sides of it."""
        left_out = [(x.started, x.ended + COMMIT_LAG) for x in self.traces if x.session in cited]
        days = defaultdict(list)
        for commit, broken in self._judged(check):
            if not any(start <= commit.time <= end for start, end in left_out):
                days[merged + (commit.time - merged) // DAY * DAY].append(broken)
        return [Tally(start, len(verdicts), sum(verdicts)) for start, verdicts in days.items()]


def _shape(script: str) -> Shape | None:
    """Of the last command, since `cd web && make` is about `make`."""
    parsed = commands(script)
    return disguised(parsed[-1]) if parsed else None


def _ordered(lesson: Lesson) -> tuple[str, Count] | None:
    """For "Run X before Y"."""
    if lesson.prefer and lesson.before:
        first_name, then_name = lesson.prefer, lesson.before
    elif said := STEP_BEFORE.search(lesson.lesson):
        first_name, then_name = said[1], said[2] or f"git {said[3]}"
    else:
        return None
    first, then = _shape(first_name), _shape(then_name)
    return (f"each `{then_name}`", partial(in_order, first, then)) if first and then else None
