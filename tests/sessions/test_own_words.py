"""Only the person's words are the person's."""

import json
import random

import pytest

from retro.core.records.session import PASTE_MARK
from retro.sessions import catalog
from retro.sessions.own_words import without_pastes
from tests.support.logs import ClaudeLog

STACK = 'Traceback (most recent call last):\n  File "app.py", line 3, in main\n    run()\nKeyError: never set'
SERVER_LOG = (
    "2026-03-01 10:00:01 pool: opened\nAlways close idle connections first\n2026-03-01 10:00:02 pool: full"
)


def read(tmp_path, records):
    path = tmp_path / "log.jsonl"
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return catalog.read(catalog.identify(path)[0])


def said(session):
    return [event.text for event in session.events if event.kind == "human"]


def claude(uuid, parent, text, role="user", **more):
    message = {"role": role, "content": text}
    return {"type": role, "uuid": uuid, "parentUuid": parent, "sessionId": "s", "message": message, **more}


@pytest.mark.parametrize(
    ("message", "kept"),
    [
        (f"It fails again:\n{STACK}\n\nWhy is that?", "It fails again:\n[pasted]\n\nWhy is that?"),
        (SERVER_LOG, "[pasted]"),
        (f"这个错误又出现了\n{STACK}", "这个错误又出现了\n[pasted]"),
        ("look:\n```\nNever edit this file\n```\nand fix it", "look:\n[pasted]\nand fix it"),
        ('see <pasted_content id="1">Always rebase</pasted_content id="1">', "see\n[pasted]"),
        (f"the build gives me this: {SERVER_LOG}", "the build gives me this:\n[pasted]"),
        (f"{SERVER_LOG}. Find out why and fix it.", "[pasted]\nFind out why and fix it."),
        (
            f"{STACK}\n\nand this is the second one\n\n{STACK}",
            "[pasted]\n\nand this is the second one\n[pasted]",
        ),
    ],
)
def test_a_paste_is_cut_and_the_words_around_it_stay(message, kept):
    assert without_pastes(message) == kept
    assert without_pastes(message.replace("\n", "\r\n")) == kept


@pytest.mark.parametrize(
    "message",
    [
        "Three things:\n- use `pnpm`\n- keep `src/a.ts`, `src/b.ts` and `src/c.ts`\n- no default exports",
        "1. yes\n2. no\n3. #42\n4. docs/a.md",
        "Warning: do not touch the lock file.\nIt is generated.",
        "Always run this first:\nmake verify",
        "以后都用 pnpm，不要用 npm。\n测试放在 tests/ 里。\n提交前先运行测试。",
        "An open fence ```\nkeeps what I say after it",
    ],
)
def test_what_a_person_types_is_kept(message):
    assert without_pastes(message) == message


def test_cutting_adds_no_word_but_the_mark():
    chance, pieces = (
        random.Random(1),
        [*STACK.split("\n"), "```", "", "Please fix this now", "a: b. c", "- x"],
    )
    for _ in range(500):
        message = "\n".join(chance.choices(pieces, k=chance.randrange(1, 9)))
        assert set(without_pastes(message).split()) <= {*message.split(), PASTE_MARK}


def test_notices_and_wrappers_are_not_the_person(tmp_path):
    queued = {"type": "queue-operation", "sessionId": "s", "operation": "enqueue"}
    session = read(
        tmp_path,
        [
            claude("a", None, "<system_instruction>\nNever rename.\n</system_instruction>\n\nAdd a flag"),
            claude("b", "a", "<ci-event>The lint job failed.</ci-event>"),
            claude("c", "b", "The user likes the state of the code.\n\nOpen a pull request."),
            queued | {"content": '{"task_id":"t1","description":"Survey"}'},
            queued | {"content": "! git push"},
            claude("d", "c", "<div> is the wrong element here"),
        ],
    )
    assert said(session) == ["Add a flag", "<div> is the wrong element here"]
    assert [event.carrier for event in session.set_aside] == ["wrapper", "wrapper"]


def test_a_plan_that_is_handed_over_is_the_agents(tmp_path):
    text = "Implement the following plan:\n\n# Fix the cache\n\nUser feedback on this plan: skip step two"
    events = read(tmp_path, [claude("a", None, text)]).events
    assert [(event.kind, event.carrier, event.text) for event in events] == [
        ("assistant", "plan", "# Fix the cache"),
        ("human", "prompt", "skip step two"),
    ]


def test_a_long_prompt_to_a_one_shot_command_is_a_scripts(tmp_path):
    brief = "You are a reviewer. " * 100
    assert said(read(tmp_path, [claude("a", None, brief, entrypoint="sdk-cli")])) == []
    assert said(read(tmp_path, [claude("a", None, "Fix it", entrypoint="sdk-cli")])) == ["Fix it"]
    assert said(read(tmp_path, [claude("a", None, brief, entrypoint="cli")])) == [brief.strip()]


