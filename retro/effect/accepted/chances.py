"""What counts as a chance to make a lesson's mistake, for each kind of lesson."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from retro.core.records.lesson import Lesson
from retro.core.shell import commands
from retro.extract.traces.replay import Replay
from retro.extract.traces.trace import Step, disguised, was_run
from retro.memory.checks.before import attempts
from retro.memory.checks.check import Check, Shape, covers
from retro.memory.checks.derive import derive

DAY = 86_400
COMMIT_LAG = 600  # the agent commits soon after the last record that a log shows
COMMIT_CHANCES = {
    "commit-message": "each commit",
    "added-lines": "each commit that adds code",
    "changed-with": "each merge or commit that changes those paths",
}

Count = Callable[[Sequence[Step]], Iterator[Step | None]]
"""For each chance in a session's commands, it yields the mistaken step, or None."""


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
    """The sessions and commits in which chances are counted. `committed` are the checks, by id."""

    def __init__(self, replay: Replay, committed: Mapping[str, Check]) -> None:
        self.replay, self.committed = replay, committed

    def chances_of(self, lesson: Lesson, merged: int) -> Chances | None:
        """None where the lesson names nothing that can be counted. Its own sessions are left out."""
        traces = self.replay.traces
        check = self.committed.get(lesson.id) or derive(lesson, lambda command: was_run(command, traces))
        logs = {evidence.session for evidence in lesson.evidence}
        cited = logs | {trace.session for trace in traces if trace.log in logs}
        if check and check.kind in COMMIT_CHANCES:
            return Chances(COMMIT_CHANCES[check.kind], self._by_day(check, cited, merged))
        if check is None and commands(lesson.prefer) and commands(lesson.before):
            check = Check(lesson.id, lesson.lesson, "before", lesson.before, requires=[lesson.prefer])
        counted: tuple[str, Count] | None
        if check and check.kind == "before":
            counted = f"each `{'` or `'.join(check.commands)}`", partial(_in_order, check)
        else:
            counted = self._substituted(lesson, check)
        if counted is None:
            return None
        meaning, count = counted
        return Chances(meaning, list(self._by_session(count, cited, lesson.destination == "checkpoint")))

    def _substituted(self, lesson: Lesson, check: Check | None) -> tuple[str, Count] | None:
        """For "Use X, not Y" and "Never Y". With no X, Y without its flags stands for it."""
        banned = check.commands[0] if check and check.kind == "command" else ""
        name = banned or lesson.avoid
        wrong, right = _shape(name), _shape(lesson.prefer)
        if wrong is None:
            return None
        if right and (banned or was_run(commands(lesson.prefer)[-1], self.replay.traces)):
            return f"each `{name}` or `{lesson.prefer}`", partial(_either, wrong, right)
        if not banned:
            return None
        if wrong.flags:
            return f"each `{name}`, with or without its flags", partial(
                _either, wrong, wrong._replace(flags=())
            )
        return "each session that runs commands", partial(_once_a_session, wrong)

    def _by_session(self, count: Count, cited: Collection[str], enforced: bool) -> Iterator[Tally]:
        """A stopped attempt breaks a rule, but is a success for the check that `enforced` it."""
        # A session counts at its start, which is when the agent loads its memory.
        starts = {trace.session: trace.started for trace in reversed(self.replay.traces)}
        for session, steps in self.replay.sessions.items():
            if session not in cited:
                chances = list(count([step for _, step in steps]))
                mistakes = [step for step in chances if step and not (enforced and step.blocked)]
                seconds = sum(step.seconds for step in mistakes)
                yield Tally(starts[session], len(chances), len(mistakes), seconds)

    def _by_day(self, check: Check, cited: Collection[str], merged: int) -> list[Tally]:
        """Days are counted from the merge, so that none lies on both sides of it."""
        left_out = [trace for trace in self.replay.traces if trace.session in cited]
        days = defaultdict(list)
        for trial in self.replay.trials(check):
            if not any(trace.started <= trial.time <= trace.ended + COMMIT_LAG for trace in left_out):
                days[merged + (trial.time - merged) // DAY * DAY].append(trial.stopped)
        return [Tally(start, len(verdicts), sum(verdicts)) for start, verdicts in days.items()]


def _shape(script: str) -> Shape | None:
    """Of the last command, since `cd web && make` is about `make`."""
    parsed = commands(script)
    return disguised(parsed[-1]) if parsed else None


def _in_order(check: Check, steps: Sequence[Step]) -> Iterator[Step | None]:
    for step, lapse in attempts(check, steps, disguised):
        yield step if lapse else None


def _either(wrong: Shape, right: Shape, steps: Sequence[Step]) -> Iterator[Step | None]:
    """Each of the two is a chance. What follows a wrong one's setback is the same chance, taken again."""
    # The fix may be the failing command with one more flag.
    right_is_narrower = covers(wrong, right)
    retrying = False
    for step in steps:
        is_right = covers(right, step.shape)
        if covers(wrong, step.shape) and not (is_right and right_is_narrower):
            yield step
            retrying = step.setback
        elif is_right:
            if not retrying:
                yield None
            retrying = False


def _once_a_session(wrong: Shape, steps: Sequence[Step]) -> Iterator[Step | None]:
    if steps:
        yield next((step for step in steps if covers(wrong, step.shape)), None)
