"""The last tool calls of a running Claude Code, Codex or Gemini CLI session, newest first.

The pre-tool-use hook has no time to import the full readers, so this reads only what a check needs,
backwards, with the standard library. A test holds it to the same answers as the full readers.
"""

import heapq
import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from retro.sessions.tools import action_of, target_of

MOST_BYTES = 4 << 20
BLOCK_BYTES = 1 << 17
MOST_SUBAGENTS = 3
CALL_MARKS = (b'"tool_use', b'"call_id"', b'"toolCalls"')
LOG_MARKS = (b'"sessionId"', b'"session_meta"', b'"message"')
# Codex and Gemini CLI flag no failed command: the exit code is in the text around its output.
CODEX_EXIT = r'(?m)(?:^Process exited with code |^Exit code: |"metadata": ?\{"exit_code": ?)(-?\d+)'
CODEX_RUNNING = r"(?m)^Process running with session ID (\d+)"
CODEX_REFUSALS = ("rejected by user", "aborted", "blocked by PreToolUse hook", "failed", "patch rejected")
GEMINI_OUTCOMES = {"success": "ok", "error": "rule", "cancelled": "rule"}
GEMINI_EXIT = r"(?m)^Exit Code: (-?\d+)\s*$"


class Call(NamedTuple):
    time: str  # ISO 8601, so it sorts as text
    action: str
    command: str
    path: str
    outcome: str  # ok, error, unknown, or rule for one that never ran


class Tail:
    def __init__(self, log: Path) -> None:
        subagents = list((log.with_suffix("") / "subagents").glob("*.jsonl"))
        subagents.sort(key=lambda path: path.stat().st_mtime, reverse=True)
        self._logs = [_Log(path) for path in (log, *subagents[:MOST_SUBAGENTS])]

    def calls(self) -> Iterator[Call]:
        """Subagents' calls are among them, since their edits and test runs count for the session."""
        each = [log.calls() for log in self._logs]
        return heapq.merge(*each, key=lambda call: call.time, reverse=True)

    @property
    def reached_start(self) -> bool:
        """Whether `calls` has gone through the whole of a log that it understands."""
        return self._logs[0].is_known and all(log.reached_start for log in self._logs)


class _Log:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.reached_start = self.is_known = False
        self.results: dict[str, str] = {}  # outcomes, by call or by process

    def calls(self) -> Iterator[Call]:
        for line in self._lines():
            if not any(mark in line for mark in CALL_MARKS):
                self.is_known |= line.startswith(b'{"') and any(mark in line for mark in LOG_MARKS)
                continue
            try:
                record = json.loads(line.decode("utf-8-sig", "replace"), strict=False)
                calls = list(self._calls_in(record))
            except (ValueError, TypeError, AttributeError, RecursionError):
                continue  # still being written, or of a shape that a newer client has
            self.is_known |= bool(calls)
            yield from calls

    def _lines(self) -> Iterator[bytes]:
        if not self.path.is_file():
            return
        with open(self.path, "rb") as file:
            position = file.seek(0, os.SEEK_END)
            limit, unfinished = max(0, position - MOST_BYTES), b""
            while position > limit:
                size = min(max(BLOCK_BYTES, len(unfinished)), position - limit)
                position = file.seek(position - size)
                unfinished, *lines = (file.read(size) + unfinished).split(b"\n")
                yield from reversed(lines)
        if position == 0:
            yield unfinished
            self.reached_start = True

    def _calls_in(self, record: dict[str, Any]) -> Iterator[Call]:
        time = str(record.get("timestamp", ""))
        if "payload" in record:
            yield from self._codex(time, record["payload"])
        elif "message" in record:
            yield from self._claude(time, record["message"].get("content") or [])
        else:
            for message in reversed(record.get("$set", {}).get("messages") or [record]):
                yield from self._gemini(time, message)

    def _claude(self, time: str, blocks: list[dict[str, Any]]) -> Iterator[Call]:
        for block in reversed(blocks):
            if block.get("type") == "tool_result":
                text = _text_of(block.get("content"))
                failure = "error" if text.startswith("Exit code") else "rule"
                self.results[str(block.get("tool_use_id"))] = failure if block.get("is_error") else "ok"
            elif block.get("type") == "tool_use":
                result = self.results.get(str(block.get("id")), "unknown")
                yield _call(time, block.get("name"), block.get("input") or {}, result)

    def _codex(self, time: str, payload: dict[str, Any]) -> Iterator[Call]:
        kind, key = payload.get("type", ""), str(payload.get("call_id"))
        if kind.endswith("_call_output"):
            self.results[key] = self._codex_result(_text_of(payload.get("output")))
        elif kind.endswith("_call"):
            arguments = payload.get("action") or {"input": payload.get("input")}
            if "arguments" in payload:
                arguments = json.loads(payload["arguments"])
            result = self.results.get(key, "unknown")
            if payload.get("name") == "write_stdin":  # a long command reports through later calls
                self.results.setdefault(f"process {arguments.get('session_id')}", result)
            yield _call(time, payload.get("name", "local_shell"), arguments, result)

    def _codex_result(self, text: str) -> str:
        header = text[-200:] if text.startswith('{"output"') else text[:400].partition("\nOutput:\n")[0]
        code = re.search(CODEX_EXIT, header)
        if code:
            return "error" if int(code[1]) else "ok"
        running = re.search(CODEX_RUNNING, header)
        if running:
            return self.results.get(f"process {running[1]}", "ok")
        return "rule" if any(words in header for words in CODEX_REFUSALS) else "ok"

    def _gemini(self, time: str, message: dict[str, Any]) -> Iterator[Call]:
        for call in reversed(message.get("toolCalls") or []):
            key = str(call.get("id"))
            if key in self.results:
                continue  # an earlier version of the message
            text = _text_of(call.get("result"))
            codes = re.findall(GEMINI_EXIT, text[-300:])
            outcome = GEMINI_OUTCOMES.get(call.get("status"), "unknown")
            self.results[key] = "error" if codes and int(codes[-1]) else outcome
            yield _call(time, call.get("name"), call.get("args") or {}, self.results[key])


def _call(time: str, tool: object, arguments: Mapping[str, Any], outcome: str) -> Call:
    action = action_of(str(tool))
    return Call(time, action, *target_of(action, arguments), outcome)


def _text_of(value: object) -> str:
    """The text of a result, however its client wraps it."""
    if isinstance(value, list):
        return "\n".join(_text_of(part) for part in value)
    if isinstance(value, dict):
        keys = ("text", "content", "functionResponse", "response", "error", "output")
        return next((_text_of(value[key]) for key in keys if key in value), "")
    return value if isinstance(value, str) else ""
