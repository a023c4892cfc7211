"""Files that are private as a whole, told by their name or shape. This needs no index."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from retro.core.redact.randomness import UUID
from retro.core.workspace import LOCAL_CONFIG
from retro.guard.document import Document

LOCAL_KEY = "local-config"
BUFFER_MARK = "<!-- retro: private buffer -->"
BUFFER_NAME = r"RETRO_\d{4}[\dTZ_:-]{8,}.*\.md"
# Logs whose content cannot be read as text: a packed session, and the agents' databases.
PACKED_LOG_NAME = rf".*{UUID}\.jsonl\b.*\.(?:zst|gz|xz|bz2|zip)|opencode\.db|openclaw-agent\.sqlite"
RECORDS_READ = 50
# The keys of a record that is part of a conversation, with the values that its `type` may have.
# Stricter than the readers, which may assume that they were given a log: ordinary JSON must pass.
LOG_SHAPES: tuple[tuple[set[str], tuple[str, ...]], ...] = (
    ({"message", "sessionId"}, ("user", "assistant")),  # Claude Code
    ({"message", "uuid"}, ("user", "assistant")),
    ({"message", "session_id"}, ("user", "assistant")),
    ({"payload", "timestamp"}, ("session_meta", "response_item", "event_msg")),  # Codex
    ({"sessionId", "projectHash"}, ()),  # Gemini CLI
    ({"message", "timestamp"}, ("message",)),  # Pi and OpenClaw
    ({"data", "timestamp"}, ("user.message", "assistant.message")),  # Copilot
    ({"display", "pastedContents"}, ()),  # the prompt histories of Claude Code and Codex
    ({"session_id", "ts", "text"}, ()),
)


def private_file(document: Document) -> str | None:
    """What kind of private file this is, if any."""
    name = document.path.replace("\\", "/").rpartition("/")[2]
    if name.lower() == LOCAL_CONFIG:
        return LOCAL_KEY
    if (".jsonl." in name or name.startswith("open")) and re.fullmatch(PACKED_LOG_NAME, name):
        return "log"
    head = document.text.lstrip()
    first_line = head[:200].partition("\n")[0]
    if first_line.startswith(BUFFER_MARK) or (name.startswith("RETRO_") and re.fullmatch(BUFFER_NAME, name)):
        return "buffer"
    if "retro" in first_line and not head.startswith("{") and _marks_prompt(first_line):
        return "prompt"
    # A log that was cut from the front starts in the middle of a record.
    is_json = head.startswith(("{", "[")) or name.endswith(".jsonl")
    return "log" if is_json and any(map(_is_log_record, _records(head))) else None


def _marks_prompt(line: str) -> bool:
    from retro.core.records.session import OWN_SESSION_MARK

    return OWN_SESSION_MARK in line


def _records(text: str) -> Iterator[Any]:
    """The first values of a file or of a list, each on a line or spread over several."""
    at, decode = 0, json.JSONDecoder(strict=False).raw_decode
    for _ in range(RECORDS_READ):
        with suppress(ValueError, RecursionError):
            value, at = decode(text, at)
            yield from value[:RECORDS_READ] if isinstance(value, list) else [value]
        if not (at := text.find("\n{", at) + 1):
            return


def _is_log_record(record: Any) -> bool:
    if not isinstance(record, dict):
        return False
    if any(
        keys <= record.keys() and (not types or record.get("type") in types) for keys, types in LOG_SHAPES
    ):
        return True
    info, message = record.get("info"), record.get("message")
    opencode = "messages" in record and isinstance(info, dict) and str(info.get("id")).startswith("ses_")
    cursor = record.get("role") == "user" and isinstance(message, dict) and "content" in message
    return opencode or cursor
