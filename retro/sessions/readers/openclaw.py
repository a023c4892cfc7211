"""OpenClaw: pi's entries, in a database or in files, with a gateway's notes around the person's words."""

import re
import sqlite3
from collections.abc import Collection, Iterator
from io import BytesIO
from itertools import dropwhile
from pathlib import Path

from retro.core.records.session import SessionRef
from retro.sessions import own_words, storage
from retro.sessions.fields import seconds, text_of
from retro.sessions.log import MAX_LINE_BYTES, Log, UnreadableError, unpacking
from retro.sessions.reader import Header
from retro.sessions.readers import pi
from retro.sessions.recorder import Recorder

TABLE = "transcript_events"
SENT_AT = re.compile(r"\[[A-Z][a-z]{2} \d{4}-\d\d-\d\d \d\d:\d\d[^\]\n]*\] *")
CONTEXT_HEADINGS = ("⟦openclaw:ctx⟧", "(untrusted metadata):")
MACHINE_STARTS = (
    *("Read HEARTBEAT.md", "[OpenClaw ", "[cron:", "[System Message]", "A new session was started via /"),
    "Pre-compaction memory flush",
)
# Lines that the gateway puts before a person's words: how to reply, and what happened since the last turn.
HINT_STARTS = ("Delivery: ", "System: [", "System (untrusted): [")


def recognises(path: Path, kind: str, keys: Collection[str]) -> bool:
    return TABLE in keys if kind == "sqlite" else kind in ("session", "message") and pi.is_openclaw(path)


def describe(log: Log) -> list[Header]:
    path = log.path
    if not storage.is_database(log):
        return pi.describe(log, "openclaw")
    headers = []
    with storage.open_database(path) as connection:
        query = f"SELECT session_id, count(*), max(created_at) FROM {TABLE} GROUP BY session_id"
        for session, rows, last in connection.execute(query) if TABLE in storage.tables(connection) else ():
            _, start = next(_entries(Log(path), connection, session), (0, pi.Entry()))
            active = seconds(last) or path.stat().st_mtime
            headers.append(Header(SessionRef(str(session), "openclaw", path, start.cwd or "", active, rows)))
    return headers


def read(log: Log, out: Recorder) -> None:
    if not storage.is_database(log):
        pi.read_entries(log, out, log.records(pi.Entry, pi.SKIPPED), _typed)
        return
    with storage.open_database(log.path) as connection:
        pi.read_entries(log, out, _entries(log, connection, out.ref.id), _typed)


def _entries(log: Log, connection: sqlite3.Connection, session: str) -> Iterator[tuple[int, pi.Entry]]:
    """A session's entries; a row's place among them is its line."""
    packed = "event_zstd" if "event_zstd" in storage.columns(connection, TABLE) else "NULL"
    wanted = f"CAST(event_json AS BLOB), CAST({packed} AS BLOB)"
    query = f"SELECT {wanted} FROM {TABLE} WHERE session_id = ? ORDER BY seq"
    for log.last_line, (plain, blob) in enumerate(connection.execute(query, (session,)), 1):
        if entry := log.decode(plain or _unpacked(blob or b""), pi.Entry, pi.SKIPPED):
            yield log.last_line, entry


def _unpacked(blob: bytes) -> bytes:
    try:
        with unpacking(BytesIO(blob)) as file:
            return file.read(MAX_LINE_BYTES)
    except UnreadableError:
        return blob  # which is then counted as unparseable


def _typed(message: pi.Message) -> str:
    if message.provenance and message.provenance.kind not in (None, "external_user"):
        return ""
    text = own_words.without_tags(text_of(message.content), "active_memory_plugin")
    lines = _without_context(_undated(text).split("\n"))
    said = dropwhile(lambda line: not line.strip() or line.startswith(HINT_STARTS), lines)
    text = _undated("\n".join(said).strip())
    return "" if text.startswith(MACHINE_STARTS) else text


def _undated(text: str) -> str:
    return text[stamp.end() :] if (stamp := SENT_AT.match(text)) else text


def _without_context(lines: list[str]) -> Iterator[str]:
    """Leave out each marked heading, with the JSON fence or the paragraph under it."""
    remaining = iter(lines)
    for line in remaining:
        if not line.rstrip().endswith(CONTEXT_HEADINGS):
            yield line
        elif first := next(remaining, "").strip():
            end = "```" if first.startswith("```") else ""
            next((inner for inner in remaining if inner.strip() == end), None)
