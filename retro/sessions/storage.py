"""How a log is stored: as JSON lines, as one JSON document, or in SQLite that its agent may be writing."""

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from msgspec import Raw

from retro.sessions.log import Log, UnreadableError

SQLITE_MARK = b"SQLite format 3\0"

BUSY_SECONDS = 2


def is_database(log: Log) -> bool:
    with log.open_raw() as file:
        return log.on_disk and file.read(len(SQLITE_MARK)) == SQLITE_MARK


def is_document(log: Log) -> bool:
    """Whether a file is one JSON object spread over lines, and not an object to a line."""
    if log.on_disk and log.path.suffix == ".jsonl":  # a published log has that name in any format
        return False
    with log.open_raw() as file:
        return file.readline(16).decode("utf-8-sig", "replace").strip() == "{"


def first_records(log: Log) -> Iterator[tuple[str, Collection[str]]]:
    """The `type` and the keys of the file's first records."""
    if is_database(log):
        with open_database(log.path) as connection:
            names = tables(connection)
        yield "sqlite", names
    elif is_document(log):
        yield "", log.document(dict[str, Raw])[0].keys()
    else:
        for record in log.head(dict[str, Raw]):
            yield bytes(record.get("type", b"")).strip(b'"').decode("utf-8", "replace"), record.keys()
    if log.problems:
        raise UnreadableError(log.problems[0])


@contextmanager
def open_database(path: Path) -> Iterator[sqlite3.Connection]:
    """A read-only connection, which sees the rows that are still in the `-wal` file."""
    address = f"{path.absolute().as_uri()}?mode=ro"
    try:
        with closing(sqlite3.connect(address, timeout=BUSY_SECONDS, uri=True)) as connection:
            connection.text_factory = lambda data: data.decode("utf-8", "replace")
            yield connection
    except (sqlite3.Error, UnicodeDecodeError) as error:
        raise UnreadableError(f"SQLite cannot read it ({error})") from None


def tables(connection: sqlite3.Connection) -> set[str]:
    return {name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def columns(connection: sqlite3.Connection, table: str) -> set[str]:
    return {name for (name,) in connection.execute("SELECT name FROM pragma_table_info(?)", (table,))}
