"""One made-up session in every format: a prompt, a failed `make check`, a reply and a second prompt."""

import json
import sqlite3
import sys
import time
from contextlib import closing
from hashlib import sha256

from tests.support.logs import ClaudeLog, CodexLog, iso, write_lines

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

FIRST, SECOND = "Get the build going", "No, that is wrong: use pnpm, never npm."
COMMAND, FAILURE, REPLY = "make check", "make: no rule for check", "I installed it with npm."
START = time.time() - 600


def text(words):
    return {"type": "text", "text": words}


def claude(home, cwd):
    return (
        ClaudeLog(home, cwd, "s-1")
        .user(FIRST)
        .shell(COMMAND, FAILURE, 2)
        .assistant(REPLY)
        .user(SECOND)
        .save()
    )


def codex(home, cwd):
    return (
        CodexLog(home, cwd, "s-1").user(FIRST).shell(COMMAND, FAILURE, 2).assistant(REPLY).user(SECOND).save()
    )


def compress(path, name):
    packed = path.with_name(name)
    packed.write_bytes(zstd.compress(path.read_bytes()))
    path.unlink()
    return packed


def codex_compressed(home, cwd):
    path = codex(home, cwd)
    return compress(path, f"{path.name}.zst")


def codex_without_envelopes(home, cwd):
    def said(role, words):
        return {"type": "message", "role": role, "content": [{"type": "input_text", "text": words}]}

    arguments = json.dumps({"command": ["bash", "-lc", COMMAND]})
    output = json.dumps({"output": FAILURE, "metadata": {"exit_code": 2, "duration_seconds": 1}})
    records = [
        {"id": "s-1", "timestamp": iso(START), "instructions": None},
        {"record_type": "state"},
        said("user", f"<environment_context>\n<cwd>{cwd}</cwd>\n</environment_context>"),
        said("user", FIRST),
        {"type": "function_call", "name": "shell", "call_id": "c", "arguments": arguments},
        {"type": "function_call_output", "call_id": "c", "output": output},
        said("assistant", REPLY),
        said("user", SECOND),
    ]
    return write_lines(home / ".codex/archived_sessions/rollout-2025-05-01-s-1.jsonl", records)


def gemini_records(cwd):
    response = {"functionResponse": {"response": {"output": f"Output: {FAILURE}\nExit Code: 2"}}}
    call = {"id": "c", "name": "run_shell_command", "args": {"command": COMMAND}, "status": "success"}
    messages = [
        {"type": "user", "content": [{"text": FIRST}]},
        {"type": "gemini", "content": "", "toolCalls": [{**call, "result": [response]}]},
        {"type": "gemini", "content": REPLY},
        {"type": "user", "content": SECOND},
    ]
    header = {"sessionId": "s-1", "projectHash": sha256(str(cwd).encode()).hexdigest()}
    return header, [{"id": f"m{n}", "timestamp": iso(START + n), **m} for n, m in enumerate(messages)]


def gemini(home, cwd):
    header, messages = gemini_records(cwd)
    path = write_lines(home / ".gemini/tmp/app/chats/session-1.jsonl", [header, *messages, messages[1]])
    (path.parent.parent / ".project_root").write_text(str(cwd))
    return path


def document(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=2))
    return path


def gemini_document(home, cwd):
    header, messages = gemini_records(cwd)
    path = home / ".gemini/tmp" / header["projectHash"] / "chats/session-1.json"
    return document(path, {**header, "messages": messages})


def pi_entries(cwd, second=SECOND):
    call = {"type": "toolCall", "id": "c", "name": "bash", "arguments": {"command": COMMAND}}
    messages = [
        {"role": "user", "content": FIRST},
        {"role": "assistant", "content": [call], "usage": {"input": 5, "output": 5}},
        {"role": "toolResult", "toolCallId": "c", "content": [text(FAILURE)], "isError": True},
        {"role": "assistant", "content": [text(REPLY)]},
        {"role": "user", "content": [text(second)]},
    ]
    entries = [{"type": "message", "id": f"{len(second)}-{n}", "message": m} for n, m in enumerate(messages)]
    header = {"type": "session", "version": 3, "id": "s-1", "cwd": str(cwd)}
    return [{**entry, "timestamp": iso(START + n)} for n, entry in enumerate([header, *entries])]


def pi(home, cwd):
    return write_lines(home / ".pi/agent/sessions/--app--/1_s-1.jsonl", pi_entries(cwd))


def openclaw_entries(cwd):
    notes = 'Sender ⟦openclaw:ctx⟧\n```json\n{\n\n"id": 1}\n```\n\nChat ⟦openclaw:ctx⟧\nNever mind.\n\n'
    recall = "<active_memory_plugin>Always use yarn.</active_memory_plugin>"
    relayed = {"role": "user", "content": "Don't do that.", "provenance": {"kind": "inter_session"}}
    entries = pi_entries(cwd, f"{notes}[Mon 2026-01-05 10:00 UTC] {SECOND}{recall}")
    return [*entries, {"type": "message", "id": "relayed", "message": relayed}]


def openclaw_archive(home, cwd):
    path = write_lines(home / ".clawdbot/agents/main/sessions/s-1.jsonl", openclaw_entries(cwd))
    return compress(path, "s-1.jsonl.reset.2026-01-05T10-00-00.zst")


