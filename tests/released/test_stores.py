"""What format 1 stored opens whole. `record.py` made the archive, by running that release."""

import json
import re
import tarfile
import time
from pathlib import Path

import pytest

from retro.agents.clients import saved_consent, saved_wide_consent
from retro.core.store import PROMOTED, PUBLISHED, TICKETS
from tests.released.record import ALLOWED, BY_HAND, HERE, HINT, PAID, PRIVATE, ROOT, SENTENCES, said
from tests.released.test_contract import CONTRACT
from tests.support.project import Project

STORED = CONTRACT["stored"]
IDS, SESSIONS = STORED["ids"], STORED["sessions"]


def moved(data, root):
    """With the archive's root replaced, also where Claude Code has made it a folder's name."""
    old, new = str(ROOT).encode(), str(root).encode()
    return data.replace(old, new).replace(*(re.sub(rb"[^A-Za-z0-9]", b"-", path) for path in (old, new)))


@pytest.fixture
def old(tmp_path, monkeypatch):
    """The released repository and home, on the day after they were stored."""
    root = Path(f"{tmp_path}/0".ljust(len(str(ROOT)), "0"))
    if len(str(root)) > len(str(ROOT)):
        pytest.skip("the temporary folder's path is longer than the one in the archive")
    with tarfile.open(HERE / "stores.tar.xz") as archive:
        for entry in archive:
            renamed = entry.replace(name=moved(entry.name.encode(), root).decode(), deep=False)
            archive.extract(renamed, root, filter="data")
            path = root / renamed.name
            if entry.isfile() and (data := moved(path.read_bytes(), root)) != path.read_bytes():
                path.write_bytes(data)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(root / "home"))
    real_time, shift = time.time, STORED["time"] + 24 * 3600 - time.time()
    monkeypatch.setattr(time, "time", lambda: real_time() + shift)
    return Project(root / "app", root / "home")


def listed(project):
    return {lesson["id"]: lesson for lesson in project.json("list", "--all")["lessons"]}


def test_every_lesson_keeps_every_field_and_its_status(old):
    before = json.loads(moved(json.dumps(STORED["lessons"]).encode(), old.root.parent))
    assert {lesson["status"] for lesson in before} >= {"open", "waiting", "accepted", "rejected", "undone"}
    now = listed(old)
    for lesson in before:
        assert {name: now[lesson["id"]][name] for name in lesson} == lesson


def test_proposals_are_restacked_and_accepted_and_an_accepted_one_is_undone(old):
    old.commit({"AGENTS.md": "Read this first.\n\n" + old.read("AGENTS.md")})
    old.retro("restack")
    old.retro("accept", IDS["open"], IDS["published"], IDS["personal"])
    old.retro("undo", IDS["accepted"])
    memory = old.read("AGENTS.md")
    assert [name for name, sentence in SENTENCES.items() if sentence in memory] == ["open", "published"]
    assert "Answer briefly." in (old.home / ".local/share/retro/personal/AGENTS.md").read_text()


def test_decisions_still_hold(old):
    branches = old.branches()
    for name in ("rejected", "shared", "undone"):
        old.retro("learn", SENTENCES[name])
    assert old.branches() == branches


def test_a_swept_session_is_not_read_again_and_a_hint_still_adds_up(old):
    said(old, HINT)
    report = old.json("--extractor", "builtin")
    assert SESSIONS["swept"] not in [session["id"] for session in report["sessions"]]
    [lesson] = [lesson for lesson in report["lessons"] if "Alpha" in lesson["lesson"]]
    assert len(lesson["evidence"]) == 2


@pytest.mark.parametrize(("session", "sentence"), [("paid", PAID), ("by_hand", BY_HAND)])
def test_the_queue_keeps_its_sessions_and_their_answers(old, session, sentence):
    queued = {entry["id"] for entry in old.json("queue")["sessions"]}
    assert queued >= {SESSIONS["paid"], SESSIONS["by_hand"], SESSIONS["noted"]}
    lessons = old.json("record", SESSIONS[session], "--judge", "local")["lessons"]
    assert sentence in [lesson["lesson"] for lesson in lessons]


@pytest.mark.parametrize(("text", "code"), [(PRIVATE, 3), ("Globex owes us.", 3), (ALLOWED, 0)])
def test_the_guard_keeps_a_deleted_log_its_identifiers_and_its_exceptions(old, text, code):
    old.write({"thanks.txt": f"{text}\n"})
    old.git("add", "thanks.txt")
    old.retro("guard", code=code)


def test_a_merged_check_still_stops_its_command(old):
    call = {"cwd": str(old.root), "tool_name": "Bash", "tool_input": {"command": "yarn add left-pad"}}
    assert IDS["check"] in old.retro("hook", "pre-tool-use", stdin=json.dumps(call), code=2).stderr


def test_an_accept_that_was_killed_is_put_right(old):
    crashed = Project(old.root.with_name("crashed"), old.home)
    name = IDS["open"]
    assert listed(crashed)[name]["status"] == "open"
    assert crashed.git("status", "--porcelain") == ""
    crashed.retro("accept", name)
    assert SENTENCES["open"] in crashed.read("AGENTS.md")


def test_what_was_published_filed_and_promoted_is_remembered(old):
    ws = old.workspace()
    assert IDS["published"] in json.dumps(PUBLISHED.read(ws.repo))
    assert IDS["open"] in json.dumps(TICKETS.read(ws.repo))
    assert IDS["promoted"] in json.dumps(PROMOTED.read(ws.user))


def test_an_old_yes_covers_only_a_clients_own_sessions(old):
    ws = old.workspace()
    assert (saved_consent(ws, "claude"), saved_wide_consent(ws, "claude")) == (True, None)
