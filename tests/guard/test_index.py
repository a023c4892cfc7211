"""The index keeps itself current, holds no text, and never passes what it could not check."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from retro.guard.index import ingest
from retro.guard.index.lookup import Index
from tests.guard.samples import AGENT, PERSON, blocked, first, hits, noise, stage
from tests.support.logs import ClaudeLog

LATER = "Remind the accountant that both warehouses close early on the last Friday of June"


@pytest.fixture
def state(home):
    return home / ".local/state/retro"


def test_it_holds_no_text_and_is_private(project, log, state):
    project.retro("guard")
    stored = b"".join(path.read_bytes() for path in state.iterdir()).lower()
    assert not [
        word for word in (*PERSON.split(), log.id) if len(word) > 6 and word.lower().encode() in stored
    ]
    if os.name == "posix":
        assert {path.stat().st_mode & 0o777 for path in state.iterdir()} == {0o600}
        assert state.stat().st_mode & 0o777 == 0o700


def test_it_catches_up_and_outlives_the_log(project, log):
    assert not blocked(project, {"AGENTS.md": LATER})
    log.user(LATER).save()
    assert hits(project)
    log.path.unlink()
    assert hits(project)


def test_a_half_written_line_is_read_once_it_is_whole(project, log):
    whole = log.user(LATER).save().read_bytes()
    log.path.write_bytes(whole[:-40])
    assert blocked(project, {"a/AGENTS.md": LATER, "b/AGENTS.md": PERSON}) == {"b/AGENTS.md"}
    log.path.write_bytes(whole)
    assert len(hits(project)) == 2


@pytest.mark.parametrize("padding", [0, 30])
def test_a_rewritten_log_is_read_from_its_start(project, log, padding):
    project.retro("guard")
    log.records.clear()
    log.user(LATER)
    for _ in range(padding):
        log.assistant("Working.")
    log.save()
    assert len(blocked(project, {"a/AGENTS.md": LATER, "b/AGENTS.md": PERSON})) == 2


def test_a_log_that_is_cut_off_is_private_all_through(project, home):
    chats = home / ".gemini/tmp/app/chats"
    chats.mkdir(parents=True)
    (chats / "session-1.json").write_text(
        f'{{\n"messages": [{{"type": "user", "content": "{PERSON}"}}, {{"ty'
    )
    assert blocked(project, {"AGENTS.md": first(8), "app.py": "pass\n"}) == {"AGENTS.md"}


def test_a_log_that_cannot_be_read_is_no_pass(project, home):
    (home / ".local/share/opencode").mkdir(parents=True)
    (home / ".local/share/opencode/opencode.db").write_bytes(b"SQLite format 3\0" + b"\xff" * 4000)
    assert "opencode.db" in project.retro("guard", code=4).stderr


@pytest.mark.parametrize("damaged", ["guard-index.sqlite", "guard.key"])
def test_damage_fails_closed_once_and_then_mends(project, log, state, damaged):
    stage(project, {"AGENTS.md": PERSON})
    project.retro("guard", code=3)
    (state / damaged).write_bytes(b"damage" * 2000)
    assert "damaged" in project.retro("guard", code=4).stderr
    project.retro("guard", code=3)


def test_a_missing_index_is_built_again(project, log, state):
    project.retro("guard")
    (state / "guard-index.sqlite").unlink()
    assert blocked(project, {"AGENTS.md": PERSON})


def test_a_state_folder_that_cannot_be_made_is_no_pass(project, home):
    (home / ".local").write_text("a file")
    project.retro("guard", code=4)


DIE_AT = """
import os, sqlite3, sys
from retro.cli.main import main
steps, connect = [int(sys.argv.pop())], sqlite3.connect
def count(statement):
    steps[0] -= 1
    if not steps[0]:
        os._exit(9)
def dying(*args, **options):
    db = connect(*args, **options)
    db.execute("PRAGMA cache_size = 1")
    db.set_trace_callback(count)
    return db
