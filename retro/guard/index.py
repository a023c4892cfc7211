"""What the person's transcripts hold, as hashes: kept current, and asked about."""

import os
import sqlite3
from collections.abc import Sequence
from hashlib import blake2b
from pathlib import Path

from retro.errors import Exit, RetroError
from retro.guard.database import connect, failing_closed
from retro.guard.table import Sighting, WindowTable
from retro.model.user import Progress, User
from retro.sources import catalog

# A bar is worth its import only for a wait that is felt.
PROGRESS_BYTES = 8 << 20


class Index:
    def __init__(self, user: User) -> None:
        self._user = user
        with failing_closed(user.state):
            self._db, self._key = connect(user.state)
        self._tables = [WindowTable(self._db, self._key)]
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

    def _changed(self) -> list[tuple[Path, int, str]]:
        versions = dict(self._db.execute("SELECT id, version FROM files"))
        self._known.update(versions)
        changed = []
        for path in catalog.log_files(self._user):
            size, version = _version(str(path))
            if size and versions.get(name := self._name(str(path))) != version:
                self._known.add(name)
                changed.append((path, size, version))
        return changed

    def _ingest(self, changed: list[tuple[Path, int, str]], progress: Progress) -> None:
        from retro.guard.ingest import Ingest

        ingest = Ingest(self._db, self._tables[0], self._name)
        done, total = 0, sum(size for _, size, _ in changed)
        for path, size, version in changed:
            ingest.read_file(path, version)
            done += size
            if total >= PROGRESS_BYTES:
                progress("Indexing logs", done, total)
        ingest.save()

    def include(self, transcript: Path) -> None:
        """Know a transcript from outside the agents' folders, for this run only."""
        if (name := self._name(str(transcript.absolute()))) in self._known:
            return
        from retro.guard.ingest import add_session

        if not (refs := catalog.identify(transcript)):
            hint = "Name a log that an agent wrote."
            raise RetroError(f"{transcript} is not a transcript", hint, Exit.UNCHECKED)
        if len(self._tables) == 1:
            WindowTable.create(scratch := sqlite3.connect(":memory:"))
            self._tables.append(WindowTable(scratch, self._key))
        for ref in refs:
            add_session(self._tables[1], catalog.read(ref))
        self._tables[1].save()
        self._known.add(name)

    def look_up(self, words: Sequence[str], starts: Sequence[int]) -> dict[int, Sighting]:
        with failing_closed(self._user.state):
            found, *others = (table.look_up(words, starts) for table in self._tables)
        for other in others:
            found |= {start: min(seen, found.get(start, seen)) for start, seen in other.items()}
        return found


def _version(path: str) -> tuple[int, str]:
    """A log's size, and a text that changes whenever the log does."""
    # A database's latest rows are in its write-ahead log.
    names = [path, f"{path}-wal"] if path.endswith(".db") else [path]
    size, version = 0, ""
    for name in names:
        try:
            status = os.stat(name)
        except FileNotFoundError:
            continue
        size += status.st_size
        version += f"{status.st_size}:{status.st_mtime_ns} "
    return size, version
