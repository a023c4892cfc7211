"""Friction and memory's size over time."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from retro.effect.chances import DAY
from retro.memory.load import Memory, load_memory
from retro.memory.loading import agents_in_use, loads
from retro.traces import Trace
from retro.workspace import Workspace

WEEK = 7 * DAY
MOST_POINTS = 24


class Point(NamedTuple):
    time: float
    value: float


def friction(traces: Sequence[Trace]) -> list[Point]:
    """Corrections, interruptions, refusals, errors and retries for each 100 tool calls, by week."""
    weeks = defaultdict(list)
    for trace in traces:
        weeks[trace.started // WEEK].append(trace)
    return [
        Point(group[0].started, 100 * sum(sum(x.friction.values()) for x in group) / calls)
        for _, group in sorted(weeks.items())
        if (calls := sum(x.calls for x in group))
    ]


def memory_tokens(ws: Workspace) -> list[Point]:
    """What the heaviest agent in use loads at the start, at commits that changed memory."""
    paths = [f":(literal){file.path}" for file in load_memory(ws, ws.base, personal=False).files]
    options = ("--first-parent", "--reverse", "--no-show-signature", "--format=%H %ct")
    log = ws.repo.git("log", *options, ws.base, "--", *paths).splitlines() if paths else []
    last = len(log) - 1
    picked = sorted({round(step * last / (MOST_POINTS - 1)) for step in range(MOST_POINTS)}) if log else []
    commits = (log[at].split() for at in picked)
    return [Point(int(time), _at_start(load_memory(ws, sha, personal=False))) for sha, time in commits]


def _at_start(memory: Memory) -> int:
    totals = (
        sum(x.tokens for x in loads(memory, agent) if x.when == "start")
        for agent in agents_in_use(memory, [])
    )
    return max(totals, default=0)
