"""Logs that the real clients wrote. Skipped without the data folder."""

import json
import sqlite3
from contextlib import closing

import pytest

from retro.sessions import catalog

# Typed messages (in refusals and commands too), errors and blocks, and the refused or stopped calls.
EXPECTED = {
    "claude-2.1.358-interactive/projects/*/*.jsonl": (
        9,  # and one that was taken back before any reply
        2,
        "user-rejected user-rejected interruption block",
    ),
    "claude-2.1.358-headless/projects/*/1111*.jsonl": (3, 5, "rule rule block"),
    "claude-2.1.358-automode/projects/*/*.jsonl": (1, 1, "automode-unavailable"),
    "claude-2.0.76-interactive/projects/*/3*.jsonl": (6, 1, "user-rejected user-rejected interruption"),
    "codex-0.177.3-interactive/sessions/*/*/*/*.jsonl": (5, 2, "block user-rejected interruption"),
    "codex-0.177.3-exec/sessions/*/*/*/*681b.jsonl": (3, 3, "rule"),
    "codex-0.104.0-exec/sessions/*/*/*/*.jsonl": (2, 3, "rule"),
    "gemini-0.72.0-interactive/tmp/*/chats/*.jsonl": (4, 1, "user-rejected interruption"),
    "gemini-0.72.0-headless/tmp/*/chats/*.jsonl": (2, 4, "rule block"),
    "pi-0.73.1/sessions/*/*.jsonl": (2, 2, ""),
    "opencode-1.19.5/opencode.sql": (2, 3, "rule rule"),
    "copilot-1.0.102/session-state/*/events.jsonl": (2, 3, "rule"),
}


@pytest.mark.parametrize("pattern", EXPECTED)
def test_each_clients_log_is_read_in_full(pattern, project, shared, tmp_path):
    (path,) = shared("clients").glob(pattern)
    if path.suffix == ".sql":
        script, path = path.read_text("utf-8"), tmp_path / "opencode.db"
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(script)
    report = project.json("moments", path)
    (session,) = report["sessions"]
    stopped = [
        m["how"] or m["kind"] for m in report["moments"] if m["kind"] in ("refusal", "block", "interruption")
    ]
    messages, errors, expected = EXPECTED[pattern]
    assert (session["totals"]["human_messages"], session["totals"]["tool_errors"]) == (messages, errors)
    assert sorted(stopped) == sorted(expected.split())
    assert session["cwd"].endswith("/app")
    assert not any(report[key] for key in ("unreadable", "unparseable", "unknown_types", "unknown_shapes"))
    if "automode" not in pattern:
        assert any(
            "pnpm" in m["excerpt"] for m in report["moments"] if m["kind"] in ("correction", "preference")
        )
        assert any("make check" in m["excerpt"] for m in report["moments"] if m["kind"] == "error")


def test_a_real_fork_repeats_no_moment(project, shared):
    logs = sorted(shared("clients").glob("claude-2.1.358-headless/projects/*/*.jsonl"))
    together, alone = project.json("moments", *logs)["moments"], project.json("moments", logs[0])["moments"]
    assert len(logs) == 2
    assert sorted(m["record"] for m in together) == sorted(m["record"] for m in alone)


def test_the_messages_found_in_real_sessions_are_the_labelled_ones(shared):
    data = shared("transcripts")
    labels = [json.loads(line) for line in (data / "labels.jsonl").read_text("utf-8").splitlines()]
    found = set()
    for file in {label["file"] for label in labels}:
        (ref,) = catalog.identify(data / "home" / file)
        typed = [event for event in catalog.read(ref).events if event.kind == "human"]
        found |= {(file, event.line) for event in typed[1:]}
    assert found == {(label["file"], label["line"]) for label in labels}
