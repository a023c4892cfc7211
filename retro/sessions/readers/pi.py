"""pi: a header, then entries that form a tree. They are read in file order, abandoned branches too."""

import re
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any

from retro.core.records.session import Outcome
from retro.sessions.fields import (
    CamelRecord,
    Count,
    Record,
    Stamp,
    Text,
    arguments_of,
    name_set,
    seconds,
    sum_counts,
    text_of,
)
from retro.sessions.log import Log
from retro.sessions.reader import Header, file_ref
from retro.sessions.recorder import Recorder, Rewinds

SKIPPED = name_set("session model_change thinking_level_change branch_summary custom custom_message label")
OTHER_ROLES = ("bashExecution", "custom", "hookMessage", "branchSummary", "compactionSummary")
SKILL = re.compile(r'<skill name="([^"]*)" location="([^"]*)">')


class Block(Text):
    type: str = ""
    id: str | None = None
    name: str | None = None
    arguments: Any = None


class Usage(CamelRecord):
    input: Count = None
    output: Count = None
    cache_write: Count = None


class Provenance(Record):
    kind: str | None = None


class Details(CamelRecord):
    exit_code: Any = None


class Message(CamelRecord):
    role: str = ""
    content: str | list[Block] | None = None
    usage: Usage | None = None
    stop_reason: str | None = None
    tool_call_id: str | None = None
    is_error: bool | None = None
    details: Details | list[Any] | str | None = None
    provenance: Provenance | None = None


class Entry(CamelRecord):
    type: str = ""
    id: str | None = None
    parent_id: str | None = None
    timestamp: Stamp = None
    cwd: str | None = None
    name: str | None = None
    message: Message | None = None


def recognises(path: Path, kind: str, keys: Collection[str]) -> bool:
    ours = (kind == "session" and "id" in keys) or (kind == "message" and "message" in keys)
    return ours and not is_openclaw(path)


def is_openclaw(path: Path) -> bool:
    """OpenClaw writes the same entries, and only where they lie tells them apart."""
    return path.parts[-4:-1:2] == ("agents", "sessions") or bool(re.search(r"\.jsonl\.(?!zst)", path.name))


def describe(log: Log, agent: str = "pi") -> list[Header]:
    start = next((entry for entry in log.head(Entry) if entry.type == "session"), Entry())
    return [Header(file_ref(log, agent, start.id or log.path.name.partition(".")[0], start.cwd))]


def read(log: Log, out: Recorder) -> None:
    read_entries(log, out, log.records(Entry, SKIPPED), lambda message: text_of(message.content))


def read_entries(
    log: Log, out: Recorder, entries: Iterable[tuple[int, Entry]], typed: Callable[[Message], str]
) -> None:
    """`typed` gives the part of a user message that the person typed."""
    rewinds = Rewinds(out)
    for line, entry in entries:
        rewinds.follow(entry.id, entry.parent_id)
        # The first version has no ids; there its time names a record, also in a branch's copy.
        out.at(line, entry.id or str(entry.timestamp or ""), seconds(entry.timestamp))
        if entry.type == "message":
            message = entry.message or Message()
            _message(log, out, message, typed)
            if message.role == "user":
                rewinds.prompt(entry.id, line)
        elif entry.type == "compaction":
            out.add("compaction")
        elif entry.type == "session_info":
            out.titles = [entry.name or ""]
        elif entry.type not in SKIPPED:
            log.unknown(entry.type)


def _message(log: Log, out: Recorder, message: Message, typed: Callable[[Message], str]) -> None:
    if message.role == "assistant":
        _reply(out, message)
    elif message.role == "toolResult":
        text = text_of(message.content)
        out.result(out.called(message.tool_call_id), text, _outcome(message, text))
    elif message.role == "user":
        text = typed(message)
        if skill := SKILL.match(text):
            out.skill(skill[1], skill[2])
            text = text.rpartition("</skill>")[2]
        out.human(text)
    elif message.role not in OTHER_ROLES:
        log.unknown_shapes["message"] += 1


def _reply(out: Recorder, message: Message) -> None:
    for block in message.content if isinstance(message.content, list) else [Block(message.content, "text")]:
        if block.type == "toolCall":
            out.call(block.id, block.name, arguments_of(block.arguments))
        elif block.type == "text":
            out.assistant(block.text)
    if usage := message.usage:
        out.charge(sum_counts(usage.input, usage.output, usage.cache_write))
    if message.stop_reason == "aborted":
        out.add("interruption")


def _outcome(message: Message, text: str) -> Outcome:
    if message.is_error:
        return "interrupted" if text.endswith(("Command aborted", "Operation aborted")) else "error"
    return "error" if isinstance(message.details, Details) and message.details.exit_code else "ok"
