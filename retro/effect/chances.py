"""What counts as a chance to make a lesson's mistake, for each kind of lesson."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from retro.checks.check import Check, Shape, covers
from retro.checks.derive import derive
from retro.checks.enforcement import on_commits
from retro.git.patches import commits_of
from retro.model.lesson import Lesson
from retro.shell import commands
from retro.traces import Step, Trace, disguised
from retro.workspace import Workspace

MOST_COMMITS = 500
DAY = 86_400
# The agent commits soon after the last record that a log shows.
COMMIT_LAG = 600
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
    check: Check | None  # what could enforce the lesson


Counter = Callable[[Sequence[Step]], Iterator[Step | None]]
"""Yields once for each chance: the step where it was a mistake, and None where it was not."""


def chances_of(ws: Workspace, lesson: Lesson, traces: Sequence[Trace]) -> Chances | None:
    """None where the lesson names nothing that can be counted. Its own sessions are left out."""
    check = derive(lesson, lambda command: _ever_run(disguised(command), traces))
    logs = {at.session for at in lesson.evidence}
    cited = logs | {trace.session for trace in traces if trace.log in logs}
    if check and check.kind in ("added-lines", "commit-message"):
        spans = [(trace.started, trace.ended + COMMIT_LAG) for trace in traces if trace.session in cited]
        return Chances("each commit", _by_day(ws, check, spans), check)
    counted = _ordered(lesson) or _substituted(lesson, check, traces)
    if counted is None:
        return None
    return Chances(counted[0], _by_session(counted[1], [x for x in traces if x.session not in cited]), check)


def _ever_run(wanted: Shape, traces: Sequence[Trace]) -> bool:
    return any(covers(wanted, step.shape) for trace in traces for step in trace.steps)


def _shape(script: str) -> Shape | None:
    """Of the last command, since `cd web && make` is about `make`."""
    parsed = commands(script)
    return disguised(parsed[-1]) if parsed else None


def _ordered(lesson: Lesson) -> tuple[str, Counter] | None:
    """ "Run X before Y": each Y is a chance, missed unless X ran since the last edit."""
    said = STEP_BEFORE.search(lesson.lesson)
    names = (said[1], said[2] or f"git {said[3]}") if said else ("", "")
    first_name, then_name = (lesson.prefer, lesson.before) if lesson.prefer and lesson.before else names
    first, then = _shape(first_name), _shape(then_name)
    if not first or not then:
        return None

    def count(steps: Sequence[Step]) -> Iterator[Step | None]:
        prepared = False
        for step in steps:
            prepared = covers(first, step.shape) or (prepared and not step.after_edit)
            if covers(then, step.shape):
                yield None if prepared else step
                prepared = False

    return f"each `{then_name}`", count


def _substituted(lesson: Lesson, check: Check | None, traces: Sequence[Trace]) -> tuple[str, Counter] | None:
    """ "Use X, not Y": each X or Y is a chance. With no X, Y without its flags stands for it."""
    name = check.subject if check and check.kind == "command" else lesson.avoid
    wrong, right = _shape(name), _shape(lesson.prefer)
    if not wrong or not ((check and check.kind == "command") or (right and _ever_run(right, traces))):
        return None
    if right is None and not wrong.flags:
        return "each session that runs commands", lambda steps: _once_a_session(wrong, steps)
    alternative = right or wrong._replace(flags=())

    def is_wrong(step: Step) -> bool:
        # The fix may be the failing command with one more flag, or the other way round.
        more_exact = covers(wrong, alternative) and covers(alternative, step.shape)
        return covers(wrong, step.shape) and not more_exact

    def count(steps: Sequence[Step]) -> Iterator[Step | None]:
        repairing = False  # the right command after a wrong one is the same chance, taken again
        for step in steps:
            if is_wrong(step):
                repairing = True
                yield step
            elif covers(alternative, step.shape):
                yield from () if repairing else (None,)
                repairing = False

    return (
        f"each `{name}` or `{lesson.prefer}`" if right else f"each `{name}`, with or without its flags",
        count,
    )


def _once_a_session(wrong: Shape, steps: Sequence[Step]) -> Iterator[Step | None]:
    if steps:
        yield next((step for step in steps if covers(wrong, step.shape)), None)


def _by_session(count: Counter, traces: Sequence[Trace]) -> list[Tally]:
    """Dated by the session's start, since that is when an agent loads its memory."""
    started: dict[str, float] = {}
    steps: defaultdict[str, list[Step]] = defaultdict(list)
    for trace in traces:
        started.setdefault(trace.session, trace.started)
        steps[trace.session] += trace.steps
    tallies = []
    for session, time in started.items():
        chances = list(count(sorted(steps[session], key=lambda step: step.time)))
        mistakes = [step for step in chances if step]
        tallies.append(Tally(time, len(chances), len(mistakes), sum(step.seconds for step in mistakes)))
    return tallies


def _by_day(ws: Workspace, check: Check, left_out: Sequence[tuple[float, float]]) -> list[Tally]:
    broken = {violation.commit for violation in on_commits(ws, [check], ws.base, MOST_COMMITS)}
    days = defaultdict(list)
    for commit in commits_of(ws.repo, ws.base, MOST_COMMITS):
        if not any(start <= commit.time <= end for start, end in left_out):
            days[commit.time // DAY].append(commit)
    return [
        Tally(min(x.time for x in commits), len(commits), sum(x.sha in broken for x in commits))
        for commits in days.values()
    ]
