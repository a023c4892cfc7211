"""Damaged, odd and oversized logs: what can be read is read, and the rest is reported."""

import json
import os
import random
from contextlib import suppress
from copy import deepcopy

import pytest

from retro.core.config.schema import Config
from retro.core.errors import RetroError
from retro.core.records.user import User
from retro.core.redact import Redactor
from retro.sessions import catalog
from retro.sessions.log import MAX_LINE_BYTES
from retro.sessions.moments.scan import find_moments
from tests.sessions import samples
from tests.support.logs import ClaudeLog, CodexLog

ODD_VALUES = [None, True, -1, 1e300, 10**30, "", "\ud83d", "\0", "9999-12-31", [], [None], [[]], {}, {"a": 1}]
ROUNDS = 120


@pytest.fixture
def log(project, home):
    return ClaudeLog(home, project.root).user("Start").shell("make", "broke", 2).user("Go ön")


@pytest.mark.parametrize(
    "change",
    [
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.replace(b"\n", b"\n\n \n"),
        lambda data: data.rstrip(),
        lambda data: data.replace("ö".encode(), b"\xf6"),
        lambda data: data.replace("ö".encode(), b"\\ud83d"),
        lambda data: data.replace("ö".encode(), "\u2028\x0b".encode()),
        lambda data: data.replace(b"\n", b"\n\0\0\0", 1),
    ],
    ids=["bom", "crlf", "blank", "no-last-newline", "latin-1", "half-pair", "separators", "nul"],
)
def test_the_same_records_spelled_another_way_lose_nothing(project, log, change):
    log.path.write_bytes(change(log.save().read_bytes()))
    report = project.json("sessions")
    assert list(report["sessions"][0]["totals"].values()) == [2, 1, 1, 0, 0]
    assert (report["unparseable"], report["unknown_shapes"]) == (0, {})


def test_torn_and_unknown_records_are_counted_while_the_rest_is_read(project, log):
    log.raw({"type": "hologram"}).raw({"type": "user", "message": 5}).raw({"type": "a private remark"})
    log.path.write_bytes(b"junk\n[1]\n" + log.save().read_bytes() + b'{"type":"user","mess')
    report = project.json("moments")
    assert [moment["line"] for moment in report["moments"] if moment["kind"] == "error"] == [4]
    assert (report["unparseable"], report["unknown_shapes"]) == (3, {"user": 1})
    assert report["unknown_types"] == {"hologram": 1, "(other)": 1}
    assert "3 unparseable lines; 2 records of an unknown type (hologram" in project.retro("moments").stderr


def test_a_huge_line_and_deep_nesting_are_skipped_and_reported(project, log):
    deep = b'{"type":"user","x":' + b"[" * 200_000 + b"]" * 200_000 + b"}\n"
    log.path.write_bytes(b"x" * (MAX_LINE_BYTES * 2) + b"\n" + deep + log.save().read_bytes())
    report = project.json("moments")
    assert report["moments"][0]["line"] == 4
    assert report["unparseable"] == 1
    assert report["unreadable"] == [f"{log.path}: line 1 is over 32 MiB, and was skipped"]


def test_a_cut_off_archive_is_reported(project, home):
    path = samples.codex_compressed(home, project.root)
    path.write_bytes(path.read_bytes()[:-20])
    assert "damaged or cut off" in project.json("sessions", "--since", "all", code=None)["unreadable"][0]


def test_a_file_that_is_no_log_fails_alone_and_is_reported_among_others(project, log):
    project.write({"notes.json": '{"type": "module"}\n', "empty.jsonl": ""})
    assert "holds no record of an agent" in project.retro("moments", "notes.json", code=1).stderr
    report = project.json("moments", "notes.json", "empty.jsonl", log.save())
    assert (len(report["sessions"]), len(report["unreadable"])) == (1, 2)


