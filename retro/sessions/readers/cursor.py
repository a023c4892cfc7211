"""Cursor: prompts, replies and calls, with no results, times or working directory."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from retro.sessions import words
from retro.sessions.log import Log
from retro.sessions.reader import Header, file_ref
from retro.sessions.recorder import Recorder
from retro.sessions.shapes import Record, Text, arguments_of, text_of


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
            out.human(_typed(text_of(content)))
        elif line.role == "assistant":
            _reply(out, content if isinstance(content, list) else [Block(content, "text")])
        elif line.type != "turn_ended":
            log.unknown(line.type or line.role)
        elif line.status in ("aborted", "cancelled") or (
            isinstance(line.error, str) and "abort" in line.error
        ):
            out.add("interruption")


def _typed(text: str) -> str:
    """A message with no `<user_query>` is the person's only if no tag opens it."""
    queries = list(words.between(text, "<user_query>", "</user_query>"))
    return "\n".join(queries) if queries or text.lstrip().startswith("<") else text


def _reply(out: Recorder, blocks: list[Block]) -> None:
    for block in blocks:
        if block.type == "tool_use":
            out.call(None, block.name, arguments_of(block.input))
        elif block.type == "text":
            out.assistant(block.text)
