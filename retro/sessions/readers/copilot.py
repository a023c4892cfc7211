"""Copilot CLI and VS Code: `{type, data}` events, in which a failed command still has `success`."""

from collections.abc import Collection
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from retro.core.records.session import Outcome
from retro.sessions import own_words
from retro.sessions.fields import CamelRecord, Count, Record, Stamp, arguments_of, seconds, sum_counts
from retro.sessions.log import Log, UnreadableError
from retro.sessions.reader import Header, file_ref
from retro.sessions.recorder import Recorder

# Events are named `family.what`; the rest of these families is bookkeeping.
FAMILIES = frozenset(["session", "assistant", "tool", "system", "hook", "subagent", "permission", "skill"])
# By the start of the message: a rule, a hook and a person who gives a reason all have the code `denied`.
REFUSAL_STARTS: dict[str, Outcome] = {
    "The user rejected": "user-rejected",
    "Denied by preToolUse hook": "hook",
}
REFUSAL_CODES: dict[str | None, Outcome] = {"denied": "rule", "rejected": "user-rejected"}
FREE_ANSWER = "User responded: "  # a picked option has `User selected: `


class Context(CamelRecord):
    cwd: str | None = None
    branch: str | None = None
    head_commit: str | None = None


class Result(Record):
    content: str | None = None


class Failure(Record):
    message: str | None = None
    code: str | None = None


class Shell(CamelRecord):
    exit_code: int | None = None


class Usage(CamelRecord):
    input_tokens: Count = None
    output_tokens: Count = None
    cache_read_tokens: Count = None


class Data(CamelRecord):
    session_id: str | None = None
    context: Context | str | None = None
    content: str | None = None
    source: str | None = None
    is_autopilot_continuation: bool | None = None
    is_user_requested: bool | None = None  # of a call: the person's own `!` command
    name: str | None = None
    path: str | None = None
    tool_call_id: str | None = None
    parent_tool_call_id: str | None = None
    tool_name: str | None = None
    arguments: Any = None
    success: bool | None = None
    result: Result | str | None = None
    error: Failure | str | None = None
    shell_execution: Shell | None = None
    usage: Usage | None = None


class Opened(Record):
    folder: str = ""
    workspace: str = ""  # a `.code-workspace` file


class Line(CamelRecord):
    type: str = ""
    agent_id: str | None = None  # of a subagent, whose events are mixed in with the session's
    id: str | None = None
    timestamp: Stamp = None
    data: Data | None = None


def recognises(path: Path, kind: str, keys: Collection[str]) -> bool:
    return kind in ("session.start", "user.message", "assistant.message") and "data" in keys


def describe(log: Log) -> list[Header]:
    path = log.path
    start = next((line.data for line in log.head(Line) if line.type == "session.start"), None) or Data()
    context = start.context if isinstance(start.context, Context) else Context()
    session = start.session_id or (path.parent.name if path.name == "events.jsonl" else path.stem)
    ref = file_ref(
        log, "copilot", session, context.cwd or _workspace(path).get("cwd") or _editor_folder(path)
    )
    return [Header(ref, context.branch or "", commit=context.head_commit or "")]


def read(log: Log, out: Recorder) -> None:
    workspace, unspent = _workspace(log.path), 0.0
    out.titles = [workspace.get("name", ""), workspace.get("summary", "")]
    for number, line in log.records(Line):
        data = line.data or Data()
        if (line.agent_id or data.parent_tool_call_id) and not line.type.startswith("tool."):
            continue
        out.at(number, line.id, seconds(line.timestamp))
        if line.type == "session.usage_record" and (usage := data.usage):
            unspent += sum_counts(usage.input_tokens, usage.output_tokens) - sum_counts(
                usage.cache_read_tokens
            )
        elif line.type in ("assistant.message", "tool.execution_start"):
            before = out.last_reply
            _work(out, line.type, data)
            if out.last_reply is not before:  # usage is logged before the reply that it paid for
                out.charge(unspent)
                unspent = 0
        elif line.type == "permission.completed" and data.tool_call_id in out.calls:
            out.approved(out.called(data.tool_call_id))
        elif not _event(out, line.type, data) and line.type.partition(".")[0] not in FAMILIES:
            log.unknown(line.type)


def _work(out: Recorder, kind: str, data: Data) -> None:
    if kind == "assistant.message":
        out.assistant(data.content)
    else:
        out.call(data.tool_call_id, data.tool_name, arguments_of(data.arguments))


def _event(out: Recorder, kind: str, data: Data) -> bool:
    """Record any other event, and say whether it is known."""
    if kind == "user.message":
        if data.source in (None, "user") and not data.is_autopilot_continuation:
            out.human(
                own_words.without_tags(data.content or "", "system_notification", "reminder", "skill-context")
            )
    elif kind == "tool.execution_complete":
        _result(out, data)
    elif kind == "abort":
        out.add("interruption")
    elif kind == "skill.invoked":
        out.skill(data.name or "", data.path or "")
    elif kind == "session.compaction_complete":
        out.add("compaction")
    elif kind == "system.message":
        for text in own_words.between(data.content or "", "<custom_instruction>", "</custom_instruction>"):
            out.logs_memory = True
            out.loaded("", text.strip())
    elif isinstance(data.context, Context):
        out.branch = data.context.branch or out.branch
    else:
        return False
    return True


def _result(out: Recorder, data: Data) -> None:
    if data.is_user_requested:
        return
    call = out.called(data.tool_call_id)
    if data.success is False:
        error = data.error if isinstance(data.error, Failure) else Failure(data.error)
        text = error.message or ""
        told = (outcome for start, outcome in REFUSAL_STARTS.items() if text.startswith(start))
        outcome = next(told, None) or REFUSAL_CODES.get(error.code, "error")
        out.result(call, text, outcome)
        if outcome == "user-rejected":
            out.human(text.partition("feedback:")[2], "rejection")
        return
    text = (data.result.content if isinstance(data.result, Result) else data.result) or ""
    out.result(call, text, "error" if _failed(data, text) else "ok")
    if call.action == "ask" and text.startswith(FREE_ANSWER):
        out.human(text.removeprefix(FREE_ANSWER), "typed-answer")


def _failed(data: Data, text: str) -> bool:
    if data.shell_execution:
        return bool(data.shell_execution.exit_code)
    last = text.rstrip().rpartition("\n")[2]  # older logs have only `<exited with exit code 2>`
    return last.startswith("<") and "with exit code " in last and not last.endswith(" 0>")


def _editor_folder(path: Path) -> str:
    """The folder that VS Code had open, from the `workspace.json` two levels above a transcript."""
    if path.parent.name != "transcripts":
        return ""
    try:
        opened = Log(path.parent.parent.parent / "workspace.json").document(Opened)[0]
    except (OSError, UnreadableError):
        return ""
    address = opened.folder or opened.workspace.rpartition("/")[0]
    folder = unquote(address.partition("://")[2].partition("/")[2])  # after `file://` or a remote's name
    return folder if not folder or folder[1:2] == ":" else f"/{folder}"


def _workspace(path: Path) -> dict[str, str]:
    """The values in the `workspace.yaml` beside the log."""
    if path.name != "events.jsonl" or not (file := path.with_name("workspace.yaml")).is_file():
        return {}
    from ruamel.yaml.error import YAMLError

    from retro.core.config.bounded_yaml import load_yaml

    try:
        values = load_yaml(file.read_text("utf-8-sig", "replace"))
    except YAMLError:
        return {}
    pairs = values.items() if isinstance(values, dict) else ()
    return {key: value for key, value in pairs if isinstance(value, str)}