sqlite3.connect = dying
main()
"""


@pytest.mark.parametrize("statement", [2, 5, 10, 16, 1500])
def test_a_build_that_is_killed_recovers(project, log, state, statement):
    log.assistant(" ".join(noise(6, seed=seed) for seed in range(3000))).save()
    stage(project, {"AGENTS.md": AGENT})
    project.run(sys.executable, "-c", DIE_AT, "guard", statement, code=9)
    project.retro("guard", code=3)
    assert sorted(path.name for path in state.iterdir()) == ["guard-index.sqlite", "guard.key"]


def test_builds_at_the_same_time_all_find_the_copy(project, log):
    stage(project, {"AGENTS.md": PERSON})
    command = [sys.executable, "-m", "retro", "guard"]
    runs = [subprocess.Popen(command, cwd=project.root, stdout=subprocess.DEVNULL) for _ in range(4)]
    assert [run.wait() for run in runs] == [3] * 4


def test_reading_and_saving_in_small_steps_loses_nothing(project, home, monkeypatch):
    said = [" ".join(noise(5, seed=(message, word)) for word in range(40)) for message in range(12)]
    log = ClaudeLog(home, project.root)
    for text in said:
        log.user(text)
    log.save()
    for name, value in {"BYTES_A_READ": 900, "WINDOWS_A_SAVE": 50, "PIECE_CHARACTERS": 70}.items():
        monkeypatch.setattr(ingest, name, value)
    index = Index(project.workspace())
    index.catch_up(lambda *progress: None)
    assert [len(index.look_up(text.lower().split(), range(33))) for text in said] == [33] * 12


CLIENT_FOLDERS = {
    "claude": ".claude",
    "codex": ".codex",
    "gemini": ".gemini",
    "pi": ".pi/agent",
    "copilot": ".copilot",
}


def test_the_real_clients_logs_are_all_read(project, home, shared):
    """Each client's correction is made long enough to be a copy, with words of its own."""
    said = {}
    for client in sorted(shared("clients").glob("*-[0-9]*")):
        said[client.name] = f"npm {' '.join(noise(5, seed=(client.name, word)) for word in range(8))}"
        for path in (*client.rglob("*.jsonl"), *client.glob("*.sql")):
            text = path.read_text("utf-8").replace("never npm", f"never {said[client.name]}")
            if path.suffix == ".sql":
                (home / ".local/share/opencode").mkdir(parents=True)
                sqlite3.connect(home / ".local/share/opencode/opencode.db").executescript(text)
            else:
                copy = home / CLIENT_FOLDERS[client.name.partition("-")[0]] / path.relative_to(client)
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_text(text, "utf-8")
    files = {f"{name}/AGENTS.md": text for name, text in said.items() if "automode" not in name}
    assert len(files) == 11
    assert blocked(project, files) == set(files)


def test_a_folder_of_logs_that_cannot_be_listed_is_no_pass(project, home):
    # Permissions do not stop root, who often runs the tests; a name that is too long stops anyone.
    done = project.retro("guard", env={"CLAUDE_CONFIG_DIR": str(home / ("x" * 300))}, code=4)
    assert "cannot list the logs" in done.stderr


def test_install_fills_up_an_index_that_took_less_from_the_logs(project, home):
    project.write({"private.txt": AGENT})
    log = ClaudeLog(home, project.root).user(PERSON).read(str(project.root / "private.txt"), AGENT)
    log.save()
    project.retro("guard")
    with closing(sqlite3.connect(home / ".local/state/retro/guard-index.sqlite")) as db:
        db.execute("PRAGMA application_id = 0")
    project.write({".gitignore": "private.txt\n", "a/AGENTS.md": PERSON, "b/AGENTS.md": AGENT})
    project.git("add", "-A")
    assert {hit["path"] for hit in hits(project)} == {"a/AGENTS.md"}
    project.retro("guard", "install")
    assert {hit["path"] for hit in hits(project)} == {"a/AGENTS.md", "b/AGENTS.md"}
