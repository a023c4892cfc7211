"""Friction and memory's size over time."""

from collections.abc import Sequence
from itertools import groupby
from statistics import fmean
from typing import NamedTuple

from retro.core.git.history import Commit, list_commits
from retro.core.workspace import Workspace
from retro.effect.accepted.chances import DAY
from retro.extract.traces.trace import Trace
from retro.memory.load import Memory, load_memory
from retro.memory.loading import loads

WEEK = 7 * DAY
FEWEST_CALLS = 20
MOST_POINTS = 24


class Point(NamedTuple):
    time: float
    value: float


def friction(traces: Sequence[Trace]) -> list[Point]:
    """Corrections, interruptions, refusals, errors and retries for each 100 tool calls."""
    points = []
    for week in _weeks(traces):
        if calls := _calls(week):
            moments = sum(sum(trace.friction.values()) for trace in week)
            points.append(Point(fmean(trace.started for trace in week), 100 * moments / calls))
    return points


def _weeks(traces: Sequence[Trace]) -> list[list[Trace]]:
    """A week of only a few calls joins its neighbour, since one error in it would look like a crisis."""
    weeks: list[list[Trace]] = []
    for _, group in groupby(traces, key=lambda trace: trace.started // WEEK):
        if weeks and _calls(weeks[-1]) < FEWEST_CALLS:
            weeks[-1] += group
        else:
            weeks.append(list(group))
    if len(weeks) > 1 and _calls(weeks[-1]) < FEWEST_CALLS:
        last = weeks.pop()
        weeks[-1] += last
    return weeks


def _calls(traces: Sequence[Trace]) -> int:
    return sum(trace.calls for trace in traces)


def memory_tokens(ws: Workspace) -> list[Point]:
    """What the most burdened agent loads at the start, at commits that changed memory."""
    paths = [file.path for file in load_memory(ws, ws.base, personal=False).files]
    if not paths:
        return []
    commits = list_commits(ws.repo, [ws.base], paths=paths, first_parent=True, oldest_first=True)
    points, time = [], 0
    for commit in _evenly_picked(commits):
        time = max(time, commit.commit_time)  # a wrong clock must not draw the line backwards
        points.append(Point(time, _at_start(load_memory(ws, commit.sha, personal=False))))
    return points


def _evenly_picked(commits: list[Commit]) -> list[Commit]:
    if len(commits) <= MOST_POINTS:
        return commits
    return [commits[step * (len(commits) - 1) // (MOST_POINTS - 1)] for step in range(MOST_POINTS)]


def _at_start(memory: Memory) -> int:
    agents = {load.agent for file in memory.files for load in file.loads}
    totals = [0]
    for agent in agents:
        totals.append(sum(loaded.tokens for loaded in loads(memory, agent) if loaded.when == "start"))
    return max(totals)
