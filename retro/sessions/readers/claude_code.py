"""Claude Code: a record to a line, and a record for each block of a reply."""

import re
from collections.abc import Callable, Collection
from pathlib import Path, PureWindowsPath
from typing import Any

import msgspec

from retro.core.records.session import Outcome
from retro.sessions import own_words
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
from retro.sessions.log import HEAD_RECORDS, Log
from retro.sessions.reader import UNKNOWN_PARENT, Header, file_ref
from retro.sessions.recorder import APPROVED, Draft, Recorder, Rewinds

SKIPPED = name_set("""
    api-request api-request-shape api-request-blob api-request-route last-prompt mode permission-mode
    atis-latch tools-used call-started declined-call cost-state file-history-snapshot file-history-delta
    pr-link tag frame-link bridge-session agent-color agent-setting worktree-state attribution-snapshot
    content-replacement
    """)
TITLE_TYPES = ("custom-title", "ai-title", "agent-name", "summary")  # best first
INTERRUPTED = "[Request interrupted by user"
REFUSED = ("The user doesn't want to proceed with this tool use", "The user doesn't want to take this action")
RESULT_NOTES = ("Tool loaded.", "Continue from where you left off.")
FEEDBACK = re.compile("the user said:\n|the following reason for the rejection:")
FEEDBACK_NOTE = "\n\nNote: The user's next message"  # the client's own words, after the person's
SKILL_BODY = "Base directory for this skill: "
HOOK_FEEDBACK = ("Stop hook feedback:", "SubagentStop hook feedback:", "Operation stopped by hook:")
PLAN_HANDOVER = "Implement the following plan:\n"
PLAN_FEEDBACK = "User feedback on this plan:"  # after the plan, what the person typed while approving it
ADDED_TAGS = ("system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics")
MACHINE_STARTS = (
    *("<bash-", "<local-command-", "<task-notification", "<system-reminder", "<teammate-message"),
    *("<cross-session-message", "<user-prompt-submit-hook", "<agent-notification", "<scheduled-task"),
    "This session is being continued from",
    "Caveat: The messages below were generated",
    "The user wants to clarify these questions",
    "The user has indicated they have provided enough answers",
)
# Logs before 2.1 tell why a call did not run only by the start of its result.
REFUSAL_STARTS: tuple[tuple[str | tuple[str, ...], Outcome], ...] = (
    (REFUSED, "user-rejected"),
    (INTERRUPTED, "interrupted"),
    ("Permission for this action was denied by the Claude Code auto mode", "automode-blocked"),
    ("Auto mode is unavailable", "automode-unavailable"),
    (("PreToolUse:", "Hook PreToolUse:"), "hook"),
    (("Permission to use ", "This command requires approval", "Claude requested permissions"), "rule"),
)
DENIALS: dict[str, Outcome] = {
    "user-rejected": "user-rejected",
    "permission-rule": "rule",
    "automode-blocked": "automode-blocked",
    "automode-unavailable": "automode-unavailable",
    "automode-parsing-error": "automode-unavailable",
}
TIMEOUT_SLACK_SECONDS = 30


class Block(Record):
    type: str = ""
    text: str | None = None
    id: str | None = None
    name: str | None = None
    input: Any = None
    tool_use_id: str | None = None
    content: str | list[Text] | Text | None = None
    is_error: bool | None = None


class Usage(Record):
    input_tokens: Count = None
    output_tokens: Count = None
    cache_creation_input_tokens: Count = None


class Message(Record):
    id: str | None = None
    content: str | list[Block] | None = None
    usage: Usage | None = None


class Origin(Record):
    kind: str | None = None


class Decision(Record):
    source: str | None = None


class Progress(CamelRecord):
    elapsed_time_seconds: float | None = None


class Attachment(CamelRecord):
    """What else it holds depends on its type, and stays undecoded until that is known."""

    type: str = ""
    prompt: str | list[Text] | None = None
    command_mode: str | None = None
    origin: Origin | None = None
    path: str | None = None
    files: msgspec.Raw = msgspec.Raw(b"[]")
    content: msgspec.Raw = msgspec.Raw(b"{}")


