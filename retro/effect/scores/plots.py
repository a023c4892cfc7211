"""The page's plots, as inline SVG, and the trends that they show."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import groupby, pairwise
from statistics import fmean
from typing import NamedTuple

from retro.core.git.history import Commit, list_commits
from retro.core.workspace import Workspace
from retro.effect.scores.chances import DAY
from retro.effect.scores.rates import Rate
from retro.extract.traces.trace import Trace
from retro.memory.files import Memory
from retro.memory.load import load_memory
from retro.memory.who_loads import loads

WEEK = 7 * DAY
FEWEST_CALLS = 20
MOST_POINTS = 24

WIDTH, LEFT = 720, 64
RATES_RIGHT = 580  # the counts stand beyond it
RIGHT, TOP, BOTTOM = WIDTH - 12, 12, 150
DATE_LABELS = 4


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


def before_and_after(before: Rate, after: Rate) -> str:
    def x(share: float) -> float:
        return LEFT + share * (RATES_RIGHT - LEFT)

    marks = []
    for share in (0, 0.25, 0.5, 0.75, 1):
        marks += [_line("grid", x(share), 6, x(share), 62), _text(x(share), 78, f"{share:.0%}", "middle")]
    for y, name, side in ((20, "before", before), (48, "after", after)):
        counts = f"{side.mistakes} of {side.chances} ({side.rate:.0%})" if side.chances else "no chance"
        marks += [_text(0, y + 4, name.capitalize()), _text(RATES_RIGHT + 20, y + 4, counts)]
        if side.chances:
            marks += [_line(name, x(side.low), y, x(side.high), y), _dot(name, x(side.rate), y, 6)]
    return _svg("The mistake's rate before and after", 88, marks)


def over_time(label: str, points: Sequence[Point], span: tuple[float, float], merges: Sequence[int]) -> str:
    """`span` is the time axis, which the plots share."""
    first, last = span
    top = _round_up(max(point.value for point in points))

    def x(time: float) -> float:
        return LEFT + (RIGHT - LEFT) * (time - first) / (last - first or 1)

    def y(value: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * value / top

    marks = _dates(first, last)
    for value in (0, top / 2, top):
        marks.append(_line("grid", LEFT, y(value), RIGHT, y(value)))
        marks.append(_text(LEFT - 10, y(value) + 4, f"{value:,g}", "end"))
    marks += [_line("merge", x(time), TOP, x(time), BOTTOM) for time in merges if first <= time <= last]
    places = [(x(point.time), y(point.value)) for point in points]
    corners = " ".join(f"{across:.1f},{down:.1f}" for across, down in places)
    marks += [f'<polyline points="{corners}"/>', _dot("after", *places[-1], 3)]
    return _svg(f"{label} over time", BOTTOM + 28, marks)


def as_steps(points: Sequence[Point], until: float) -> list[Point]:
    """For a value that holds until it is changed."""
    corners = []
    for point, following in pairwise([*points, Point(until, 0)]):
        corners += [point, Point(following.time, point.value)]
    return corners


def _dates(first: float, last: float) -> list[str]:
    anchors = ["start", *["middle"] * (DATE_LABELS - 2), "end"]
    labels = []
    for index, anchor in enumerate(anchors):
        share = index / (DATE_LABELS - 1)
        day = datetime.fromtimestamp(first + share * (last - first), UTC)
        labels.append(_text(LEFT + share * (RIGHT - LEFT), BOTTOM + 22, f"{day:%Y-%m-%d}", anchor))
    return labels


def _round_up(value: float) -> float:
    unit = 10.0 ** math.floor(math.log10(value)) if value > 0 else 1.0
    return max(math.ceil(value / unit), 1) * unit


def _svg(label: str, height: int, marks: Sequence[str]) -> str:
    return f'<svg role="img" aria-label="{label}" viewBox="0 0 {WIDTH} {height}">{"".join(marks)}</svg>'


def _line(kind: str, x1: float, y1: float, x2: float, y2: float) -> str:
    return f'<line class="{kind}" x1="{x1:.1f}" y1="{y1:.1f}" x2="{x2:.1f}" y2="{y2:.1f}"/>'


def _dot(kind: str, x: float, y: float, radius: int) -> str:
    return f'<circle class="{kind}" cx="{x:.1f}" cy="{y:.1f}" r="{radius}"/>'


def _text(x: float, y: float, text: str, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{text}</text>'