def database(path, tables):
    """`tables` maps `name(columns)` to rows; a dict in a row is stored as JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as connection, connection:
        for table, rows in tables.items():
            connection.execute(f"CREATE TABLE {table}")
            for row in rows:
                values = [json.dumps(value) if isinstance(value, dict) else value for value in row]
                connection.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(row))})", values)
    return path


def openclaw(home, cwd):
    rows = [
        (
            "s-1",
            n,
            *((None, zstd.compress(json.dumps(entry).encode())) if n % 2 else (entry, None)),
            START * 1000,
        )
        for n, entry in enumerate(openclaw_entries(cwd))
    ]
    table = "transcript_events(session_id, seq, event_json, event_zstd, created_at)"
    return database(home / ".openclaw/agents/main/agent/openclaw-agent.sqlite", {table: rows})


def opencode_messages():
    state = {"status": "completed", "input": {"command": COMMAND}, "output": FAILURE, "metadata": {"exit": 2}}
    parts = [
        [text(FIRST), {**text("Called the Read tool"), "synthetic": True}],
        [{"type": "step-start"}, {"type": "tool", "tool": "bash", "state": state}, text(REPLY)],
        [text(SECOND)],
    ]
    for n, role in enumerate(["user", "assistant", "user"]):
        yield {"id": f"msg_{n}", "role": role, "time": {"created": (START + n) * 1000}}, parts[n]


def opencode_session(cwd):
    return {"id": "s-1", "projectID": "p", "directory": str(cwd), "time": {"updated": START * 1000}}


def opencode(home, cwd):
    messages = list(opencode_messages())
    tables = {
        "session(id, parent_id, directory, title, time_created)": [("s-1", None, str(cwd), "", START * 1000)],
        "message(id, session_id, time_created, data)": [(m["id"], "s-1", 0, m) for m, _ in messages],
        "part(id, message_id, session_id, data)": [
            (n, m["id"], "s-1", part) for m, parts in messages for n, part in enumerate(parts)
        ],
        "session_message(session_id, type, seq, data)": [],
    }
    return database(home / ".local/share/opencode/opencode.db", tables)


def opencode_2(home, cwd):
    rows = [
        ("s-1", m["role"], n, {"text": parts[0]["text"]} if m["role"] == "user" else {"content": parts})
        for n, (m, parts) in enumerate(opencode_messages())
    ]
    tables = {
        "session_v2(id, parent_id, directory, title, time_created)": [
            ("s-1", None, str(cwd), "", START * 1000)
        ],
        "session_message(session_id, type, seq, data)": rows,
    }
    return database(home / ".local/share/opencode/opencode.db", tables)


def opencode_files(home, cwd):
    storage = home / ".local/share/opencode/storage"
    for message, parts in opencode_messages():
        document(storage / f"message/s-1/{message['id']}.json", message)
        for n, part in enumerate(parts):
            document(storage / f"part/{message['id']}/prt_{n}.json", part)
    return document(storage / "session/p/s-1.json", opencode_session(cwd))


def opencode_export(home, cwd):
    messages = [{"info": info, "parts": parts} for info, parts in opencode_messages()]
    return document(home / "export.json", {"info": opencode_session(cwd), "messages": messages})


def copilot(home, cwd):
    result = {"success": True, "result": {"content": FAILURE}, "shellExecution": {"exitCode": 2}}
    events = [
        ("session.start", {"sessionId": "s-1", "context": {"cwd": str(cwd)}}),
        ("user.message", {"content": FIRST, "transformedContent": "<reminder>Never stop.</reminder>"}),
        ("tool.execution_start", {"toolCallId": "c", "toolName": "bash", "arguments": {"command": COMMAND}}),
        ("tool.execution_complete", {"toolCallId": "c", **result}),
        ("assistant.message", {"content": REPLY}),
        ("user.message", {"content": SECOND}),
    ]
    records = [
        {"type": kind, "data": data, "id": f"e{n}", "timestamp": iso(START + n)}
        for n, (kind, data) in enumerate(events)
    ]
    return write_lines(home / ".copilot/session-state/s-1/events.jsonl", records)


def cursor(home, cwd):
    call = {"type": "tool_use", "name": "Shell", "input": {"command": COMMAND}}
    turns = [
        ("user", [text(f"<rules>Never push.</rules>\n<user_query>\n{FIRST}\n</user_query>")]),
        ("assistant", [call, text(REPLY)]),
        ("user", [text(f"<user_query>{SECOND}</user_query>")]),
    ]
    records = [{"role": role, "message": {"content": content}} for role, content in turns]
    folder = "".join(letter if letter.isalnum() else "-" for letter in str(cwd)).strip("-")
    path = home / ".cursor/projects" / folder / "agent-transcripts/s-1/s-1.jsonl"
    return write_lines(path, [*records, {"type": "turn_ended", "status": "success"}])


WRITERS = {
    claude: "claude-code",
    **dict.fromkeys([codex, codex_compressed, codex_without_envelopes], "codex"),
    **dict.fromkeys([gemini, gemini_document], "gemini"),
    pi: "pi",
    **dict.fromkeys([openclaw, openclaw_archive], "openclaw"),
    **dict.fromkeys([opencode, opencode_2, opencode_files, opencode_export], "opencode"),
    copilot: "copilot",
    cursor: "cursor",
}
