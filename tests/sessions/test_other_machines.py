"""Logs from other machines, and the places where retro looks on this one."""

import json
import shutil
import time

import pytest

from retro.core.known_agents import AGENTS
from retro.sessions import catalog
from retro.sessions.select import Selection, key, select
from tests.sessions import samples
from tests.support.checkpoints import publish
from tests.support.logs import ClaudeLog, CodexLog

DAY = 86_400


@pytest.fixture
def laptop(tmp_path):
    (tmp_path / "laptop").mkdir()
    return tmp_path / "laptop"


def session(home, cwd, name, ago=600):
    log = ClaudeLog(home, cwd, name, time.time() - ago).user(f"Work on {name}")
    log.save()
    return log


def codex_session(home, cwd, name, **git):
    log = CodexLog(home, cwd, name, time.time() - 600).user("Work")
    log.save()
    first, *rest = log.path.read_text().splitlines(keepends=True)
    start = json.loads(first)
    start["payload"]["git"] = git
    log.path.write_text("".join([json.dumps(start) + "\n", *rest]))


def listed(project, *args):
    return sorted(row["id"] for row in project.json("sessions", *args)["sessions"])


def test_a_copy_is_matched_by_folder_name(project, laptop):
    folders = {"mac": "/Users/kim/code/app", "sub": "/workspaces/app/web", "win": "C:\\src\\App"}
    for name, cwd in (folders | {"other": "/Users/kim/code/apple", "user": "/home/app/blog"}).items():
        session(laptop, cwd, name)
    assert listed(project) == []
    assert listed(project, "--logs", laptop) == sorted(folders)
    assert len(listed(project, "--logs", laptop, "--any-project")) == 5
    assert listed(project, "--logs", laptop, "oth") == ["other"]
    assert listed(project, "--logs", laptop, "--current") == []


def test_a_remote_or_a_commit_outweighs_the_folders_name(project, laptop):
    project.git("remote", "add", "origin", "https://example.com/team/shop.git")
    codex_session(laptop, "/work", "remote", repository_url="git@example.com:team/shop.git")
    codex_session(laptop, "/work", "commit", commit_hash=project.git("rev-parse", "HEAD").strip())
    codex_session(laptop, "/src/shop", "named")
    codex_session(laptop, "/src/app", "namesake", repository_url="git@example.com:them/app.git")
    assert listed(project, "--logs", laptop) == ["commit", "named", "remote"]


@pytest.mark.parametrize("sample", ["claude", "codex", "gemini", "pi", "opencode", "copilot", "cursor"])
def test_every_agents_logs_are_found_in_a_copy(project, laptop, sample):
    getattr(samples, sample)(laptop, project.root.parent / "gone" / "app")
    assert len(listed(project, "--logs", laptop, "--since", "all")) == 1


def test_an_agents_own_folder_will_do(project, laptop):
    session(laptop, "/srv/app", "s1")
    (laptop / ".claude/data.jsonl").write_text('{"a": 1}\n')
    assert listed(project, "--logs", laptop / ".claude") == ["s1"]


def test_a_session_counts_once_as_its_longest_copy(project, home, laptop):
    log = session(home, project.root, "s1")
    shutil.copytree(home / ".claude", laptop / ".claude")
    (row,) = project.json("sessions", "--logs", laptop, "--logs", laptop / ".claude")["sessions"]
    assert row["path"] == str(log.path)
    session(laptop, project.root, "s1").user("And more").save()
    (row,) = project.json("sessions", "--logs", laptop)["sessions"]
    assert row["totals"]["human_messages"] == 2


def test_only_the_persons_own_config_can_name_a_folder(project, home, laptop):
    session(laptop, "/srv/app", "s1")
    project.write({".retro.local.yaml": f"logs: [{laptop}, ~/unmounted]\n"})
    report = project.json("sessions")
    assert [row["id"] for row in report["sessions"]] == ["s1"]
    assert "unmounted" in report["unreadable"][0]
    project.write({".retro.yaml": f"logs: {laptop}\n"})
    assert "cannot set `logs`" in project.retro("sessions", code=2).stderr


def test_a_wrong_folder_is_named(project, laptop):
    assert "is not a folder" in project.retro("sessions", "--logs", laptop / "nope", code=2).stderr
    assert "holds no log" in project.retro("sessions", "--logs", laptop).stderr


def test_what_arrives_after_a_sweep_is_new_however_long_ago_it_ended(project, home, laptop):
    def due(seen):
        return select(project.workspace(), Selection(logs=[str(laptop)]), seen, time.time()).refs

    session(laptop, "/srv/app", "copied", 9 * DAY)
    publish(project, "first", session(home, "/srv/app", "first", 8 * DAY).path)
    seen = {key(ref): ref.size for ref in due({})}
    assert len(seen) == 2 and not due(seen)
    for name, ago in {"late": 5 * DAY, "history": 30 * DAY}.items():
        publish(project, name, session(home, "/srv/app", name, ago).path)
    assert [ref.id for ref in due(seen)] == ["late"]


@pytest.mark.parametrize(
    ("editor", "scheme"),
    [
        (".config/Code", "file://"),
        ("Library/Application Support/Code - Insiders", "file://"),
        (".vscode-server/data", "vscode-remote://wsl%2Bubuntu"),
    ],
)
def test_vs_codes_transcripts_are_found(project, home, editor, scheme):
    storage = home / editor / "User/workspaceStorage/3f2a"
    (storage / "GitHub.copilot-chat/transcripts").mkdir(parents=True)
    (storage / "workspace.json").write_text(json.dumps({"folder": f"{scheme}{project.root}"}))
    call = {"toolCallId": "t", "toolName": "run_in_terminal", "arguments": {"command": "make"}}
    events = {
        "session.start": {"sessionId": "v1"},
        "user.message": {"content": "Hi"},
        "tool.execution_start": call,
    }
    path = storage / "GitHub.copilot-chat/transcripts/v1.jsonl"
    path.write_text("".join(json.dumps({"type": kind, "data": data}) + "\n" for kind, data in events.items()))
    assert listed(project) == ["v1"]
    assert catalog.read(catalog.identify(path)[0]).events[-1].command == "make"


def test_claude_codes_logs_are_found_under_the_config_folder(project, home):
    session(home, project.root, "s1")
    (home / ".config").mkdir(exist_ok=True)
    (home / ".claude").rename(home / ".config/claude")
    assert listed(project) == ["s1"]


def test_with_no_session_retro_says_where_it_looked(project, home):
    said = " ".join(project.retro("sessions", env={"CODEX_HOME": str(home / "cx")}).stderr.split())
    assert all(place in said for place in ("~/.claude", "~/cx", "entire/checkpoints/v1", "--logs"))


@pytest.mark.parametrize("agent", AGENTS)
def test_every_known_agent_has_a_reader(agent):
    reader = catalog.reader_for(agent)
    assert all(callable(getattr(reader, name)) for name in ("recognises", "describe", "read"))


def test_the_guard_knows_the_logs_of_a_configured_folder(project, laptop):
    words = (
        "Please make sure the harbour invoices are reconciled against the ledger before any release goes out"
    )
    session(laptop, "/srv/app", "s1").user(words).save()
    project.write({"notes.md": words})
    assert project.json("check", "notes.md")["passed"]
    project.write({".retro.local.yaml": f"logs: {laptop}\n"})
    assert not project.json("check", "notes.md", code=3)["passed"]
