"""The index's file and key, private to the person. SQLite's transactions are its only lock."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import blake2b
from pathlib import Path

from retro.core.errors import Exit, RetroError
from retro.core.store import LOCK_WAIT_SECONDS, write_whole
from retro.guard.table import WindowTable

FORMAT = 1
KEY_BYTES = 32
INDEX_FILE, KEY_FILE = "guard-index.sqlite", "guard.key"
DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")
TABLES = (
    "CREATE TABLE key (digest BLOB NOT NULL)",
    "CREATE TABLE files (id BLOB PRIMARY KEY, version TEXT NOT NULL) WITHOUT ROWID",
    "CREATE TABLE sessions (id BLOB PRIMARY KEY, size, offset, seal, own) WITHOUT ROWID",
)


class DamagedIndex(Exception):
    pass


def connect(folder: Path) -> tuple[sqlite3.Connection, bytes]:
    """The index and its key, made if need be."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (path := folder / INDEX_FILE).exists():
        path.touch(0o600)
    db = sqlite3.connect(path, timeout=LOCK_WAIT_SECONDS, isolation_level=None)
    try:
        if not _format(db):
            _create(db, folder)
        return db, _verified_key(db, folder)
    except BaseException:
        db.close()
        raise


def _format(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _create(db: sqlite3.Connection, folder: Path) -> None:
    with transaction(db):
        if _format(db):
            return  # another run got there first
        key = os.urandom(KEY_BYTES)
        write_whole(folder / KEY_FILE, key)
        WindowTable.create(db)
        for statement in (*TABLES, f"PRAGMA user_version = {FORMAT}"):
            db.execute(statement)
        db.execute("INSERT INTO key VALUES (?)", (blake2b(key).digest(),))


def _verified_key(db: sqlite3.Connection, folder: Path) -> bytes:
    if _format(db) > FORMAT:
        raise RetroError("The guard's index was written by a newer retro", "Upgrade retro.", Exit.UNCHECKED)
    key = (folder / KEY_FILE).read_bytes() if (folder / KEY_FILE).exists() else b""
    # With another key every look-up would miss, and every leak pass.
    if db.execute("SELECT digest FROM key").fetchall() != [(blake2b(key).digest(),)]:
        raise DamagedIndex
    return key


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


@contextmanager
def failing_closed(folder: Path) -> Iterator[None]:
    """Turn trouble with the index into "could not check". A damaged one makes way for a new one."""
    try:
        yield
    except (sqlite3.Error, DamagedIndex) as error:
        if isinstance(error, DamagedIndex) or getattr(error, "sqlite_errorname", "") in DAMAGE:
            for name in (f"{INDEX_FILE}-journal", INDEX_FILE):
                (folder / name).unlink(missing_ok=True)
            raise RetroError(
                "The guard's index was damaged, so nothing was checked",
                "Try again: it is rebuilt from the logs that still exist.",
                Exit.UNCHECKED,
            ) from None
        hint = f"Check the free space and the permissions of {folder}, then try again."
        raise RetroError(f"The guard cannot use its index: {error}", hint, Exit.UNCHECKED) from None
