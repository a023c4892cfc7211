"""retro's own counts of each session, which outlive the agent's logs.

A trace holds times, and each word of each command as a 32-bit checksum: enough to test any later
lesson against, and no text.
"""

import hashlib
import zlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from retro.checks.check import Shape, shape_of
from retro.model.session import Moment, Session, SessionRef
from retro.moments.scan import scan
from retro.shell import Command, commands
from retro.sources.select import Selection, key, select
from retro.storage import locked, write_whole
from retro.workspace import Workspace

KEPT_ARGUMENTS = 6
FRICTION = ("correction", "interruption", "refusal", "error", "retry")


class Step(NamedTuple):
    """One command that the agent ran, or tried to."""

    time: float
    seconds: float
    after_edit: bool  # a file was edited since the step before
    program: str
    prefix: list[str]
    flags: list[str]
    plain: list[str]

    @property
    def shape(self) -> Shape:
        return Shape(self.program, self.prefix, self.flags, self.plain)


class Trace(msgspec.Struct, frozen=True):
    session: str  # a subagent's work counts for its parent
    log: str  # the id that evidence cites
    size: int
    started: float
    ended: float
    calls: int
    friction: dict[str, int]
    steps: list[Step]
    format: int = 1


def disguised(command: Command) -> Shape:
    def checksum(word: str) -> str:
        return f"{zlib.crc32(word.encode('utf-8', 'replace')):08x}"

    shape = shape_of(command)
    parts = (shape.prefix, sorted(shape.flags), shape.plain[:KEPT_ARGUMENTS])
    return Shape(checksum(shape.program), *([checksum(word) for word in part] for part in parts))


def keep_trace(ws: Workspace, session: Session, moments: Sequence[Moment]) -> None:
    if session.started is None:
        return
    friction = Counter(moment.kind for moment in moments if moment.kind in FRICTION)
    calls = sum(event.kind == "call" for event in session.events)
    ref, span = session.ref, (session.started, session.ended or session.started)
    trace = Trace(ref.parent or ref.id, ref.id, ref.size, *span, calls, dict(friction), _steps(session))
    with locked(_folder(ws)):
        write_whole(_path(ws, ref), msgspec.json.encode(trace), durable=False)


def all_traces(ws: Workspace) -> list[Trace]:
    """Oldest first, after catching up with the logs that still exist."""
    refs = select(ws, Selection(since="all")).refs
    stored = {path: trace for path in _folder(ws).glob("*.json") if (trace := _read(path))}
    sizes = {path: trace.size for path, trace in stored.items()}
    for session, moments in scan(ws, [ref for ref in refs if sizes.get(_path(ws, ref)) != ref.size]):
        keep_trace(ws, session, moments)
        if trace := _read(path := _path(ws, session.ref)):
            stored[path] = trace
    return _without_copies(sorted(stored.values(), key=lambda trace: (trace.started, trace.ended)))


def _without_copies(traces: list[Trace]) -> list[Trace]:
    """A fork read apart from its original repeats its steps, to the millisecond."""
    seen: set[tuple[float, float, str]] = set()
    distinct = []
    for trace in traces:
        marks = [(trace.started, step.time, step.program) for step in trace.steps]
        steps = [step for step, mark in zip(trace.steps, marks, strict=True) if mark not in seen]
        seen.update(marks)
        distinct.append(msgspec.structs.replace(trace, steps=steps))
    return distinct


def _steps(session: Session) -> list[Step]:
    steps, edited = [], False
    for event in session.events:
        edited |= event.action == "edit"
        for command in commands(event.command) if event.action == "shell" else ():
            program, prefix, flags, plain = disguised(command)
            time = event.time or float(event.line)
            steps.append(Step(time, event.seconds, edited, program, [*prefix], [*flags], [*plain]))
            edited = False
    return steps


def _read(path: Path) -> Trace | None:
    """A torn trace is made again from its log."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=Trace)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def _folder(ws: Workspace) -> Path:
    return ws.repo.state / "traces"


def _path(ws: Workspace, ref: SessionRef) -> Path:
    return _folder(ws) / f"{hashlib.sha256(key(ref).encode('utf-8', 'replace')).hexdigest()[:24]}.json"
