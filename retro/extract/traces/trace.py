"""What is kept of a session."""

import re
import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from retro.core.records.session import Evidence
from retro.core.shell import Command, commands
from retro.memory.checks.check import Shape, covers, shape_of

FORMAT = 2
KEPT_ARGUMENTS = 6


class Step(NamedTuple):
    """One command that the agent ran, or tried to."""

    time: float
    seconds: float
    after_edit: bool  # a file was edited since the step before
    setback: bool  # it failed, was refused, or drew a correction
    blocked: bool  # by a hook, so it never ran
    program: str
    prefix: list[str]
    flags: list[str]
    plain: list[str]
    line: int = 0  # of the log; 0 in a trace of format 1
    chained: bool = False
    passed: bool = True
    elsewhere: bool = False

    @property
    def shape(self) -> Shape:
        return Shape(self.program, self.prefix, self.flags, self.plain)


class Made(NamedTuple):
    """A commit that a call made. A quiet one leaves no id, and is found by its time and subject."""

    evidence: Evidence
    start: float
    end: float
    branch: str
    files: list[str]  # checksums of the names known to be in it, or else in the one before
    moved: bool  # the call changed folder, so this may be another repository's
    sha: str = ""
    subject: str = ""  # a checksum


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
    agent: str = ""
    format: int = 1  # where the log is still there, an older format is made again


def checksum(word: str) -> str:
    return f"{zlib.crc32(word.encode('utf-8', 'replace')):08x}" if word else ""


def name_checksum(path: str) -> str:
    """Of the last part alone, since a log's paths may be those of another checkout."""
    return checksum(re.split(r"[/\\]", path)[-1])


def disguised(command: Command) -> Shape:
    return disguise_shape(shape_of(command))


def disguise_shape(shape: Shape) -> Shape:
    parts = (shape.prefix, sorted(shape.flags), shape.plain[:KEPT_ARGUMENTS])
    return Shape(checksum(shape.program), *([checksum(word) for word in part] for part in parts))


def runs_of(script: str, traces: Sequence[Trace]) -> Iterator[Trace]:
    """For each time that the script's first command was run, the trace that shows it."""
    return _runs(commands(script)[0], traces)


def was_run(command: Command, traces: Sequence[Trace]) -> bool:
    return next(_runs(command, traces), None) is not None


def _runs(command: Command, traces: Sequence[Trace]) -> Iterator[Trace]:
    wanted = disguised(command)
    return (trace for trace in traces for step in trace.steps if covers(wanted, step.shape))
