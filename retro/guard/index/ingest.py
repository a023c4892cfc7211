"""Read into the index whatever the logs gained since it last looked."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from retro.core.errors import Exit, RetroError
from retro.core.records.session import Session, SessionRef
from retro.core.redact.words import Words
from retro.guard.document import decode
from retro.guard.index.database import transaction
from retro.guard.index.origins import Passage, passages
from retro.guard.index.table import WINDOW, Origin, Piece, WindowTable, marked_as_ignored
from retro.sessions import catalog
from retro.sessions.locations import DATABASE_SUFFIXES

BYTES_A_READ = 8 << 20
WINDOWS_A_SAVE = 3_000_000
PIECE_CHARACTERS = 200_000
PIECE_OVERLAP = 2_000
# The agent's work is bulky and only ever excuses, so one window in four is kept. That finds any run of
# 11 words. A copy in a memory file can be shorter, so all windows of what it writes there are kept.
NEUTRAL_STEP = 4
SEAL_BYTES = 512
MAX_RAW_BYTES = 16 << 20


class Bookmark(NamedTuple):
    size: int = -1
    offset: int = 0
    seal: bytes = b""  # of the bytes at the start and before `offset`, which differ in a rewritten log
    own: bool = False


def add_session(table: WindowTable, session: Session) -> None:
    if not session.own:
        table.add(_in_pieces(passages(session, session.ref.modified)))


def _in_pieces(texts: Iterable[Passage]) -> Iterator[Piece]:
    """Words, from no more text at once than keeps memory small. Pieces overlap, so no window is lost."""
    for text, origin, time, from_ignored_file, to_memory in texts:
        step = NEUTRAL_STEP if origin == Origin.NEUTRAL and not to_memory else 1
        for start in range(0, len(text) - WINDOW + 1, PIECE_CHARACTERS):
            words = Words(text[start : start + PIECE_CHARACTERS + PIECE_OVERLAP]).words
            yield Piece(words, origin, time, step)
            if from_ignored_file:
                yield Piece(marked_as_ignored(words), origin, time, step)


class Ingest:
    """Windows and bookmarks are saved together, and adding twice is harmless: a run may die or be doubled."""

    def __init__(self, db: sqlite3.Connection, table: WindowTable, name: Callable[[str], bytes]) -> None:
        self._db, self._table, self._name = db, table, name
        self._bookmarks: dict[bytes, Bookmark] = {}
        self._versions: dict[bytes, str] = {}

    def read_file(self, agent: str, path: Path, version: str) -> None:
        problems: list[str] = []
        try:
            for header in catalog.headers([(agent, path)], problems):
                self._read_session(header.ref, problems)
            if problems:
                self._read_raw(path, problems[0])
        except FileNotFoundError:
            return  # the agent deleted it meanwhile
        except OSError as error:
            raise _unreadable(f"{path}: {error.strerror}") from None
        self._versions[self._name(str(path))] = version

    def _read_raw(self, path: Path, problem: str) -> None:
        """A log that is cut off or damaged is private all through, until it can be read again."""
        status = path.stat()
        if path.suffix in (*DATABASE_SUFFIXES, ".zst") or status.st_size > MAX_RAW_BYTES:
            raise _unreadable(problem)
        self._table.add(_in_pieces([Passage(decode(path.read_bytes()), Origin.PERSON, status.st_mtime + 1)]))

    def _read_session(self, ref: SessionRef, problems: list[str]) -> None:
        name = self._name(f"{ref.path}#{ref.id}")
        row = self._db.execute(
            "SELECT size, offset, seal, own FROM sessions WHERE id = ?", (name,)
        ).fetchone()
        mark = Bookmark(*row) if row else Bookmark()
        if mark.offset and mark.seal != _seal(ref.path, mark.offset):
            mark = Bookmark()
        if ref.path.suffix in DATABASE_SUFFIXES and mark.size == ref.size:
            return  # it was another session in the database that grew
        while not mark.own:
            session, offset = catalog.read_from(ref, mark.offset, BYTES_A_READ)
            add_session(self._table, session)
            if not (moved := offset > mark.offset) and session.unread.unreadable:
                problems += session.unread.unreadable
                return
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


def _unreadable(problem: str) -> RetroError:
    hint = "Mend the file or its permissions, or move it out of the agent's folder."
    return RetroError(f"The guard cannot read {problem}", hint, Exit.UNCHECKED)


def _seal(path: Path, offset: int) -> bytes:
    size = min(offset, SEAL_BYTES)
    with open(path, "rb") as log:
        head = log.read(size)
        log.seek(offset - size)
        return blake2b(head + log.read(size), digest_size=8).digest()
