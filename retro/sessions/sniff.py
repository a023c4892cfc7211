"""A first look at a file that was named outright, to tell whose log it is."""

from collections.abc import Collection, Iterator
from pathlib import Path

from msgspec import Raw

from retro.sessions.log import Log, UnreadableError

SQLITE_MARK = b"SQLite format 3\0"


def is_database(path: Path) -> bool:
    with open(path, "rb") as file:
        return file.read(len(SQLITE_MARK)) == SQLITE_MARK


def is_document(path: Path) -> bool:
    """Whether a file is one JSON object spread over lines, and not an object to a line."""
    with open(path, "rb") as file:
        return file.readline(16).decode("utf-8-sig", "replace").strip() == "{" and path.suffix != ".jsonl"


def shapes(path: Path) -> Iterator[tuple[str, Collection[str]]]:
    """The `type` and the keys of the file's first records."""
    log = Log(path)
    if is_database(path):
        from retro.sessions import database

        with database.opened(path) as connection:
            tables = database.tables(connection)
        yield "sqlite", tables
    elif is_document(path):
        yield "", log.document(dict[str, Raw])[0].keys()
    else:
        for record in log.head(dict[str, Raw]):
            yield bytes(record.get("type", b"")).strip(b'"').decode("utf-8", "replace"), record.keys()
    if log.problems:
        raise UnreadableError(log.problems[0])
