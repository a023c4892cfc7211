"""The index's file and key, private to the person. SQLite's transactions are its only lock."""

import errno
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import blake2b
from pathlib import Path

from retro.core.errors import Exit, RetroError
from retro.core.store import GUARD_INDEX, GUARD_KEY, LOCK_WAIT_SECONDS, write_whole
from retro.guard.index.table import WindowTable

FORMAT = 1
# Raised when more of a log is indexed than before. An older index stays valid, and `install` fills it up.
COVERAGE = 2
KEY_BYTES = 32
INDEX_FILE, KEY_FILE = GUARD_INDEX.name, GUARD_KEY.name
DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")
READ_ONLY = ("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_PERM", "SQLITE_IOERR_ACCESS")
TABLES = (
    "CREATE TABLE key (digest BLOB NOT NULL)",
    "CREATE TABLE files (id BLOB PRIMARY KEY, version TEXT NOT NULL) WITHOUT ROWID",
    "CREATE TABLE sessions (id BLOB PRIMARY KEY, size, offset, seal, own) WITHOUT ROWID",
)


class DamagedIndex(Exception):
    pass


def connect(folder: Path) -> tuple[sqlite3.Connection, bytes]:
    """The index and its key, made if need be. Where they cannot be made, they last for this run."""
    path = folder / INDEX_FILE
    try:
        if not path.exists():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(0o600)
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
            raise
        return in_memory(), os.urandom(KEY_BYTES)
    db = sqlite3.connect(path, timeout=LOCK_WAIT_SECONDS, isolation_level=None)
    try:
        if not _format(db):
            _create(db, folder)
        return db, _verified_key(db, folder)
    except BaseException:
        db.close()
        raise


def in_memory() -> sqlite3.Connection:
    db = sqlite3.connect(":memory:", isolation_level=None)
    _create_tables(db)
    return db


def is_writable(db: sqlite3.Connection) -> bool:
    """Found by trying, since a sandbox can refuse a write that the file's mode allows."""
    try:
        db.execute("BEGIN IMMEDIATE")
        db.execute(f"PRAGMA user_version = {FORMAT}")
    except sqlite3.OperationalError as error:
        if not error.sqlite_errorname.startswith(READ_ONLY):
            raise
        return False
    finally:
        db.rollback()
    return True


def forget_outdated_bookmarks(db: sqlite3.Connection) -> None:
    """Have the logs read again, where an earlier version took less from them."""
    if db.execute("PRAGMA application_id").fetchone()[0] < COVERAGE and is_writable(db):
        with transaction(db):
            db.execute("DELETE FROM sessions")
            db.execute("UPDATE files SET version = ''")
            db.execute(f"PRAGMA application_id = {COVERAGE}")


def _create_tables(db: sqlite3.Connection) -> None:
    WindowTable.create(db)
    for statement in (*TABLES, f"PRAGMA user_version = {FORMAT}", f"PRAGMA application_id = {COVERAGE}"):
        db.execute(statement)


def _format(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _create(db: sqlite3.Connection, folder: Path) -> None:
    with transaction(db):
        if _format(db):
            return  # another run got there first
        key = os.urandom(KEY_BYTES)
        write_whole(folder / KEY_FILE, key)
        _create_tables(db)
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
