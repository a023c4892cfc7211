"""Codex: `{timestamp, type, payload}` lines, most things told twice, and no flag on a failed call."""

import re
from collections.abc import Callable, Collection
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from retro.core.records.session import Outcome
from retro.sessions import own_words
from retro.sessions.fields import (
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
from retro.sessions.log import Log, UnreadableError
from retro.sessions.reader import UNKNOWN_PARENT, Header, file_ref
from retro.sessions.recorder import Draft, Recorder

SKIPPED = name_set("""
    turn_context world_state token_usage_record reasoning web_search_call ghost_snapshot compaction
    tool_search_call tool_search_output image_generation_call
    """)
# The other events only repeat what a response item holds, or drive the screen.
EVENTS = name_set("""
    token_count exec_command_end item_completed user_message task_started turn_aborted thread_name_updated
    thread_rolled_back
    """)
MEMORY_START = "# AGENTS.md instructions"
PROJECT_PART = "--- project-doc ---"
IDE_REQUEST = "## My request for Codex:"
INJECTED = re.compile(r"<(?:skill|[a-z]+[_ ][a-z_]+)[ >]")  # `<environment_context>` and its many kin
PLAN_HANDOFF = "A previous agent produced the plan below"
EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,9})", re.MULTILINE)
WALL_TIME = re.compile(r"^Wall time: (\d+(?:\.\d+)?) seconds", re.MULTILINE)
STILL_RUNNING = re.compile(r"^Process running with session ID (\d+)", re.MULTILINE)
# Looked for at the start of a result only: a command's own output may say anything.
FAILURES: tuple[tuple[re.Pattern[str], Outcome], ...] = (
    (re.compile(r".*rejected by user"), "user-rejected"),
    (re.compile(r"(?:Wall time.*\n)?aborted(?: by user|$)"), "interrupted"),
    (re.compile(r".*blocked by PreToolUse hook"), "hook"),
    (re.compile(r".*rejected due to unacceptable risk"), "automode-blocked"),
    (re.compile(r"approval policy is|patch rejected|\w+ failed.*Rejected\("), "rule"),
    (
        re.compile(r"\w+ (?:verification )?failed|failed (?:to|in)|execution error|unsupported call"),
        "error",
    ),
)
HEADER_CHARS = 400
COPY_SECONDS = 1.0  # an older fork writes its parent's history all at once, as it starts


class Tokens(Record):
    input_tokens: Count = None
    cached_input_tokens: Count = None
    output_tokens: Count = None


class Info(Record):
    total_token_usage: Tokens | None = None


class Duration(Record):
    secs: float = 0
    nanos: float = 0


class Git(Record):
    branch: str | None = None
    commit_hash: str | None = None
    repository_url: str | None = None


class Item(Record):
    type: str = ""
    id: str | None = None
    content: str | list[Text | str] | None = None
    status: str | None = None
    duration: Duration | str | float | None = None


class Payload(Item):
    role: str | None = None
    message: str | None = None
    name: str | None = None
    call_id: str | None = None
    turn_id: str | None = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    output: str | list[Text] | dict[str, Any] | None = None
    reason: str | None = None
    info: Info | None = None
    item: Item | None = None
    cwd: str | None = None
    source: Any = None
    git: Git | None = None
    thread_name: str | None = None
    num_turns: int | None = None


class Line(Payload):
    """The earliest logs have no envelope: there a line is its own payload."""

    timestamp: Stamp = None
    payload: Payload | None = None


class Metadata(Record):
    exit_code: int | None = None
    duration_seconds: float | None = None


class Wrapped(Record):
    output: str
    metadata: Metadata


def recognises(path: Path, kind: str, keys: Collection[str]) -> bool:
    if kind in ("session_meta", "response_item", "event_msg", "turn_context"):
        return "payload" in keys
    return not kind and ("record_type" in keys or ("instructions" in keys and "id" in keys))


def describe(log: Log) -> list[Header]:
    path = log.path
    start, cwd = Payload(), None
    for number, line in enumerate(log.head(Line)):
        payload = line.payload or line
        start = payload if line.type == "session_meta" or not (number or line.type) else start
        if cwd := payload.cwd or own_words.tagged(text_of(payload.content), "cwd"):
            break
    session, git = start.id or path.name.partition(".")[0][-36:], start.git or Git()
    ref = file_ref(log, "codex", session, cwd, _parent(start.source))
    return [Header(ref, git.branch or "", git.repository_url or "", git.commit_hash or "")]


