"""retro's own counts of each session, which outlive the agent's logs.

A trace holds times, commit ids, and each word of each command as a 32-bit checksum: enough to test
any later lesson against, and no text.
"""

import hashlib
import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from retro.checks.check import Shape, shape_of
from retro.checks.tools import messages_in
from retro.model.session import Evidence, Moment, Session, SessionRef
from retro.moments.scan import evidence, scan
from retro.shell import Command, commands
from retro.sources.select import Selection, key, select
from retro.storage import locked, write_whole
from retro.workspace import Workspace

KEPT_ARGUMENTS = 6
FRICTION = ("correction", "interruption", "refusal", "error", "retry")
COMMITTING = ("commit", "revert", "cherry-pick")
# What git prints for a new commit: [main (root-commit) 1a2b3c4] Subject
COMMIT_LINE = re.compile(
    r"^\[(?:detached HEAD|(\S+))(?: \([^)\n]+\))? ([0-9a-f]{7,64})\] ?(.*)", re.MULTILINE
)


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


class Made(NamedTuple):
    """A call that made a commit. A quiet one leaves no id, and is found by its time and subject."""

    at: Evidence
    start: float
    end: float
    sha: str
    subject: str  # a checksum
    branch: str


class Trace(msgspec.Struct, frozen=True):
    session: str  # a subagent's work counts for its parent
    log: str  # the id that evidence cites
    ours: bool  # it ran in this repository
    size: int
    started: float
    ended: float
    calls: int
    friction: dict[str, int]
    steps: list[Step]
    made: list[Made]
    edited: dict[str, Evidence]  # by the checksum of the file's name
    format: int = 1


def checksum(word: str) -> str:
    return f"{zlib.crc32(word.encode('utf-8', 'replace')):08x}" if word else ""


def name_checksum(path: str) -> str:
    """Of the last part alone, since a log's paths may be those of another checkout."""
    return checksum(re.split(r"[/\\]", path)[-1])


def disguised(command: Command) -> Shape:
    shape = shape_of(command)
    parts = (shape.prefix, sorted(shape.flags), shape.plain[:KEPT_ARGUMENTS])
    return Shape(checksum(shape.program), *([checksum(word) for word in part] for part in parts))


def keep_trace(ws: Workspace, session: Session, moments: Sequence[Moment], ours: bool) -> Trace:
    """`ours` says that the session is known to be this repository's."""
    ref, started = session.ref, session.started or session.ref.modified
    trace = Trace(
        session=ref.parent or ref.id,
        log=ref.id,
        ours=ours or Path(ref.cwd).is_relative_to(ws.repo.main_root),
        size=ref.size,
        started=started,
        ended=session.ended or started,
        calls=sum(event.kind == "call" for event in session.events),
        friction=dict(Counter(moment.kind for moment in moments if moment.kind in FRICTION)),
        steps=_steps(session),
        made=list(_made(session)),
        edited={
            name_checksum(x.path): evidence(session, x)
            for x in session.events
            if x.action == "edit" and x.path
        },
    )
    with locked(_folder(ws)):
        write_whole(_path(ws, ref), msgspec.json.encode(trace), durable=False)
    return trace


def all_traces(ws: Workspace, also: Sequence[SessionRef] = ()) -> list[Trace]:
    """This repository's and those of `also`, oldest first, after catching up with the logs."""
    own = {_path(ws, ref): ref for ref in select(ws, Selection(since="all")).refs}
    refs = {_path(ws, ref): ref for ref in also} | own
    stored = {path: trace for path in _folder(ws).glob("*.json") if (trace := _read(path))}
    current = {
        path
        for path, x in stored.items()
        if path in refs and x.size == refs[path].size and x.ours >= (path in own)
    }
    for session, moments in scan(ws, [ref for path, ref in refs.items() if path not in current]):
        path = _path(ws, session.ref)
        stored[path] = keep_trace(ws, session, moments, path in own)
    wanted = [trace for path, trace in stored.items() if trace.ours or path in refs]
    return _without_copies(sorted(wanted, key=lambda trace: (trace.started, trace.ended)))


def _without_copies(traces: list[Trace]) -> list[Trace]:
    """A fork read apart from its original repeats its start and its steps, to the millisecond."""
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


def _made(session: Session) -> Iterator[Made]:
    for event, following in zip(session.events, (*session.events[1:], None), strict=False):
        run = commands(event.command) if event.action == "shell" and "git" in event.command else []
        if not any(x.program == "git" and next(iter(shape_of(x).plain), "") in COMMITTING for x in run):
            continue
        start = event.time or session.ref.modified
        # A call's seconds leave out the wait for approval, so the next event bounds it too.
        end = max(
            start + event.seconds, following.time or 0 if following and following.kind != "human" else 0
        )
        made = Made(evidence(session, event), start, end, "", "", session.branch)
        printed = COMMIT_LINE.findall(event.text)
        for branch, sha, subject in printed:
            yield made._replace(sha=sha, subject=checksum(subject.strip()), branch=branch)
        if not printed and event.outcome in ("ok", "unknown"):
            subject = next(messages_in(run), "").strip().partition("\n")[0]
            yield made._replace(subject=checksum(subject))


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
