"""Making traces from sessions, and keeping them in the git directory."""

import hashlib
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from retro.core.records.session import Event, Moment, Session, SessionRef
from retro.core.shell import Command, commands
from retro.core.store import TRACES, write_whole
from retro.core.workspace import Workspace
from retro.extract.traces.trace import FORMAT, Made, Step, Trace, checksum, disguise_shape, name_checksum
from retro.memory.checks.before import runs_in
from retro.memory.checks.check import shape_of
from retro.memory.checks.hook import message_parts
from retro.sessions.moments.scan import scan
from retro.sessions.moments.timeline import evidence
from retro.sessions.select import Selection, key, select

FRICTION = ("correction", "interruption", "refusal", "error", "retry")

COMMITTING = ("commit", "revert", "cherry-pick")
# What git prints for a new commit: [main (root-commit) 1a2b3c4] Subject
COMMIT_LINE = re.compile(r"^\[(?:detached HEAD|(\S+))(?: \([^)\n]+\))? ([0-9a-f]{7,64})\] ?(.*)", re.M)
NEW_FILE_LINE = re.compile(r"^ create mode \d{6} (.+)", re.M)


def keep_trace(ws: Workspace, session: Session, moments: Sequence[Moment], ours: bool) -> Trace:
    """`ours` says that the session is known to be this repository's."""
    ref, started = session.ref, session.started or session.ref.modified
    edits = (event for event in session.events if event.action == "edit" and event.path)
    trace = Trace(
        session=ref.parent or ref.id,
        log=ref.id,
        ours=ours or Path(ref.cwd).is_relative_to(ws.repo.main_root),
        size=ref.size,
        started=started,
        ended=session.ended or started,
        calls=sum(event.kind == "call" for event in session.events),
        friction=dict(Counter(moment.kind for moment in moments if moment.kind in FRICTION)),
        steps=list(_steps(session, moments)),
        made=list(commits_made(session)),
        edited={name_checksum(event.path): evidence(session, event) for event in edits},
        agent=ref.agent,
        format=FORMAT,
    )
    with TRACES.lock(ws.repo):
        write_whole(_path(ws, ref), msgspec.json.encode(trace), durable=False)
    return trace


def own_sessions(ws: Workspace) -> Sequence[SessionRef]:
    return select(ws, Selection(since="all")).refs


def all_traces(ws: Workspace, also: Sequence[SessionRef] = ()) -> list[Trace]:
    """This repository's and those of `also`, oldest first, after catching up with the logs."""
    return update_traces(ws, own_sessions(ws), also)


def update_traces(ws: Workspace, ours: Sequence[SessionRef], also: Sequence[SessionRef] = ()) -> list[Trace]:
    """As `all_traces`, for a caller that has listed the repository's sessions already."""
    own = {_path(ws, ref): ref for ref in ours}
    refs = {_path(ws, ref): ref for ref in also} | own
    stored = {path: trace for path in TRACES.path(ws.repo).glob("*.json") if (trace := _read(path))}
    behind = [ref for path, ref in refs.items() if _is_behind(stored.get(path), ref, path in own)]
    for session, moments in scan(ws, behind):
        path = _path(ws, session.ref)
        stored[path] = keep_trace(ws, session, moments, path in own)
    wanted = [trace for path, trace in stored.items() if trace.ours or path in refs]
    return _without_copies(sorted(wanted, key=lambda trace: (trace.started, trace.ended)))


def _is_behind(trace: Trace | None, ref: SessionRef, ours: bool) -> bool:
    if trace is None or trace.format < FORMAT:
        return True
    return trace.size != ref.size or (ours and not trace.ours)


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


def _steps(session: Session, moments: Sequence[Moment]) -> Iterator[Step]:
    corrected = _corrected_calls(session, moments)
    for index, run in runs_in(session.events, session.ref.cwd):
        event, shape = session.events[index], disguise_shape(run.shape)
        yield Step(
            time=event.time or float(event.line),
            seconds=event.seconds,
            after_edit=run.after_edit,
            setback=event.outcome not in ("ok", "unknown") or index in corrected,
            blocked=event.outcome == "hook",
            program=shape.program,
            prefix=list(shape.prefix),
            flags=list(shape.flags),
            plain=list(shape.plain),
            line=event.line,
            chained=run.chained,
            passed=run.passed,
            elsewhere=run.elsewhere,
        )


def _corrected_calls(session: Session, moments: Sequence[Moment]) -> set[int]:
    """The last shell call before each correction."""
    calls = [index for index, event in enumerate(session.events) if event.action == "shell"]
    places = (bisect_left(calls, moment.event) for moment in moments if moment.kind == "correction")
    return {calls[place - 1] for place in places if place}


def _read(path: Path) -> Trace | None:
    """A torn trace is made again from its log."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=Trace)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def _path(ws: Workspace, ref: SessionRef) -> Path:
    name = hashlib.sha256(key(ref).encode("utf-8", "replace")).hexdigest()[:24]
    return TRACES.path(ws.repo, f"{name}.json")


def commits_made(session: Session) -> Iterator[Made]:
    edited: set[str] = set()  # since the last commit
    files: list[str] = []
    for event, following in zip(session.events, (*session.events[1:], None), strict=False):
        if event.action == "edit" and event.path:
            edited.add(event.path)
        if event.action != "shell" or "git" not in event.command:
            continue
        run = commands(event.command)
        if any(map(_commits, run)):
            paths = {*edited, *NEW_FILE_LINE.findall(event.text)}
            files = sorted(map(name_checksum, paths)) or files
            start = event.time or session.ref.modified
            end = max(start + event.seconds, _bound(following))
            blank = Made(evidence(session, event), start, end, session.branch, files, any(map(_moves, run)))
            yield from _printed(blank, event) or _quiet(blank, event, run)
            edited = set()


def _commits(command: Command) -> bool:
    return command.program == "git" and any(word in COMMITTING for word in shape_of(command).plain[:1])


def _moves(command: Command) -> bool:
    return command.program in ("cd", "pushd") or command.words[:2] == ("git", "-C")


def _bound(following: Event | None) -> float:
    """A call's seconds leave out the wait for approval, so the agent's next event bounds it too."""
    if following is None or following.kind == "human":
        return 0
    return following.time or 0


def _printed(blank: Made, event: Event) -> list[Made]:
    return [
        blank._replace(sha=sha, subject=checksum(subject.strip()), branch=branch)
        for branch, sha, subject in COMMIT_LINE.findall(event.text)
    ]


def _quiet(blank: Made, event: Event, run: Sequence[Command]) -> Iterator[Made]:
    for command, following in zip(run, (*run[1:], None), strict=False):
        if not _commits(command):
            continue
        subject = "\n".join(message_parts(command, following)).strip().partition("\n")[0].strip()
        if "$" in subject:
            subject = ""  # the shell filled something in
        # In `git commit && git push` the error may be the push's; the subject will tell.
        if event.outcome in ("ok", "unknown") or (event.outcome == "error" and subject):
            yield blank._replace(subject=checksum(subject))