class LoadedFile(Record):
    path: str = ""
    content: str = ""


class Answers(Record):
    questions: list[dict[str, Any]] = msgspec.field(default_factory=list)
    answers: dict[str, str] = msgspec.field(default_factory=dict)


class Start(CamelRecord):
    session_id: str | None = None
    cwd: str | None = None
    git_branch: str | None = None
    is_sidechain: bool | None = None


class Entry(CamelRecord):
    type: str = ""
    uuid: str | None = None
    parent_uuid: str | None = None
    timestamp: Stamp = None
    message: Message | None = None
    attachment: Attachment | None = None
    git_branch: str | None = None
    entrypoint: str | None = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    origin: Origin | None = None
    prompt_source: str | None = None
    tool_use_result: msgspec.Raw = msgspec.Raw(b"{}")
    tool_denial_kind: str | None = None
    tool_call_ended: str | None = None
    permission_decision: Decision | None = None
    user_feedback: str | None = None
    subtype: str | None = None
    operation: str | None = None
    content: str | list[Text] | None = None
    data: Progress | None = None
    parent_call: str | None = msgspec.field(default=None, name="parentToolUseID")
    custom_title: str | None = None
    ai_title: str | None = None
    agent_name: str | None = None
    summary: str | None = None


def recognises(path: Path, kind: str, keys: Collection[str]) -> bool:
    if kind in ("user", "assistant"):
        return "message" in keys
    return bool(kind) and ("sessionId" in keys or "leafUuid" in keys or kind in SKIPPED)


def describe(log: Log) -> list[Header]:
    path = log.path
    start = next((record for record in log.head(Start) if record.cwd), Start())
    name = path.name.partition(".jsonl")[0]
    if name.startswith("agent-") or "subagents" in path.parts[-4:-1]:
        ref = file_ref(log, "claude-code", name, start.cwd, start.session_id or UNKNOWN_PARENT)
    else:
        # A resumed log can open with records that it copied, under their old session's id.
        named_by_id = len(name) == 36 and name.count("-") == 4
        ref = file_ref(log, "claude-code", name if named_by_id else start.session_id or name, start.cwd)
    # A damaged log may have lost its working directory, and must still be reported to its project.
    damaged = log.unparseable or log.problems or log.last_line >= HEAD_RECORDS
    return [Header(ref, start.git_branch or "", folder_key=path.parent.name if damaged else "")]


def read(log: Log, out: Recorder) -> None:
    reading = _Reading(log, out)
    handlers: dict[str, Callable[[Entry], None]] = {
        "assistant": reading.assistant,
        "user": reading.user,
        "attachment": reading.attachment,
        "system": reading.system,
        "progress": reading.progress,
        "queue-operation": reading.queue,
        **dict.fromkeys(TITLE_TYPES, reading.title),
    }
    for line, entry in log.records(Entry, SKIPPED | {"system", "progress"}):
        if entry.type == "user" and reading.rewinds.knows(entry.uuid):
            continue  # a resumed session can write its history again
        reading.rewinds.follow(entry.uuid, entry.parent_uuid)
        if handler := handlers.get(entry.type):
            out.at(line, entry.uuid, seconds(entry.timestamp))
            handler(entry)
        elif entry.type not in SKIPPED:
            log.unknown(entry.type)