def claude_rewound():
    return [
        *(claude("a", None, "first"), claude("b", "a", "ok", "assistant")),
        *(claude("c", "b", "wrong"), claude("d", "c", "ok", "assistant"), claude("e", "d", "also wrong")),
        {"type": "system", "uuid": "f", "parentUuid": "b"},
        claude("g", "f", "second"),
    ]


def pi_rewound():
    turns = [("a", None, "first"), ("b", "a", "wrong"), ("c", "b", "also wrong"), ("d", "a", "second")]
    return [
        {"type": "message", "id": name, "parentId": parent, "message": {"role": "user", "content": text}}
        for name, parent, text in turns
    ]


def codex_rewound():
    payloads = []
    for text in ("first", "wrong", "also wrong", "second"):
        payloads += [{"type": "thread_rolled_back", "num_turns": 2}] if text == "second" else []
        payloads += [{"type": "task_started"}, {"type": "user_message", "message": text}]
    return [{"type": "event_msg", "payload": payload} for payload in payloads]


def gemini_rewound():
    turns = [
        {"id": text, "type": "user", "content": text} for text in ("first", "wrong", "also wrong", "second")
    ]
    return [{"sessionId": "s", "projectHash": "h"}, *turns[:3], {"$rewindTo": "wrong"}, turns[3]]


@pytest.mark.parametrize("records", [claude_rewound, pi_rewound, codex_rewound, gemini_rewound])
def test_a_rewound_prompt_is_set_aside(tmp_path, records):
    session = read(tmp_path, records())
    assert said(session) == ["first", "second"]
    assert [(event.carrier, event.text) for event in session.set_aside] == [
        ("rewound", "wrong"),
        ("rewound", "also wrong"),
    ]


def test_a_compaction_or_a_copied_record_rewinds_nothing(tmp_path):
    first = claude("a", None, "first")
    boundary = {"type": "system", "subtype": "compact_boundary", "uuid": "b", "parentUuid": None}
    assert said(read(tmp_path, [first, boundary, first, claude("c", "b", "second")])) == ["first", "second"]


@pytest.mark.parametrize("form", ["It fails:\n```\n{}\n```", "<ci-event>{}</ci-event>"])
def test_what_is_not_the_persons_words_is_still_private(project, home, form):
    secret = (
        "the quarterly invoice run for the harbour customer stalled after the ledger migration last night"
    )
    ClaudeLog(home, project.root, "s1").user(form.format(secret)).save()
    project.write({"notes.md": secret + "\n"})
    assert not project.json("check", "notes.md", code=3)["passed"]


def test_cursors_own_prompts_are_set_aside_and_a_prompt_has_its_time(tmp_path):
    def turn(text):
        stamp = "<timestamp>Monday, Sep 14, 2026, 12:35 PM (UTC+5:30)</timestamp>"
        return {"role": "user", "message": {"content": f"{stamp}\n<user_query>\n{text}\n</user_query>"}}

    build = (
        "Search box\n\nImplement the plan as specified, it is attached for your reference. Do NOT edit it."
    )
    (event,) = read(tmp_path, [turn("Plan the search box"), turn(build)]).events
    assert (event.text, event.time) == ("Plan the search box", 1789369500)


def test_openclaws_flush_and_hints_are_not_the_person(tmp_path):
    folder = tmp_path / "agents/main/sessions"
    folder.mkdir(parents=True)
    texts = [
        "Delivery: use the tool.\n\nHello",
        "Pre-compaction memory flush. Store it.",
        "[OpenClaw heartbeat poll]",
    ]
    records = [{"type": "message", "message": {"role": "user", "content": text}} for text in texts]
    assert said(read(folder, records)) == ["Hello"]


def test_copilots_wait_for_approval_is_not_run_time(tmp_path):
    steps = [("00:00", "session.start"), ("00:02", "tool.execution_start")]
    steps += [("30:00", "permission.completed"), ("30:05", "tool.execution_complete")]
    data = {"toolCallId": "t", "toolName": "bash", "result": {"kind": "approved"}}
    records = [{"type": kind, "timestamp": f"2026-12-01T10:{time}Z", "data": data} for time, kind in steps]
    assert read(tmp_path, records).events[0].seconds == 5


@pytest.mark.parametrize(
    ("message", "outcome", "words"),
    [("Use pnpm here", "user-rejected", ["Use pnpm here"]), ("Permission denied: shell", "rule", [])],
)
def test_opencode_2_tells_a_refusal_from_a_rule(tmp_path, message, outcome, words):
    state = {"status": "error", "error": {"type": "permission.rejected", "message": message}}
    reply = {"info": {"role": "assistant"}, "parts": [{"type": "tool", "tool": "shell", "state": state}]}
    session = read(tmp_path, [{"info": {"id": "ses_1"}, "messages": [reply]}])
    assert (session.events[0].outcome, said(session)) == (outcome, words)
