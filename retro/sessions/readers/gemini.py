"""Gemini CLI: messages that are written again as they progress; once, one JSON object for a session."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from retro.core.records.session import Outcome
from retro.sessions import own_words, storage
from retro.sessions.fields import (
    CamelRecord,
    Count,
    Record,
    Stamp,
    Text,
    arguments_of,
    seconds,
    sum_counts,
    text_of,
)
from retro.sessions.log import LineFinder, Log, UnreadableError
from retro.sessions.reader import UNKNOWN_PARENT, Header, file_ref
from retro.sessions.recorder import Recorder

CONTEXT = "<session_context>"
CONTEXT_FILE = "--- Context from: "
REFERENCED_FILES = "--- Content from referenced files ---"
MACHINE_STARTS = (
    CONTEXT,
    "<state_snapshot>",
    "<hook_context>",
    "System: ",
    "I ran the following shell command",
)
CLIENT_REPLY = "[The previous response was interrupted"
# The line follows the command's own output, which may hold one like it.
EXIT_CODE = re.compile(r"^Exit Code: (-?\d{1,9})\s*$", re.MULTILINE)
FOOTER_CHARS = 300


class Response(Record):
    output: Any = None
    error: Any = None


class FunctionResponse(Record):
    response: Response | None = None


class Part(CamelRecord):
    function_response: FunctionResponse | None = None


class Call(Record):
    id: str | None = None
    name: str | None = None
    args: Any = None
    status: str | None = None
    timestamp: Stamp = None
    result: list[Part] | str | None = None


class Tokens(Record):
    input: Count = None
    output: Count = None
    cached: Count = None


class Message(CamelRecord):
    id: str | None = None
    type: str = ""
    timestamp: Stamp = None
    content: str | list[Text | str] | None = None
    display_content: str | list[Text | str] | None = None
    tool_calls: list[Call] | None = None
    tokens: Tokens | None = None


class Update(CamelRecord):
    summary: str | None = None
    messages: list[msgspec.Raw] | None = None


class Line(Message):
    """A header, a message or an update. Nothing that `$patch` removes is dropped: it erases refusals."""

    rewind_to: str | None = msgspec.field(default=None, name="$rewindTo")
    session_id: str | None = None
    project_hash: str | None = None
    kind: str | None = None
    last_updated: Stamp = None
    summary: str | None = None
    messages: list[msgspec.Raw] | None = None
    update: Update | None = msgspec.field(default=None, name="$set")


def recognises(path: Path, kind: str, keys: Collection[str]) -> bool:
    return "projectHash" in keys or "$set" in keys or kind == "gemini"


def describe(log: Log) -> list[Header]:
    path, whole = log.path, _is_whole(log)
    start = log.document(Line)[0] if whole else next(log.head(Line), Line())
    in_folder = path.parent.name if path.parent.parent.name == "chats" else UNKNOWN_PARENT
    parent = in_folder if start.kind == "subagent" else ""
    cwd = _project_root(path) if log.on_disk else ""
    ref = file_ref(log, "gemini", start.session_id or path.stem, cwd, parent)
    if whole and (updated := seconds(start.last_updated)):
        ref = replace(ref, modified=min(ref.modified, updated))
    return [Header(ref, folder_key=start.project_hash or "")]


def read(log: Log, out: Recorder) -> None:
    log.offset = None  # a message is whole only in its last version
    latest: dict[str | int, tuple[int, Message]] = {}
    rewinds: list[tuple[int, int]] = []
    try:
        for line, message, snapshot in _versions(log, out):
            if isinstance(message, Line) and message.rewind_to:
                if message.rewind_to in latest:
                    rewinds.append((latest[message.rewind_to][0], line))
                continue
            key = message.id or len(latest)
            if not (snapshot and key in latest):
                latest[key] = latest.get(key, (line,))[0], message
    finally:
        for line, message in latest.values():
            out.at(line, message.id, seconds(message.timestamp))
            _message(log, out, line, message)
        for first, end in rewinds:
            out.rewind(first, end)


def _is_whole(log: Log) -> bool:
    return log.path.suffix == ".json" or storage.is_document(log)


def _project_root(path: Path) -> str:
    project = next((up.parent for up in path.parents if up.name == "chats"), path.parent)
    if (marker := project / ".project_root").is_file():
        return marker.read_text("utf-8-sig", "replace").strip()
    if not (listing := project.parent.parent / "projects.json").is_file():
        return ""
    try:
        names = Log(listing).document(dict[str, dict[str, str]])[0].get("projects", {})
    except UnreadableError:
        return ""
    return next((folder for folder, name in names.items() if name == project.name), "")


def _versions(log: Log, out: Recorder) -> Iterator[tuple[int, Message, bool]]:
    """Each version of each message: its line, itself, and whether it comes from a snapshot of all."""
    whole, data = log.document(Line) if _is_whole(log) else (None, b"")
    finder = LineFinder(data)
    for number, line in [(1, whole)] if whole else log.records(Line):
        update = line.update or line
        if update.summary:
            out.titles.insert(0, update.summary)
        for raw in update.messages or ():
            if message := log.decode(bytes(raw), Message):
                yield finder.line_of(message.id) if whole else number, message, True
        if line.id or line.type or line.rewind_to:
            yield number, line, False


def _message(log: Log, out: Recorder, line: int, message: Message) -> None:
    text = text_of(message.display_content or message.content)
    if message.type == "user":
        _context(out, text if text.startswith(CONTEXT) else "")
        if not text.startswith(MACHINE_STARTS) and _says_something(text):
            out.human(own_words.without_tags(text.partition(REFERENCED_FILES)[0], "hook_context"))
    elif message.type == "gemini":
        out.assistant("" if text.startswith(CLIENT_REPLY) else text)
        for call in message.tool_calls or ():
            out.at(line, message.id, seconds(message.timestamp))
            _call(out, line, message, call)
        if tokens := message.tokens:
            out.charge(sum_counts(tokens.input, tokens.output) - sum_counts(tokens.cached))
    elif message.type == "info" and text.startswith("Request cancelled"):
        out.add("interruption")
    elif message.type not in ("info", "error", "warning"):
        log.unknown(message.type)


def _says_something(text: str) -> bool:
    command, _, arguments = text.partition(" ")
    return not command.startswith("/") or "/" in command[1:] or own_words.is_remark(arguments)


def _call(out: Recorder, line: int, message: Message, call: Call) -> None:
    draft = out.call(call.id, call.name, arguments_of(call.args))
    if call.status not in ("success", "error", "cancelled"):
        return
    text = _output(call.result)
    out.at(line, message.id, seconds(call.timestamp))
    codes = EXIT_CODE.findall(text[-FOOTER_CHARS:]) if draft.action == "shell" else []
    out.result(draft, text, "error" if codes and int(codes[-1]) else _outcome(call.status, text))
    if draft.action == "ask":
        out.human(own_words.own_answers(_answers(text), draft.input), "typed-answer")
    elif draft.action != "shell":
        _context(out, text)


def _answers(text: str) -> list[tuple[int, str]]:
    """By each question's place. A yes-or-no question lists no options."""
    try:
        given = msgspec.json.decode(text, type=dict[str, dict[int, str]]).get("answers", {})
    except (ValueError, RecursionError):
        return []
    return [(place, answer) for place, answer in given.items() if answer not in ("Yes", "No")]


def _output(result: list[Part] | str | None) -> str:
    if not isinstance(result, list):
        return result or ""
    responses = [part.function_response.response for part in result if part.function_response]
    said = [response.error or response.output for response in responses if response]
    text = "\n".join(piece for piece in said if isinstance(piece, str))
    return text.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")


def _outcome(status: str, text: str) -> Outcome:
    if status == "success":
        return "ok"
    if status == "cancelled":
        return "user-rejected" if "User denied" in text or "User did not allow" in text else "interrupted"
    if text.startswith("Tool execution blocked"):
        return "hook"
    return "rule" if "denied by policy" in text.partition("\n")[0] else "error"


def _context(out: Recorder, text: str) -> None:
    for file in own_words.between(text, CONTEXT_FILE, "--- End of Context from: "):
        path, _, content = file.partition(" ---\n")
        out.loaded(path, content.strip())
