"""A first look at a file that was named outright, to tell whose log it is."""

from collections.abc import Collection, Iterator

from msgspec import Raw

from retro.sessions.log import Log, UnreadableError

SQLITE_MARK = b"SQLite format 3\0"


def is_database(log: Log) -> bool:
    with log.open_raw() as file:
        return log.on_disk and file.read(len(SQLITE_MARK)) == SQLITE_MARK


def is_document(log: Log) -> bool:
    """Whether a file is one JSON object spread over lines, and not an object to a line."""
    if log.on_disk and log.path.suffix == ".jsonl":  # a published log has that name in any format
        return False
    with log.open_raw() as file:
        return file.readline(16).decode("utf-8-sig", "replace").strip() == "{"


def shapes(log: Log) -> Iterator[tuple[str, Collection[str]]]:
    """The `type` and the keys of the file's first records."""
    if is_database(log):
        from retro.sessions import database

        with database.opened(log.path) as connection:
            tables = database.tables(connection)
        yield "sqlite", tables
    elif is_document(log):
        yield "", log.document(dict[str, Raw])[0].keys()
    else:
        for record in log.head(dict[str, Raw]):
            yield bytes(record.get("type", b"")).strip(b'"').decode("utf-8", "replace"), record.keys()
    if log.problems:
        raise UnreadableError(log.problems[0])