def _parent(source: object) -> str:
    """A source that is an object marks a subagent; not all of them name who started them."""
    if not isinstance(source, dict) or "custom" in source:
        return ""
    for key in ("subagent", "thread_spawn"):
        source = inner if isinstance(inner := source.get(key), dict) else source
    return str(source.get("parent_thread_id") or UNKNOWN_PARENT)


def read(log: Log, out: Recorder) -> None:
    reading = _Reading(out)
    items: dict[str, Callable[[Payload], None]] = {
        "session_meta": reading.start,
        "compacted": reading.compacted,
        "message": reading.message,
        **dict.fromkeys(("function_call", "custom_tool_call", "local_shell_call"), reading.call),
        **dict.fromkeys(("function_call_output", "custom_tool_call_output"), reading.result),
    }
    for number, line in log.records(Line, SKIPPED):
        payload = line.payload or line
        kind = payload.type if line.type == "response_item" else line.type
        if kind in SKIPPED or not kind:
            continue
        if kind == "event_msg" and payload.type not in EVENTS:
            continue
        reading.time = seconds(line.timestamp)
        if reading.time and reading.time <= reading.copied_until:
            continue
        out.at(number, payload.call_id or payload.id or reading.turn, reading.time)
        if handler := reading.event if kind == "event_msg" else items.get(kind):
            handler(payload)
        else:
            log.unknown(kind)
    out.titles.append(_title(log.path, out.ref.id))


class _Reading:
    def __init__(self, out: Recorder) -> None:
        self.out = out
        self.time: float | None = None
        self.copied_until = 0.0
        self.started = False
        self.turn = ""
        self.turn_lines: list[int] = []
        self.tokens = 0.0
        self.has_events = False  # whether what the person types has events of its own
        self.twins: list[Draft] = []  # prompts from response items, withdrawn if events tell them too
        self.ended: dict[str | None, Item] = {}  # by call
        self.running: dict[str, Draft] = {}  # by process

    def start(self, payload: Payload) -> None:
        if self.started and payload.id != self.out.ref.id:
            self.copied_until = (self.time or 0) + COPY_SECONDS
            return
        self.started = True
        self.out.branch = (payload.git and payload.git.branch) or ""
        self.out.mode = "headless" if payload.source in ("exec", "mcp") else "interactive"
        self.out.one_shot = self.out.mode == "headless"

    def compacted(self, payload: Payload) -> None:
        self.out.add("compaction")

    def event(self, payload: Payload) -> None:
        item = payload.item or payload
        if item.type == "token_count":
            self._count(payload.info.total_token_usage if payload.info else None)
        elif item.type in ("exec_command_end", "CommandExecution"):
            self._ended(payload.call_id or item.id, item)
        elif item.type in ("user_message", "UserMessage"):
            self._typed(payload.message or text_of(item.content))
        elif item.type == "task_started":
            self.turn = payload.turn_id or ""
            self.turn_lines.append(self.out.line)
        elif item.type == "thread_rolled_back":
            self._roll_back(payload.num_turns or 0)
        elif item.type == "turn_aborted" and payload.reason in (None, "interrupted"):
            self.out.add("interruption")
        elif item.type == "thread_name_updated":
            self.out.titles[:0] = [payload.thread_name or ""]

    def message(self, payload: Payload) -> None:
        if payload.role == "assistant":
            self.out.assistant(text_of(payload.content))
        elif payload.role == "user":
            blocks = payload.content if isinstance(payload.content, list) else [payload.content or ""]
            typed = []
            for block in blocks:
                text = text_of([block]).strip()
                self._note_loaded(text)
                if not text.startswith(MEMORY_START) and not _is_injected(text):
                    typed.append(text)
            if not self.has_events and (twin := self.out.human(_request("\n".join(typed)))):
                self.twins.append(twin)

    def call(self, payload: Payload) -> None:
        arguments = arguments_of(payload.arguments or payload.input or payload.action)
        self.out.call(payload.call_id or payload.id, payload.name or "local_shell", arguments)

    def result(self, payload: Payload) -> None:
        call, output = self.out.called(payload.call_id), payload.output
        text = str(output.get("content") or "") if isinstance(output, dict) else text_of(output)
        header, body, outcome, took = _result(text)
        origin = self.running.get(str((call.input or {}).get("session_id")))
        if call.tool == "write_stdin" and origin:
            # A long command reports through later calls; what they bring is the command's.
            self.out.result(call, "", "ok", 0)
            call, body, took = origin, origin.text + body, origin.seconds + (took or 0)
        if process := STILL_RUNNING.search(header):
            self.running[process[1]] = call
        self.out.result(call, body, outcome, took)
        if ended := self.ended.pop(payload.call_id, None):
            _settle(call, ended)
        if call.action == "ask":
            self.out.human(_own_answers(text), "typed-answer")

    def _roll_back(self, turns: int) -> None:
        if turns > 0 and self.turn_lines:
            self.out.rewind(self.turn_lines[-turns:][0], self.out.line)
            del self.turn_lines[-turns:]

    def _ended(self, key: str | None, item: Item) -> None:
        if (call := self.out.calls.get(key or "")) and call.result_line:
            _settle(call, item)
        else:
            self.ended[key] = item

    def _count(self, total: Tokens | None) -> None:
        if total:
            tokens = sum_counts(total.input_tokens, total.output_tokens) - sum_counts(
                total.cached_input_tokens
            )
            self.out.charge(tokens - self.tokens)
            self.tokens = tokens

    def _typed(self, text: str) -> None:
        self.has_events = True
        while self.twins:
            self.out.withdraw(self.twins.pop())
        if text.startswith(PLAN_HANDOFF):
            self.out.plan(text.partition("\n")[2])
        elif not _is_injected(text):
            self.out.human(_request(text))

    def _note_loaded(self, text: str) -> None:
        if text.startswith(MEMORY_START):
            self._memory(text)
        elif text.startswith("<skill>"):
            self.out.skill(own_words.tagged(text, "name"), own_words.tagged(text, "path"))

    def _memory(self, text: str) -> None:
        """The log gives no file names: only the working folder, and where the personal part ends."""
        heading, _, rest = text.partition("\n")
        folder = heading.removeprefix(MEMORY_START).removeprefix(" for ").strip()
        personal, _, project = (own_words.tagged(rest, "INSTRUCTIONS") or rest).rpartition(PROJECT_PART)
        self.out.logs_memory = True
        if personal:
            self.out.loaded("~/.codex/AGENTS.md", personal.strip())
        self.out.loaded(f"{folder or '.'}/AGENTS.md", project.strip())


