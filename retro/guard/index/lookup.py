"""What the person's transcripts hold, as hashes: kept current, and asked about."""

import os
from collections.abc import Callable, Sequence
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from retro.core.errors import Exit, RetroError
from retro.core.records.user import Progress
from retro.core.workspace import Workspace
from retro.guard.index.database import (
    connect,
    failing_closed,
    forget_outdated_bookmarks,
    in_memory,
    is_writable,
)
from retro.guard.index.table import Sighting, WindowTable
from retro.sessions import locations

if TYPE_CHECKING:
    from retro.core.records.session import Session, SessionRef

# A bar is worth its import only for a wait that is felt.
PROGRESS_BYTES = 8 << 20


class Changed(NamedTuple):
    agent: str
    path: Path
    size: int
    version: str


class Index:
    def __init__(self, ws: Workspace) -> None:
        self._ws = ws
        self._user = user = ws.user
        with failing_closed(user.state):
            self._db, self._key = connect(user.state)
        self._tables = [WindowTable(self._db, self._key)]
        self._included: WindowTable | None = None
        self._known: set[bytes] = set()

    @property
    def logs(self) -> int:
        """How many logs it knows, deleted ones included."""
        return len(self._known)

    def _name(self, path: str) -> bytes:
        return blake2b(os.fsencode(path), key=self._key, digest_size=12).digest()

    def catch_up(self, progress: Progress) -> None:
        with failing_closed(self._user.state):
            if changed := self._changed():
                self._ingest(changed, progress)

    def fill_up(self, progress: Progress) -> None:
        """Catch up, and add what an earlier version left out of the logs that still exist."""
        with failing_closed(self._user.state):
            forget_outdated_bookmarks(self._db)
        self.catch_up(progress)

    def _changed(self) -> list[Changed]:
        versions = dict(self._db.execute("SELECT id, version FROM files"))
        self._known.update(versions)
        changed, closed = list[Changed](), list[str]()
        for agent, path in (*locations.log_names(self._user, (), closed), *self._copied_logs()):
            size, version = _version(path)
            if size and versions.get(name := self._name(path)) != version:
                self._known.add(name)
                changed.append(Changed(agent, Path(path), size, version))
        if closed:
            hint = "Mend its permissions, or move it away, then try again."
            raise RetroError(f"The guard cannot list the logs in {closed[0]}", hint, Exit.UNCHECKED)
        return changed

    def _copied_logs(self) -> list[tuple[str, str]]:
        """Those of the person's other machines, which the config names."""
        if not self._ws.config.logs:
            return []
        from retro.sessions.copies import copied_folders, logs_in

        folders = copied_folders(self._ws, (), [])
        return [log for folder in folders for log in logs_in(self._ws, folder, (), [])]

    def _ingest(self, changed: list[Changed], progress: Progress) -> None:
        from retro.guard.index.ingest import Ingest

        if not is_writable(self._db):
            self._go_on_in_memory()
        ingest = Ingest(self._db, self._tables[0], self._name)
        done, total = 0, sum(log.size for log in changed)
        for log in changed:
            ingest.read_file(log.agent, log.path, log.version)
            done += log.size
            if total >= PROGRESS_BYTES:
                progress("Indexing logs", done, total)
        ingest.save()

    def _go_on_in_memory(self) -> None:
        """Keep what the logs gained for this run only, as in an agent's sandbox."""
        stored, self._db = self._db, in_memory()
        self._db.executemany("INSERT INTO files VALUES (?, ?)", stored.execute("SELECT * FROM files"))
        bookmarks = stored.execute("SELECT * FROM sessions")
        self._db.executemany("INSERT INTO sessions VALUES (?, ?, ?, ?, ?)", bookmarks)
        self._tables.insert(0, WindowTable(self._db, self._key))

    def include(self, transcript: Path) -> None:
        """Know a transcript from outside the agents' folders, for this run only."""
        from retro.sessions import catalog

        self.include_sessions(str(transcript.absolute()), lambda: catalog.identify(transcript))

    def include_sessions(self, path: str, find: Callable[[], Sequence["SessionRef"]]) -> None:
        """The same for any log. `find` is called only if the log at `path` is not known yet."""
        if (name := self._name(path)) in self._known:
            return
        from retro.sessions import catalog

        for session in map(catalog.read, find()):
            if session.unread.unreadable and not session.events:
                hint = "Name a whole log, as the agent wrote it."
                raise RetroError(f"Cannot read {session.unread.unreadable[0]}", hint, Exit.UNCHECKED)
            self.include_session(session)
        self._known.add(name)

    def include_session(self, session: "Session") -> None:
        from retro.guard.index.ingest import add_session

        if self._included is None:
            self._included = WindowTable(in_memory(), self._key)
            self._tables.append(self._included)
        add_session(self._included, session)
        self._known.add(self._name(str(session.ref.path)))
        self._included.save()

    def look_up(self, words: Sequence[str], starts: Sequence[int]) -> dict[int, Sighting]:
        with failing_closed(self._user.state):
            found, *others = (table.look_up(words, starts) for table in self._tables)
        for other in others:
            found |= {start: min(seen, found.get(start, seen)) for start, seen in other.items()}
        return found


def _version(path: str) -> tuple[int, str]:
    """A log's size, and a text that changes whenever the log does."""
    # A database's latest rows are in its write-ahead log.
    names = [path, f"{path}-wal"] if path.endswith(locations.DATABASE_SUFFIXES) else [path]
    size, version = 0, ""
    for name in names:
        try:
            status = os.stat(name)
        except FileNotFoundError:
            continue
        size += status.st_size
        version += f"{status.st_size}:{status.st_mtime_ns} "
    return size, version