class _Reading:
    def __init__(self, log: Log, out: Recorder) -> None:
        self.log, self.out = log, out
        self.rewinds = Rewinds(out)
        self.charged: dict[str | None, float] = {}  # tokens, by message
        self.run_times: dict[str | None, float] = {}  # by call
        self.queued: list[Draft | None] = []  # typed mid-turn, and not yet handed to the agent
        self.handed: list[Draft] = []
        out.titles = [""] * len(TITLE_TYPES)

    def title(self, entry: Entry) -> None:
        title = entry.custom_title or entry.ai_title or entry.agent_name or entry.summary
        self.out.titles[TITLE_TYPES.index(entry.type)] = title or ""

    def system(self, entry: Entry) -> None:
        if entry.subtype == "compact_boundary":
            self.out.add("compaction")

    def progress(self, entry: Entry) -> None:
        if entry.data and entry.data.elapsed_time_seconds:
            self.run_times[entry.parent_call] = entry.data.elapsed_time_seconds

    def assistant(self, entry: Entry) -> None:
        out, message, before = self.out, entry.message, self.out.last_reply
        if message is None or message.content is None:
            self.log.unknown_shapes["assistant"] += 1
            return
        if entry.is_api_error_message:
            return
        self.handed.clear()
        for block in _blocks(message.content):
            if block.type == "tool_use":
                out.call(block.id, block.name, arguments_of(block.input))
            elif block.type == "text":
                out.assistant(block.text)
        if (usage := message.usage) and out.last_reply is not before:
            tokens = sum_counts(usage.input_tokens, usage.output_tokens, usage.cache_creation_input_tokens)
            out.charge(tokens - self.charged.get(message.id or entry.uuid, 0))
            self.charged[message.id or entry.uuid] = tokens

    def user(self, entry: Entry) -> None:
        if entry.message is None or entry.message.content is None:
            self.log.unknown_shapes["user"] += 1
            return
        self.out.branch = entry.git_branch or self.out.branch
        blocks = _blocks(entry.message.content)
        results = [block for block in blocks if block.type == "tool_result"]
        for block in results:
            self._result(entry, block)
        texts = [block.text for block in blocks if block.text]
        if texts and texts[0].startswith(INTERRUPTED):
            self.out.add("interruption")
            texts = texts[1:]
        text = "\n".join(texts).strip()
        if not results:
            self._text(entry, text)
        elif text and not _is_injected(entry) and not entry.is_sidechain and text not in RESULT_NOTES:
            self._arrived(text)
            self._typed(text, "prompt")  # typed while approving the call

    def attachment(self, entry: Entry) -> None:
        attachment = entry.attachment or Attachment()
        if attachment.type == "queued_command":
            text = text_of(attachment.prompt)
            self._arrived(text)
            by_person = attachment.origin is None or attachment.origin.kind in (None, "human")
            if by_person and attachment.command_mode in (None, "prompt") and not entry.is_sidechain:
                self._typed(text, "queued")
        elif attachment.type == "instructions":
            self.out.logs_memory = True
            for file in self.log.decode(bytes(attachment.files), list[LoadedFile]) or ():
                self.out.loaded(file.path, file.content)
        elif attachment.type == "nested_memory":
            nested = self.log.decode(bytes(attachment.content), LoadedFile) or LoadedFile()
            self.out.loaded(attachment.path or nested.path, nested.content)

    def queue(self, entry: Entry) -> None:
        """Older logs hold a mid-turn message only here. It is withdrawn if a better copy follows."""
        if entry.operation == "enqueue":
            text = text_of(entry.content)
            self.queued.append(self._typed(text, "queue-only") if _is_speech(text) else None)
        elif entry.operation == "popAll":  # taken back, to be edited
            for draft in filter(None, self.queued):
                self.out.withdraw(draft)
            self.queued.clear()
        elif self.queued and (first := self.queued.pop(0)):
            self.handed.append(first)
            if entry.operation == "dequeue":  # it becomes an ordinary prompt, though maybe much later
                self.out.withdraw(first)

    def _arrived(self, text: str) -> None:
        for draft in (*self.handed, *self.queued):
            if draft and (draft.whole or draft.text) in text:
                self.out.withdraw(draft)

    def _text(self, entry: Entry, text: str) -> None:
        self._arrived(text)
        if text.startswith(HOOK_FEEDBACK):
            self.out.hook_block(text.partition(":")[2].strip())
        elif text.startswith(SKILL_BODY):
            folder = text.partition("\n")[0].removeprefix(SKILL_BODY).strip()
            self.out.skill(PureWindowsPath(folder).name, f"{folder}/SKILL.md")
        elif not _is_injected(entry) and (self.out.ref.parent or not entry.is_sidechain):
            scripted = entry.prompt_source == "sdk" or entry.entrypoint == "sdk-cli"
            self.out.one_shot = entry.entrypoint == "sdk-cli" and entry.origin is None
            if said := self._typed(text, "prompt"):
                self.rewinds.prompt(entry.uuid, said.line)
                self.out.mode = "headless" if scripted and entry.origin is None else "interactive"

    def _typed(self, text: str, carrier: str) -> Draft | None:
        text = own_words.without_tags(text, *ADDED_TAGS)
        if text.startswith(("<command-name>", "<command-message>")):
            arguments = own_words.tagged(text, "command-args")
            return self.out.human(arguments, "command-args") if own_words.is_remark(arguments) else None
        if text.startswith(PLAN_HANDOVER):
            plan, _, feedback = text.removeprefix(PLAN_HANDOVER).partition(PLAN_FEEDBACK)
            self.out.plan(plan)
            return self.out.human(feedback, carrier)
        return None if text.startswith(MACHINE_STARTS) else self.out.human(text, carrier)

    def _result(self, entry: Entry, block: Block) -> None:
        content, call = block.content, self.out.called(block.tool_use_id)
        text = text_of([content] if isinstance(content, Text) else content)
        outcome = _failure(entry, text) if block.is_error else "ok"
        self.out.result(call, text, outcome, self.run_times.get(block.tool_use_id))
        if entry.permission_decision and entry.permission_decision.source == "user_temporary":
            call.carrier = APPROVED
        if block.tool_use_id not in self.run_times and (call.carrier or _outlasted_timeout(call)):
            call.seconds = 0.0
        if outcome == "user-rejected":
            feedback = entry.user_feedback or "".join(FEEDBACK.split(text, 1)[1:])
            self._typed(feedback.partition(FEEDBACK_NOTE)[0], "rejection")
        elif call.action == "ask" and outcome == "ok":
            self._answers(self.log.decode(bytes(entry.tool_use_result), Answers) or Answers(), call)

    def _answers(self, given: Answers, call: Draft) -> None:
        asked = given.questions or (call.input or {}).get("questions")
        questions = {}
        for question in asked if isinstance(asked, list) else ():
            if isinstance(question, dict):
                questions[str(question.get("question"))] = question
        typed = []
        for question_text, answer in given.answers.items():
            if own_words.own_answer(answer, questions.get(question_text)):
                typed.append(answer)
        self.out.human("\n".join(typed), "typed-answer")