def test_a_log_of_which_nothing_is_understood_is_a_failure(project, home):
    log = ClaudeLog(home, project.root).add("hologram")
    assert project.json("moments", log.save(), code=1)["unknown_types"] == {"hologram": 1}


def test_a_ruined_log_in_this_projects_folder_is_not_mistaken_for_no_session(project, log):
    log.save().write_bytes(b"\xff\x00 junk\n" * 3)
    assert project.json("moments", code=1)["unparseable"] == 3


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_pipes_and_circular_links_among_the_logs_are_passed_over(project, log):
    folder = log.save().parent
    os.mkfifo(folder / "pipe.jsonl")
    (folder / "loop.jsonl").symlink_to("loop.jsonl")
    assert len(project.json("sessions")["sessions"]) == 1


def busy_claude(home, cwd):
    log = ClaudeLog(home, cwd).loaded("CLAUDE.md", "Rules").user("Use the release skill").skill("other")
    log.reject("rm x", "No").reject("rm y").queued("Wait").title("Name").edit("a.py").read("a.py").grep("x")
    asked = {"questions": [{"question": "Which?", "options": [{"label": "A"}]}]}
    log.call("AskUserQuestion", asked, toolUseResult={**asked, "answers": {"Which?": "B"}})
    return log.call("Bash", {"command": "make", "timeout": 5}, seconds=200).assistant("Tests pass.").save()


def busy_codex(home, cwd):
    log = CodexLog(home, cwd).loaded("AGENTS.md", "Rules").user("Go").edit("a.py").reject("rm x").interrupt()
    log.add("event_msg", type="token_count", info={"total_token_usage": {"input_tokens": 9}})
    return log.add("event_msg", type="exec_command_end", call_id="c", duration={"secs": 1}).save()


def with_odd_value(value, chance):
    """A copy with one value, at any depth, replaced."""
    if not value or not isinstance(value, dict | list) or chance.random() < 0.12:
        return chance.choice(ODD_VALUES)
    copy, key = deepcopy(value), chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    copy[key] = with_odd_value(value[key], chance)
    return copy


def damaged(path, data, chance):
    if path.suffix == ".json" and chance.random() < 0.7:
        return json.dumps(with_odd_value(json.loads(data), chance), indent=1).encode()
    if path.suffix == ".jsonl" and chance.random() < 0.7:
        records = [json.loads(line) for line in data.splitlines()]
        changed = [with_odd_value(record, chance) if chance.random() < 0.5 else record for record in records]
        return "\n".join(map(json.dumps, changed)).encode()
    at = chance.randrange(len(data))
    return data[:at] + chance.randbytes(3) + data[at + chance.choice([3, 3, 50, len(data)]) :]


@pytest.mark.parametrize("write", [*samples.WRITERS, busy_claude, busy_codex])
def test_no_damage_makes_a_reader_or_a_detector_fail(write, home):
    path, chance = write(home, "/work/app"), random.Random(write.__name__)
    data, (ref,) = path.read_bytes(), catalog.identify(path)
    redactor = Redactor(Config(), User("tester", home, home, home, home, {}))
    for _ in range(ROUNDS):
        path.write_bytes(damaged(path, data, chance))
        with suppress(RetroError):
            catalog.identify(path)
        session = catalog.read(ref)
        json.dumps([session.title, *(event.text for event in session.events)], ensure_ascii=False).encode()
        assert all(moment.at.line >= 1 for moment in find_moments(session, redactor))


def test_a_half_written_last_record_does_not_count_as_read(project, home):
    log = ClaudeLog(home, project.root, "s1").user("First").user("Second")
    log.save()
    whole = log.path.read_bytes()
    lines = whole.count(b"\n")
    for data, last_line in ((whole[:-30], lines - 1), (whole[:-1], lines), (whole, lines)):
        log.path.write_bytes(data)
        assert catalog.read(catalog.identify(log.path)[0]).last_line == last_line
