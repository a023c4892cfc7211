"""Cursor: prompts, replies and calls, with no results or working directory, and times only on prompts."""

import re
from collections.abc import Collection
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from retro.sessions import own_words
from retro.sessions.fields import Record, Text, arguments_of, text_of
from retro.sessions.log import Log
from retro.sessions.reader import Header, file_ref
from retro.sessions.recorder import Recorder

# Cursor sends these inside `<user_query>`: a plan's Build button, and the end of a background task.
OWN_PROMPTS = (
    "Implement the plan as specified, it is attached for your reference",
    "Briefly inform the user about the task result",
)
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
SENT_AT = re.compile(
    rf"({'|'.join(MONTHS)})\w* (\d\d?), (\d{{4}}),? (\d\d?):(\d\d)\s([AP])M "
    r"\(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)"
)


class Block(Text):
    type: str = ""
    name: str | None = None
    input: Any = None


class Message(Record):
    content: str | list[Block] | None = None


class Line(Record):
    type: str = ""
    role: str = ""
    status: str | None = None
    error: Any = None
    message: Message | None = None


def recognises(path: Path, kind: str, keys: Collection[str]) -> bool:
    return kind == "turn_ended" or (not kind and "role" in keys and "message" in keys)


def describe(log: Log) -> list[Header]:
    path = log.path
    project = next((up.parent.name for up in path.parents if up.name == "agent-transcripts"), "")
    parent = path.parent.parent.name if path.parent.name == "subagents" else ""
    return [Header(file_ref(log, "cursor", path.stem, "", parent), folder_key=project)]


def read(log: Log, out: Recorder) -> None:
    for number, line in log.records(Line):
        out.at(number, "", None)
        content = line.message.content if line.message else None
        if line.role == "user":
            out.at(number, "", _sent_at(text_of(content)))
            _prompt(out, _typed(text_of(content)))
        elif line.role == "assistant":
            _reply(out, content if isinstance(content, list) else [Block(content, "text")])
        elif line.type != "turn_ended":
            log.unknown(line.type or line.role)
        elif line.status in ("aborted", "cancelled") or (
            isinstance(line.error, str) and "abort" in line.error
        ):
            out.add("interruption")


def _prompt(out: Recorder, text: str) -> None:
    if any(line.startswith(OWN_PROMPTS) for line in text.split("\n")):
        out.set_aside(text)
    else:
        out.human(text)


def _sent_at(text: str) -> float | None:
    """The time in `<timestamp>Monday, Sep 14, 2026, 11:35 AM (UTC-7)</timestamp>`."""
    found = SENT_AT.search(own_words.tagged(text, "timestamp"))
    if not found:
        return None
    month, day, year, hour, minute, half, sign, hours_off, minutes_off = found.groups("0")
    clock = int(hour) % 12 + (12 if half == "P" else 0), int(minute)
    try:
        local = datetime(int(year), MONTHS.index(month) + 1, int(day), *clock, tzinfo=UTC).timestamp()
    except ValueError:
        return None
    offset = int(hours_off) * 3600 + int(minutes_off) * 60
    return local + offset if sign == "-" else local - offset


def _typed(text: str) -> str:
    """A message with no `<user_query>` is the person's only if no tag opens it."""
    queries = list(own_words.between(text, "<user_query>", "</user_query>"))
    return "\n".join(queries) if queries or text.lstrip().startswith("<") else text


def _reply(out: Recorder, blocks: list[Block]) -> None:
    for block in blocks:
        if block.type == "tool_use":
            out.call(None, block.name, arguments_of(block.input))
        elif block.type == "text":
            out.assistant(block.text)