def _blocks(content: str | list[Block]) -> list[Block]:
    return [Block("text", content)] if isinstance(content, str) else content


def _is_speech(queued: str) -> bool:
    """The queue also carries commands, and the client's own notices as markup or JSON."""
    return not queued.startswith(("<", "/", "!", '{"'))


def _is_injected(entry: Entry) -> bool:
    by_machine = entry.origin is not None and entry.origin.kind not in (None, "human")
    suggested = entry.prompt_source in ("system", "suggestion_accepted")
    return bool(entry.is_meta or entry.is_compact_summary or by_machine or suggested)


def _failure(entry: Entry, text: str) -> Outcome:
    source = entry.permission_decision and entry.permission_decision.source
    first_lines = text[:200].split("\n")[:2]
    if entry.tool_call_ended == "stopped_during_run" or first_lines[-1].startswith(INTERRUPTED):
        return "interrupted"
    told = next((outcome for start, outcome in REFUSAL_STARTS if text.startswith(start)), None)
    if not entry.tool_denial_kind:
        return told or "error"
    if source == "hook":
        return "hook"
    # With nobody to ask, the kind is still "user-rejected".
    denial = DENIALS.get(entry.tool_denial_kind, "rule")
    return told or ("rule" if denial == "user-rejected" and source == "config" else denial)


def _outlasted_timeout(call: Draft) -> bool:
    """Whether the call's time must include a wait, or says nothing about the command."""
    arguments = call.input or {}
    timeout = arguments.get("timeout")
    if isinstance(timeout, int) and (call.seconds - TIMEOUT_SLACK_SECONDS) * 1000 > timeout:
        return True
    return bool(arguments.get("run_in_background"))
