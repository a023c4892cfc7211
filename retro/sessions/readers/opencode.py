"""OpenCode: messages made of parts, in a database (1.2 and 2.x), in files (before 1.2) or exported."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from retro.core.records.session import Outcome, SessionRef
from retro.sessions import own_words, storage
from retro.sessions.fields import CamelRecord, Count, Record, Text, arguments_of, seconds, sum_counts, text_of
from retro.sessions.log import LineFinder, Log, UnreadableError
from retro.sessions.reader import Header
from retro.sessions.recorder import Recorder

FEEDBACK = " with the following feedback: "
REJECTED = "permission.rejected"  # in 2.x; its message is what the person typed, or else a rule's
BY_RULE = "Permission denied"
FAILURES: tuple[tuple[str, Outcome], ...] = (
    ("The user rejected permission", "user-rejected"),
    ("The user dismissed this question", "user-rejected"),
    ("The user has specified a rule", "rule"),
    ("The user declined this tool call", "user-rejected"),
    ("Tool execution aborted", "interrupted"),
    ("Tool execution interrupted", "interrupted"),
)
OTHER_PARTS = frozenset(
    ["reasoning", "step-start", "step-finish", "snapshot", "patch", "file", "agent", "retry", "subtask"]
)
MESSAGE_TABLES = {"session_v2": "session_message", "session": "part"}  # newest first

T = TypeVar("T")


class Times(Record):
    created: float | None = None
    updated: float | None = None
    start: float | None = None
    end: float | None = None
    completed: float | None = None


class Failure(Record):
    name: str | None = None
    type: str | None = None
    message: str | None = None


class Metadata(Record):
    exit: Any = None
    loaded: list[str] | None = None
    answers: Any = None


class State(Record):
    status: str | None = None
    input: Any = None
    output: str | None = None
    content: str | list[Text] | None = None
    error: str | Failure | None = None
    metadata: Metadata | None = None
    time: Times | None = None


class Part(Text):
    type: str = ""
    id: str | None = None
    synthetic: bool | None = None
    ignored: bool | None = None
    tool: str | None = None
    name: str | None = None
    state: State | None = None
    time: Times | None = None


class Tokens(Record):
    input: Count = None
    output: Count = None


class Info(CamelRecord):
    """What is known of a session, or of a message."""

    id: str | None = None
    role: str | None = None
    time: Times | None = None
    error: Failure | None = None
    tokens: Tokens | None = None
    summary: Any = None
    title: str | None = None
    directory: str | None = None
    parent: str | None = msgspec.field(default=None, name="parentID")
    text: str | None = None  # this and `content` stand for the parts in 2.x
    content: list[Part] | None = None


class Exported(Info):
    info: Info | None = None
    messages: list[msgspec.Raw] | None = None
    parts: list[Part] | None = None


Messages = Iterator[tuple[int, Info, list[Part]]]


def recognises(path: Path, kind: str, keys: Collection[str]) -> bool:
    if kind == "sqlite":
        return "session_v2" in keys or ("session" in keys and "part" in keys)
    return ("info" in keys and "messages" in keys) or ("projectID" in keys and "directory" in keys)


def describe(log: Log) -> list[Header]:
    path = log.path
    if storage.is_database(log):
        with storage.open_database(path) as connection:
            return [Header(ref) for ref in _stored_sessions(path, connection).values()]
    document, data = log.document(Exported)
    info, written = document.info or document, log.written
    updated = seconds(info.time and info.time.updated) or written
    size = len(data) if document.info else sum(file.stat().st_size for file in _message_files(path))
    name, cwd, active = info.id or path.stem, info.directory or "", min(written, updated)
    return [Header(SessionRef(name, "opencode", path, cwd, active, size, info.parent or ""))]


def read(log: Log, out: Recorder) -> None:
    messages = _in_database(log, out) if storage.is_database(log) else _in_files(log, out)
    for line, info, parts in messages:
        log.last_line = max(log.last_line, line)
        out.at(line, info.id, seconds(info.time and info.time.created))
        if info.role == "user":
            _prompt(out, parts)
        elif info.role == "assistant" and info.summary is not True:
            _reply(log, out, line, info, parts)


def _stored_sessions(path: Path, connection: sqlite3.Connection) -> dict[str, SessionRef]:
    found: dict[str, SessionRef] = {}
    for table in filter(storage.tables(connection).__contains__, MESSAGE_TABLES):
        rows = dict(
            connection.execute(f"SELECT session_id, count(*) FROM {MESSAGE_TABLES[table]} GROUP BY 1")
        )
        time = "time_updated" if "time_updated" in storage.columns(connection, table) else "time_created"
        for name, parent, cwd, last in connection.execute(
            f"SELECT id, parent_id, directory, {time} FROM {table}"
        ):
            place = str(cwd or ""), seconds(last) or 0.0, rows.get(name, 0), str(parent or "")
            found.setdefault(str(name), SessionRef(str(name), "opencode", path, *place))
    return found


def _in_database(log: Log, out: Recorder) -> Messages:
    """A message's place in its session is its line."""
    with storage.open_database(log.path) as connection:
        for table in filter(storage.tables(connection).__contains__, MESSAGE_TABLES):
            if row := connection.execute(f"SELECT title FROM {table} WHERE id = ?", (out.ref.id,)).fetchone():
                out.titles = [str(row[0] or "")]
                read_rows = _rows_of_v2 if table == "session_v2" else _rows_of_v1
                yield from read_rows(log, connection, out.ref.id)
                return


