"""Every format gives the same session, and each agent's traps are avoided."""

import json
import sqlite3
from contextlib import closing

import pytest

from retro.sessions import catalog
from tests.sessions import samples
from tests.support.logs import REFUSED, ClaudeLog, CodexLog, iso, write_lines


def read(path):
    (ref,) = catalog.identify(path)
    return catalog.read(ref)


def typed(log):
    return [(event.text, event.carrier) for event in read(log.save()).events if event.kind == "human"]


def calls(path):
    return [event for event in read(path).events if event.kind == "call"]


@pytest.mark.parametrize("write", samples.WRITERS)
def test_each_format_gives_the_same_events(write, home):
    session = read(write(home, "/work/app"))
    failed = "unknown" if write is samples.cursor else "error"
    assert (session.ref.id, session.ref.agent) == ("s-1", samples.WRITERS[write])
    assert [(event.kind, event.command or event.text, event.outcome) for event in session.events] == [
        ("human", samples.FIRST, "ok"),
        ("call", samples.COMMAND, failed),
        ("assistant", samples.REPLY, "ok"),
        ("human", samples.SECOND, "ok"),
    ]
    assert session.unread == type(session.unread)()


def test_every_agents_session_in_this_repository_is_found_and_no_other(project, home, tmp_path):
    writers = [write for write in samples.WRITERS if write.__name__ in {*samples.WRITERS.values(), "claude"}]
    for write in writers:
        write(home, project.root)
    report = project.json("moments")
    corrected = {moment["path"] for moment in report["moments"] if moment["kind"] == "correction"}
    assert sorted(session["agent"] for session in report["sessions"]) == sorted(set(samples.WRITERS.values()))
    assert corrected == {session["path"] for session in report["sessions"]}
    assert type(project).create(tmp_path / "other", home).json("sessions")["sessions"] == []


@pytest.mark.parametrize(
    "write",
    [
        samples.codex_compressed,
        samples.codex_without_envelopes,
        samples.gemini_document,
        samples.openclaw_archive,
        samples.opencode_2,
        samples.opencode_files,
    ],
)
def test_older_and_archived_logs_are_found(write, project, home):
    write(home, project.root)
    assert [session["cwd"] for session in project.json("sessions")["sessions"]] == [str(project.root)]


def test_a_session_that_moved_to_a_database_is_listed_once(project, home):
    samples.opencode_files(home, project.root)
    path = samples.opencode(home, project.root)
    assert [session["path"] for session in project.json("sessions")["sessions"]] == [str(path)]


def test_rows_still_in_the_write_ahead_log_are_read(home):
    path = samples.opencode(home, "/work/app")
    with closing(sqlite3.connect(path, isolation_level=None)) as writer:
        writer.execute("PRAGMA journal_mode = WAL")
        writer.execute(
            "INSERT INTO part VALUES (9, 'msg_2', 's-1', ?)", [json.dumps(samples.text("Also this."))]
        )
        assert read(path).events[-1].text.endswith("Also this.")


def test_in_a_single_document_a_line_is_that_of_the_messages_id(home):
    path = samples.gemini_document(home, "/work/app")
    last = read(path).events[-1]
    assert path.read_text().split("\n")[last.line - 1].strip() == '"id": "m3",'


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("Don't edit that.", {"isMeta": True}),
        ("Don't edit that.", {"isSidechain": True}),
        ("Don't edit that.", {"isCompactSummary": True}),
        ("Don't edit that.", {"origin": {"kind": "peer"}}),
        ("Don't edit that.", {"promptSource": "suggestion_accepted"}),
        ("This session is being continued from a previous one. Don't edit that.", {}),
        ("<task-notification>Don't edit that.</task-notification>", {}),
        ("<system-reminder>Don't edit that.</system-reminder>", {}),
        ('<teammate-message from="a">Don\'t edit that.</teammate-message>', {}),
        ("<bash-input>git status</bash-input>", {}),
        ("<command-name>/model</command-name><command-args>fast</command-args>", {}),
        ("Implement the following plan:\n\nDon't edit that.", {}),
    ],
)
def test_claudes_machine_text_is_not_the_person(home, text, fields):
    assert typed(ClaudeLog(home, "/work/app").user("Start").user(text, **fields)) == [("Start", "prompt")]


def test_the_persons_words_are_found_wherever_claude_puts_them(home):
    log = ClaudeLog(home, "/work/app").user("<ide_opened_file>a.py</ide_opened_file>Start")
    log.reject("npm i", "Use pnpm").call("Bash", {}, f"{REFUSED}the user said:\nOld words", error=True)
    log.raw({"type": "queue-operation", "operation": "enqueue", "content": "Mid-turn"}).queued("Mid-turn")
    log.user("<command-name>/fix</command-name>\n<command-args>keep the old name too</command-args>")
    questions = [{"question": key, "options": [{"label": "pytest"}]} for key in "ab"]
    answers = {"questions": questions, "answers": {"a": "pytest", "b": "Neither of them"}}
    log.call("AskUserQuestion", {"questions": questions}, toolUseResult=answers).shell("ls")
    log.records[-1]["message"]["content"].append(samples.text("Yes, and then stop"))
    assert typed(log) == [
        ("Start", "prompt"),
        ("Use pnpm", "rejection"),
        ("Old words", "rejection"),
        ("Mid-turn", "queued"),
        ("keep the old name too", "command-args"),
        ("Neither of them", "typed-answer"),
        ("Yes, and then stop", "prompt"),
    ]


