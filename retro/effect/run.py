"""`retro effect`: score every rule, measure the accepted lessons, and propose what follows."""

from dataclasses import replace
from typing import NamedTuple

from retro.core.workspace import Workspace
from retro.effect.accepted.measure import Effect, measure
from retro.effect.accepted.steps import next_steps
from retro.effect.scores.proposals import lessons_from
from retro.effect.scores.run import Scores, score_rules
from retro.extract.traces.replay import Replay
from retro.extract.traces.store import own_sessions, update_traces
from retro.extract.traces.trace import Trace
from retro.memory.files import Memory
from retro.memory.load import load_memory
from retro.proposals.process import Processed, redacted, submit

MOST_COMMITS = 500


class Measured(NamedTuple):
    memory: Memory
    traces: list[Trace]
    scores: Scores
    effects: list[Effect]


def measure_memory(ws: Workspace, client: str | None) -> Measured:
    ws.require_base()
    refs = own_sessions(ws)
    traces = update_traces(ws, refs)
    memory, replay = load_memory(ws, ws.base, personal=False), Replay(ws, traces, MOST_COMMITS)
    scores = score_rules(ws, memory, replay, refs, client)
    return Measured(memory, traces, scores, measure(ws, memory, replay))


def propose(ws: Workspace, measured: Measured) -> Processed:
    steps = next_steps(ws, measured.memory, measured.effects)
    # An accepted lesson's rule has a score too, and must not get the same check twice.
    taken = {step.id for step in steps}
    lessons = [*steps, *(lesson for lesson in lessons_from(ws, measured.scores) if lesson.id not in taken)]
    if not lessons:
        return Processed([])
    ws.repo.require_ready()
    return submit(ws, [replace(lesson, repo=str(ws.repo.root)) for lesson in redacted(ws, lessons)])