def _is_injected(text: str) -> bool:
    """A wrapper such as Conductor puts its own element before what the person typed."""
    return bool(INJECTED.match(own_words.without_tags(text, "system_instruction")))


def _request(text: str) -> str:
    return text.rpartition(IDE_REQUEST)[2]


def _result(text: str) -> tuple[str, str, Outcome, float | None]:
    """A result's header, its output, how the call ended and how long it ran."""
    if text.startswith('{"output"'):
        try:
            wrapped = msgspec.json.decode(text, type=Wrapped)
            outcome: Outcome = "error" if wrapped.metadata.exit_code else "ok"
            return "", wrapped.output, outcome, wrapped.metadata.duration_seconds
        except (ValueError, RecursionError):
            pass
    header, divided, _ = text[:HEADER_CHARS].partition("\nOutput:\n")
    took = float(wall[1]) if (wall := WALL_TIME.search(header)) else None
    if code := EXIT_CODE.search(header):
        body = text[len(header) + len(divided) :] if divided else text
        return header, body, "error" if int(code[1]) else "ok", took
    if divided:
        return header, text[len(header) + len(divided) :], "ok", took
    return header, text, next((outcome for mark, outcome in FAILURES if mark.match(header)), "ok"), took


def _settle(call: Draft, ended: Item) -> None:
    """The command's own record knows of a refusal, and its time holds no wait for approval."""
    if ended.status == "declined" and call.outcome in ("ok", "error", "interrupted"):
        call.outcome, call.seconds = "user-rejected", 0.0
    elif isinstance(ended.duration, Duration) and 0 <= ended.duration.secs + ended.duration.nanos / 1e9 < 1e6:
        call.seconds = ended.duration.secs + ended.duration.nanos / 1e9


def _own_answers(text: str) -> str:
    """The notes that the person typed beside the options."""
    try:
        answers = msgspec.json.decode(text, type=dict[str, dict[str, dict[str, list[str]]]])
    except (ValueError, RecursionError):
        return ""
    given = (answer for reply in answers.get("answers", {}).values() for answer in reply.get("answers", ()))
    return "\n".join(answer.removeprefix("user_note:") for answer in given if answer.startswith("user_note:"))


def _title(path: Path, session: str) -> str:
    root = next((up.parent for up in path.parents if up.name in ("sessions", "archived_sessions")), None)
    if root is None or not (index := root / "session_index.jsonl").is_file():
        return ""
    return _titles(index, index.stat().st_size).get(session, "")


@lru_cache(maxsize=2)
def _titles(index: Path, size: int) -> dict[str | None, str]:
    try:
        return {entry.id: entry.thread_name or "" for _, entry in Log(index).records(Payload)}
    except (OSError, UnreadableError):
        return {}
