"""Read into the index whatever the logs gained since it last looked."""

import sqlite3
from collections.abc import Callable
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from retro.errors import Exit, RetroError
from retro.guard.database import transaction
from retro.guard.origins import passages
from retro.guard.table import WindowTable
from retro.model.session import Session, SessionRef
from retro.redact.words import Words
from retro.sources import catalog

BYTES_A_READ = 8 << 20
WINDOWS_A_SAVE = 3_000_000
SEAL_BYTES = 512


class Bookmark(NamedTuple):
    size: int = -1
    offset: int = 0
    seal: bytes = b""  # of the bytes at the start and before `offset`, which differ in a rewritten log
    own: bool = False


def add_session(table: WindowTable, session: Session) -> None:
    if session.unread.unreadable:
        hint = "Mend its permissions, or move it out of the agent's folder."
        raise RetroError(f"The guard cannot read {session.unread.unreadable[0]}", hint, Exit.UNCHECKED)
    if not session.own:
        for text, origin, time in passages(session, session.ref.modified):
            table.add(Words(text).words, origin, time)


class Ingest:
    """Windows and bookmarks are saved together, and adding twice is harmless: a run may die or be doubled."""

    def __init__(self, db: sqlite3.Connection, table: WindowTable, name: Callable[[str], bytes]) -> None:
        self._db, self._table, self._name = db, table, name
        self._bookmarks: dict[bytes, Bookmark] = {}
        self._versions: dict[bytes, str] = {}

    def read_file(self, path: Path, version: str) -> None:
        try:
            for ref in catalog.identify(path):
                self._read_session(ref)
        except (OSError, RetroError):
            if path.exists():  # otherwise the agent deleted it meanwhile
                raise
        self._versions[self._name(str(path))] = version

    def _read_session(self, ref: SessionRef) -> None:
        name = self._name(f"{ref.path}#{ref.id}")
        row = self._db.execute(
            "SELECT size, offset, seal, own FROM sessions WHERE id = ?", (name,)
        ).fetchone()
        mark = Bookmark(*row) if row else Bookmark()
        if mark.offset and mark.seal != _seal(ref.path, mark.offset):
            mark = Bookmark()
        while not mark.own:
            session, offset = catalog.read_from(ref, mark.offset, BYTES_A_READ)
            add_session(self._table, session)
            moved = offset > mark.offset
            self._bookmarks[name] = mark = Bookmark(ref.size, offset, _seal(ref.path, offset), session.own)
            if self._table.unsaved >= WINDOWS_A_SAVE:
                self.save()
            if not moved or offset >= ref.size:
                break

    def save(self) -> None:
        marks = [(name, *mark) for name, mark in self._bookmarks.items()]
        with transaction(self._db):
            self._table.save()
            self._db.executemany("INSERT OR REPLACE INTO sessions VALUES (?, ?, ?, ?, ?)", marks)
            self._db.executemany("INSERT OR REPLACE INTO files VALUES (?, ?)", self._versions.items())
        self._bookmarks.clear()
        self._versions.clear()


def _seal(path: Path, offset: int) -> bytes:
    size = min(offset, SEAL_BYTES)
    with open(path, "rb") as log:
        head = log.read(size)
        log.seek(offset - size)
        return blake2b(head + log.read(size), digest_size=8).digest()