def _rows_of_v1(log: Log, connection: sqlite3.Connection, session: str) -> Messages:
    parts = defaultdict(list)
    query = "SELECT message_id, CAST(data AS BLOB) FROM part WHERE session_id = ? ORDER BY id"
    for message, data in connection.execute(query, (session,)):
        if part := log.decode(data or b"", Part, OTHER_PARTS):
            parts[message].append(part)
    query = "SELECT id, CAST(data AS BLOB) FROM message WHERE session_id = ? ORDER BY time_created, id"
    for line, (message, data) in enumerate(connection.execute(query, (session,)), 1):
        if info := log.decode(data or b"", Info):
            info.id = str(message)
            yield line, info, parts[message]


def _rows_of_v2(log: Log, connection: sqlite3.Connection, session: str) -> Messages:
    name = "id" if "id" in storage.columns(connection, "session_message") else "seq"
    query = f"SELECT {name}, type, CAST(data AS BLOB) FROM session_message WHERE session_id = ? ORDER BY seq"
    for line, (message, role, data) in enumerate(connection.execute(query, (session,)), 1):
        if role in ("user", "assistant") and (info := log.decode(data or b"", Info)):
            info.id, info.role = str(message), role
            yield line, info, info.content or [Part(info.text, "text")]


def _in_files(log: Log, out: Recorder) -> Messages:
    document, data = log.document(Exported)
    out.titles = [(document.info or document).title or ""]
    if document.info is None:
        yield from _scattered(log)
    finder = LineFinder(data)
    for raw in document.messages or ():
        if (message := log.decode(bytes(raw), Exported)) and message.info:
            yield finder.line_of(message.info.id), message.info, message.parts or []


def _message_files(session: Path) -> list[Path]:
    return sorted((session.parent.parent.parent / "message" / session.stem).glob("*.json"))


def _scattered(log: Log) -> Messages:
    """Before 1.2 each part was a file: `storage/part/<message>/*.json`."""
    storage, log.last_line = log.path.parent.parent.parent, 0
    for line, file in enumerate(_message_files(log.path), 1):
        if info := _side_file(log, file, Info):
            parts = [
                _side_file(log, part, Part) for part in sorted((storage / "part" / file.stem).glob("*.json"))
            ]
            yield line, info, list(filter(None, parts))


def _side_file(log: Log, path: Path, shape: type[T]) -> T | None:
    try:
        return Log(path).document(shape)[0] if path.is_file() else None
    except (OSError, UnreadableError):
        log.unparseable += 1
        return None


def _prompt(out: Recorder, parts: list[Part]) -> None:
    if any(part.type == "compaction" for part in parts):
        out.add("compaction")
    text = text_of([part for part in parts if part.type == "text" and not (part.synthetic or part.ignored)])
    # `opencode run` stores its prompt in quotes, and refuses by itself whatever needs approval.
    bare = text.rstrip()
    if bare.startswith('"') and bare.endswith('"') and '"' not in bare[1:-1].replace('\\"', ""):
        out.mode, text = "headless", bare[1:-1].replace('\\"', '"')
    else:
        out.mode = "interactive"
    out.human(text)


def _reply(log: Log, out: Recorder, line: int, info: Info, parts: list[Part]) -> None:
    for part in parts:
        if part.type == "text":
            out.assistant(part.text)
        elif part.type == "tool":
            _call(out, line, info, part)
        elif part.type not in OTHER_PARTS:
            log.unknown(part.type)
    if info.tokens:
        out.charge(sum_counts(info.tokens.input, info.tokens.output))
    if info.error and (info.error.name == "MessageAbortedError" or info.error.type == "aborted"):
        out.add("interruption")


def _call(out: Recorder, line: int, info: Info, part: Part) -> None:
    state = part.state or State()
    times, metadata = state.time or part.time or info.time or Times(), state.metadata or Metadata()
    out.at(line, info.id, seconds(times.start or times.created))
    call = out.call(None, part.tool or part.name, arguments_of(state.input))
    out.at(line, info.id, seconds(times.end or times.completed))
    if state.status == "completed":
        out.result(call, state.output or text_of(state.content), "error" if metadata.exit else "ok")
        if call.action == "ask":
            out.human(own_words.own_answers(_answers(metadata.answers), call.input), "typed-answer")
    elif state.status == "error":
        text = (state.error.message if isinstance(state.error, Failure) else state.error) or ""
        outcome: Outcome = next((outcome for start, outcome in FAILURES if start in text[:60]), "error")
        feedback = text.partition(FEEDBACK)[2] if outcome == "user-rejected" else ""
        if outcome == "error" and isinstance(state.error, Failure) and state.error.type == REJECTED:
            outcome, feedback = ("rule", "") if text.startswith(BY_RULE) else ("user-rejected", text)
        nobody_asked = outcome == "user-rejected" and out.mode == "headless" and not feedback
        out.result(call, text, "rule" if nobody_asked else outcome)
        out.human(feedback, "rejection")
    for path in metadata.loaded or ():
        out.loaded(path, "")


def _answers(given: Any) -> list[tuple[int, str]]:
    try:
        return list(enumerate(map(", ".join, msgspec.convert(given, list[list[str]]))))
    except msgspec.ValidationError:
        return []
