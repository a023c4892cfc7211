"""What a reader is: a module that knows one agent's format."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple, Protocol

from retro.core.records.session import SessionRef
from retro.sessions.log import Log
from retro.sessions.recorder import Recorder

UNKNOWN_PARENT = "unknown"  # of a subagent whose log does not say who started it


class Header(NamedTuple):
    """A session, and what its first records say about the repository that it ran in."""

    ref: SessionRef
    branch: str = ""
    remote: str = ""
    commit: str = ""
    folder_key: str = ""  # where no working directory is recorded: its SHA-256, or its slug


class Reader(Protocol):
    def recognises(self, path: Path, kind: str, keys: Collection[str]) -> bool:
        """Whether a record with that `type` and those keys is this agent's.

        A database has the kind "sqlite", and its tables as keys.
        """

    def describe(self, log: Log) -> list[Header]:
        """The sessions in a file, from as little of it as will do."""

    def read(self, log: Log, out: Recorder) -> None:
        """Tell `out` what happened in session `out.ref`."""


def file_ref(
    log: Log, agent: str, session: str, cwd: str | None, parent: str | None = "", time_key: str = "timestamp"
) -> SessionRef:
    """The reference to a session that has a file to itself. `time_key` names a record's time."""
    # Copying a log or renaming its session touches the file, though nobody was at work.
    active = min(log.written, log.last_time(time_key) or log.written)
    return SessionRef(session, agent, log.path, cwd or "", active, log.size, parent or "")