@pytest.mark.parametrize(
    ("operation", "then", "expected"),
    [
        ("remove", None, [("Wait", "queue-only")]),
        ("dequeue", "Wait", [("Wait", "prompt")]),
        ("popAll", None, []),
    ],
)
def test_a_queued_message_counts_once_or_not_at_all(home, operation, then, expected):
    log = ClaudeLog(home, "/work/app").assistant("Working")
    log.raw({"type": "queue-operation", "operation": "enqueue", "content": "Wait"})
    log.raw({"type": "queue-operation", "operation": operation})
    assert typed(log.user(then) if then else log) == expected


@pytest.mark.parametrize(
    ("output", "kind", "source", "outcome"),
    [
        ("Exit code 1\nThe user doesn't want to proceed with this tool use", None, None, "error"),
        ("Exit code 137\n[Request interrupted by user for tool use]", None, None, "interrupted"),
        ("Some new wording", "user-rejected", "config", "rule"),
        ("Some new wording", "user-rejected", "user_reject", "user-rejected"),
        ("Some new wording", "permission-rule", "hook", "hook"),
        ("Some new wording", "automode-blocked", None, "automode-blocked"),
        ("Some new wording", "automode-parsing-error", None, "automode-unavailable"),
        ("Permission to use Bash with command rm has been denied.", None, None, "rule"),
        ("PreToolUse:Bash hook error: no", None, None, "hook"),
    ],
)
def test_claude_tells_who_stopped_a_call(home, output, kind, source, outcome):
    fields = {"toolDenialKind": kind, "permissionDecision": {"source": source}}
    (call,) = calls(ClaudeLog(home, "/work/app").call("Bash", {}, output, True, **fields).save())
    assert call.outcome == outcome


def test_a_forks_prompt_that_is_queued_before_the_copied_history_counts_once(home):
    log = ClaudeLog(home, "/work/app").raw(
        {"type": "queue-operation", "operation": "enqueue", "content": "New"}
    )
    log.raw({"type": "queue-operation", "operation": "dequeue"}).user("Copied").assistant("Done").user("New")
    assert typed(log) == [("Copied", "prompt"), ("New", "prompt")]


def test_tokens_are_counted_once_for_all_blocks_of_a_reply(home):
    log = ClaudeLog(home, "/work/app").assistant("One").assistant("Two")
    log.records[1]["message"]["id"] = log.records[0]["message"]["id"]
    log.assistant("Three").records[2]["message"]["usage"] = {"input_tokens": "n/a", "output_tokens": 7.0}
    assert sum(event.tokens for event in read(log.save()).events) == 107


@pytest.mark.parametrize(
    ("output", "outcome"),
    [
        ("Exit code: 0\nWall time: 1 seconds\nOutput:\nExit code: 1\naborted by user", "ok"),
        ("Exit code: 2\nWall time: 1 seconds\nOutput:\n", "error"),
        ("apply_patch verification failed: no such lines", "error"),
        ("patch rejected by user", "user-rejected"),
        ("Wall time: 1.9 seconds\naborted by user", "interrupted"),
        ("Command blocked by PreToolUse hook: no", "hook"),
        ("This action was rejected due to unacceptable risk", "automode-blocked"),
        ("Notes from a server:\nthe call was rejected by user 7", "ok"),
    ],
)
def test_codex_results_are_judged_by_their_header(home, output, outcome):
    (call,) = calls(CodexLog(home, "/work/app").call("shell_command", {"command": "x"}, output).save())
    assert call.outcome == outcome


def test_a_long_codex_command_gets_the_time_and_the_failure_that_later_calls_bring(home):
    log = CodexLog(home, "/work/app")
    log.call(
        "exec_command",
        {"cmd": "make"},
        "Wall time: 10 seconds\nProcess running with session ID 7\nOutput:\na",
    )
    log.call(
        "write_stdin", {"session_id": 7}, "Wall time: 200 seconds\nProcess exited with code 2\nOutput:\nb"
    )
    command, poll = calls(log.save())
    assert (command.outcome, command.seconds, command.text, poll.outcome) == ("error", 210, "ab", "ok")


def test_codex_keeps_the_typed_part_of_an_ide_prompt_and_what_was_loaded(home):
    log = CodexLog(home, "/work/app").loaded("AGENTS.md", "Mine\n\n--- project-doc ---\n\nOurs")
    log.user("# Context from my IDE\n## Open tabs\n## My request for Codex:\nRename it")
    assert [event.text for event in read(log.save()).events] == ["Mine", "Ours", "Rename it"]


