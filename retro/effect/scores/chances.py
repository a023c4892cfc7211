"""The chances to make an accepted lesson's mistake, which are the base of its rate.

A check's chances are its trials, as in every rule's score. Only a ban needs more, since a rate must also
count the times that the agent did the right thing.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from retro.core.records.lesson import Lesson
from retro.core.shell import commands
from retro.effect.scores.rates import Tally
from retro.extract.traces.replay import Replay, Trial
from retro.extract.traces.trace import Step, disguised, was_run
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


class Chances(NamedTuple):
    meaning: str
    tallies: list[Tally]


def chances_of(replay: Replay, lesson: Lesson, committed: Mapping[str, Check], merged: int) -> Chances | None:
    """None where the lesson names nothing that can be counted. Its own sessions are left out."""
    check = committed.get(lesson.id) or derive(lesson, lambda command: was_run(command, replay.traces))
    if check is None and commands(lesson.prefer) and commands(lesson.before):
        check = Check(lesson.id, lesson.lesson, "before", lesson.before, requires=[lesson.prefer])
    logs = {evidence.session for evidence in lesson.evidence}
    cited = logs | {trace.session for trace in replay.traces if trace.log in logs}
    if check and check.kind in COMMIT_CHANCES:
        return Chances(COMMIT_CHANCES[check.kind], _commits_by_day(replay, check, cited, merged))
    # A session counts at its start, which is when the agent loads its memory.
    starts = {trace.session: trace.started for trace in reversed(replay.traces) if trace.session not in cited}
    enforced = lesson.destination == "checkpoint"
    if check and check.kind == "before":
        meaning = f"each `{'` or `'.join(check.commands)}`"
        return Chances(meaning, _trials_by_session(replay, check, starts, enforced))
    counted = _ban_counter(replay, lesson, check)
    if counted is None:
        return None
    meaning, count = counted
    return Chances(meaning, _steps_by_session(replay, count, starts, enforced))


def _commits_by_day(replay: Replay, check: Check, cited: Collection[str], merged: int) -> list[Tally]:
    """Days are counted from the merge, so that none lies on both sides of it."""
    left_out = [trace for trace in replay.traces if trace.session in cited]
    days = defaultdict(list)
    for trial in replay.trials(check):
        if not any(trace.started <= trial.time <= trace.ended + COMMIT_LAG for trace in left_out):
            days[merged + (trial.time - merged) // DAY * DAY].append(trial.stopped)
    return [Tally(start, len(verdicts), sum(verdicts)) for start, verdicts in days.items()]


def _trials_by_session(
    replay: Replay, check: Check, starts: Mapping[str, float], enforced: bool
) -> list[Tally]:
    verdicts = defaultdict(list)
    for trial in replay.trials(check):
        verdicts[trial.session].append(trial.stopped and is_breach(trial, enforced))
    return [Tally(start, len(verdicts[session]), sum(verdicts[session])) for session, start in starts.items()]


def _steps_by_session(
    replay: Replay, count: Count, starts: Mapping[str, float], enforced: bool
) -> list[Tally]:
    tallies = []
    for session, start in starts.items():
        chances = list(count([step for _, step in replay.sessions[session]]))
        mistakes = [step for step in chances if step and is_breach(step, enforced)]
        tallies.append(Tally(start, len(chances), len(mistakes), sum(step.seconds for step in mistakes)))
    return tallies


def _ban_counter(replay: Replay, lesson: Lesson, check: Check | None) -> tuple[str, Count] | None:
    """For "Use X, not Y" and "Never Y". With no X, Y without its flags stands for it."""
    banned = check.commands[0] if check and check.kind == "command" else ""
    name = banned or lesson.avoid
    wrong, right = _shape(name), _shape(lesson.prefer)
    if wrong is None:
        return None
    if right and (banned or was_run(commands(lesson.prefer)[-1], replay.traces)):
        return f"each `{name}` or `{lesson.prefer}`", partial(_either, wrong, right)
    if not banned:
        return None
    if wrong.flags:
        without_flags = wrong._replace(flags=())
        return f"each `{name}`, with or without its flags", partial(_either, wrong, without_flags)
    return "each session that runs commands", partial(_once_a_session, wrong)


def _shape(script: str) -> Shape | None:
    """Of the last command, since `cd web && make` is about `make`."""
    parsed = commands(script)
    return disguised(parsed[-1]) if parsed else None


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


def is_breach(attempt: Trial | Step, enforced: bool) -> bool:
    """Of an attempt to do what a rule forbids. One that the rule's own check stopped did no harm."""
    return not (enforced and attempt.blocked)