def test_an_older_codex_fork_does_not_repeat_its_parents_history(home):
    parent = CodexLog(home, "/work/app").user("Copied")
    fork = CodexLog(home, "/work/app")
    fork.records += [{**record, "timestamp": iso(fork.now)} for record in parent.records]
    assert typed(fork.user("New")) == [("New", "prompt")]


def test_a_codex_subagent_has_a_parent_and_no_person(home):
    log = CodexLog(home, "/work/app").user("Don't edit anything.")
    log.records[0]["payload"]["source"] = {"subagent": {"thread_spawn": {"parent_thread_id": "p"}}}
    session = read(log.save())
    assert (session.ref.parent, session.mode, session.events) == ("p", "subagent", ())


def test_a_refusal_that_gemini_erases_later_is_kept(home):
    header, messages = samples.gemini_records("/work/app")
    denied = {
        "functionResponse": {"response": {"error": "[Operation Cancelled] Reason: User denied execution."}}
    }
    messages[1]["toolCalls"][0] |= {"status": "cancelled", "result": [denied]}
    erasures = [{"$patch": {"removeIds": ["m1"]}}, {"$rewindTo": "m0"}, {"$set": {"messages": messages[:1]}}]
    (call,) = calls(write_lines(home / "session.jsonl", [header, *messages, *erasures]))
    assert (call.outcome, call.line) == ("user-rejected", 3)


def test_reading_on_from_an_offset_takes_whole_records_only(home):
    log = ClaudeLog(home, "/work/app").user("One").shell("ls", "listed").user("Two")
    lines = log.save().read_bytes().splitlines(keepends=True)
    (ref,) = catalog.identify(log.path)
    log.path.write_bytes(b"".join(lines[:2]) + lines[2][:30])
    first, offset = catalog.read_from(ref, 0)
    log.save()
    second, offset = catalog.read_from(ref, offset, limit=1)
    third, offset = catalog.read_from(ref, offset)
    assert [[event.text for event in part.events] for part in (first, second, third)] == [
        ["One", ""],
        ["listed"],
        ["Two"],
    ]
    assert (offset, first.unread.unparseable) == (log.path.stat().st_size, 0)


def test_copilot_tells_the_person_from_subagents_autopilot_and_hooks(home):
    def event(kind, agent=None, **data):
        return {"type": kind, "data": data, **({"agentId": agent} if agent else {})}

    def call(key, tool, **result):
        start = event("tool.execution_start", toolCallId=key, toolName=tool)
        return [start, event("tool.execution_complete", toolCallId=key, **result)]

    def denied(key, message):
        return call(key, "bash", success=False, error={"code": "denied", "message": message})

    records = [
        event("session.start", sessionId="s-1"),
        event("user.message", "helper", content="Don't edit anything."),
        event("abort", "helper", reason="user_initiated"),
        event("user.message", content="Keep going.", isAutopilotContinuation=True),
        event("tool.execution_complete", toolCallId="own", success=False, isUserRequested=True),
        *denied("a", "Denied by preToolUse hook: no"),
        *denied("b", "The user rejected this tool call. User feedback: keep the build"),
        *call("c", "ask_user", success=True, result={"content": "User selected: Red"}),
        *call("d", "ask_user", success=True, result={"content": "User responded: neither one"}),
        event("abort", reason="user_initiated"),
    ]
    events = read(write_lines(home / "events.jsonl", records)).events
    assert [event.text for event in events if event.kind == "human"] == ["keep the build", "neither one"]
    assert [event.outcome for event in events if event.kind == "call"] == [
        "hook",
        "user-rejected",
        "ok",
        "ok",
    ]
    assert [event.kind for event in events].count("interruption") == 1


def test_a_free_answer_is_the_persons_in_gemini_and_opencode_and_a_picked_option_is_not(home):
    asked, answers = {"questions": [{"options": [{"label": "Red"}]}] * 2}, ["Red", "neither one"]
    response = {"output": json.dumps({"answers": dict(enumerate([*answers, "No"]))})}
    call = {"name": "ask_user", "args": asked, "status": "success"}
    message = {
        "type": "gemini",
        "toolCalls": [{**call, "result": [{"functionResponse": {"response": response}}]}],
    }
    state = {"status": "completed", "input": asked, "metadata": {"answers": [[text] for text in answers]}}
    reply = {"info": {"role": "assistant"}, "parts": [{"type": "tool", "tool": "question", "state": state}]}
    logs = {"gemini.jsonl": message, "opencode.json": {"info": {"id": "ses_1"}, "messages": [reply]}}
    for name, record in logs.items():
        events = read(write_lines(home / name, [record])).events
        assert [event.text for event in events if event.kind == "human"] == ["neither one"]


def test_a_stray_windows_1252_byte_costs_no_message(home):
    path = ClaudeLog(home, "/work/app").user("Don’t touch the café menu.").save()
    path.write_bytes(path.read_text("utf-8").encode("cp1252"))
    assert read(path).events[0].text == "Don\ufffdt touch the caf\ufffd menu."
