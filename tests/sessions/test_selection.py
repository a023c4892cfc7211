"""Which sessions a command takes."""

import os
import shutil
import time

import pytest

from retro.sessions.select import Selection, key, select
from tests.support.logs import ClaudeLog, CodexLog
from tests.support.project import Project

HOUR, DAY = 3600, 86_400


def session(home, cwd, name, ago=600, kind=ClaudeLog, **options):
    log = kind(home, cwd, name, time.time() - ago, **options).user(f"Work on {name}")
    log.save()
    return log


def listed(project, *args, **options):
    return {row["id"] for row in project.json("sessions", *args, **options)["sessions"]}


def test_a_window_goes_by_the_last_record_and_not_by_the_files_date(project, home):
    for name, ago in {"now": 60, "today": 9 * HOUR, "month": 20 * DAY, "old": 90 * DAY}.items():
        os.utime(session(home, project.root, name, ago).path)
    assert listed(project, "--hours", "4") == {"now"}
    assert listed(project, "--since", "30d") == {"now", "today", "month"}
    assert listed(project, "--since", time.strftime("%F", time.localtime(time.time() - 3 * DAY))) == {
        "now",
        "today",
    }
    assert len(listed(project, "--since", "all")) == 4


def test_a_first_run_takes_the_newest_and_a_later_one_what_is_new(project, home, monkeypatch):
    monkeypatch.setattr("retro.sessions.select.FIRST_RUN_SESSIONS", 10)
    logs = [session(home, project.root, f"s{n}", (n + 3) * DAY) for n in range(12)]
    ws = project.workspace()
    first = select(ws, Selection()).refs
    assert [ref.id for ref in first] == [f"s{n}" for n in range(9, -1, -1)]
    logs[9].user("One more thing").save()
    session(home, project.root, "since", DAY)
    session(home, project.root, "before", 2.5 * DAY)
    later = select(ws, Selection(), {key(ref): ref.size for ref in first}, time.time() - 2 * DAY)
    assert {ref.id for ref in later.refs} == {"s9", "since"}


def test_an_empty_window_names_the_flag_that_reaches_the_newest_session(project, home):
    assert "No session was found" in project.retro("sessions").stderr
    session(home, "/work/elsewhere", "far", 5.5 * HOUR)
    assert "`--any-project --hours 6` reaches it" in project.retro("sessions").stderr
    session(home, project.root, "old", 8.5 * DAY)
    assert "`--since 9d` reaches it" in project.retro("sessions", "--hours", "1").stderr
    assert listed(project, "--since", "9d") == {"old"}


def test_sessions_belong_by_working_directory(project, home, tmp_path):
    (tmp_path / "link").symlink_to(project.root)
    places = {
        "root": project.root,
        "deleted-folder": project.root / "src/gone",
        "link": tmp_path / "link",
        "not-similar": Project.create(tmp_path / "app_2", home).root,
        "not-gone": tmp_path / "app-2",
        "not-nested": Project.create(project.root / "vendor/lib", home).root,
        "not-above": tmp_path,
        "not-windows": "C:\\code\\app",
    }
    for name, cwd in places.items():
        session(home, cwd, name)
    assert listed(project) == {"root", "deleted-folder", "link"}
    assert listed(project, "--any-project") == set(places)


def test_worktrees_count_even_after_they_are_removed(project, home, tmp_path):
    for name in ("live", "deleted", "removed", "merged"):
        project.git("worktree", "add", "-q", "-b", f"topic/{name}", tmp_path / name)
        session(home, tmp_path / name, name, branch=f"topic/{name}")
    Project(tmp_path / "merged", home).commit({"new.txt": "new"})
    shutil.rmtree(tmp_path / "deleted")
    project.git("worktree", "remove", tmp_path / "removed")
    project.git("worktree", "remove", tmp_path / "merged")
    project.git("merge", "-q", "topic/merged")
    project.git("branch", "-d", "topic/merged")
    session(home, home / ".codex/worktrees/1a2b/app", "managed", kind=CodexLog)
    session(home, tmp_path / "app-fix", "named-after", branch="fix")
    session(home, tmp_path / "stranger", "stranger", branch="topic/unknown")
    expected = {"live", "deleted", "removed", "merged", "managed", "named-after"}
    assert listed(project) == listed(project, cwd=tmp_path / "live") == expected


def test_other_clones_count(project, home, tmp_path):
    project.git("remote", "add", "origin", "git@example.com:team/app.git")
    project.git("clone", "-q", project.root, tmp_path / "local")
    for name, url in {
        "same": "https://me@example.com/team/app",
        "other": "https://example.com/team/b",
    }.items():
        Project.create(tmp_path / name, home).git("remote", "add", "origin", url)
    for name in ("local", "same", "other"):
        session(home, tmp_path / name, name)
    gone = CodexLog(home, "D:\\code\\checkout", "windows").user("Work")
    gone.records[0]["payload"]["git"]["repository_url"] = "ssh://git@example.com:22/team/app.git"
    gone.save()
    assert listed(project) == {"local", "same", "windows"}
    assert "local" in listed(project, cwd=tmp_path / "local")


def test_a_folder_matches_however_its_path_is_spelled(home, tmp_path):
    project = Project.create(tmp_path / "caf\u00e9 проект", home)
    session(home, tmp_path / "cafe\u0301 проект", "decomposed")
    session(home, "\\\\wsl$\\Ubuntu" + str(project.root / "src").replace("/", "\\"), "from-windows")
    assert listed(project) == {"decomposed", "from-windows"}


def test_a_session_is_named_by_path_id_prefix_title_or_agent_name_whatever_its_project(project, home):
    log = session(home, "/work/elsewhere", "abc123", 50 * DAY).title("Old title").title("Fix the Login")
    log.raw({"type": "agent-name", "agentName": "scout"}).save()
    session(home, project.root, "abd456")
    for name in (log.path, "abc123", "abc", "fix the login", "scout"):
        assert listed(project, name) == {"abc123"}
    ambiguous = project.retro("sessions", "ab", code=2).stderr
    assert all(part in ambiguous for part in ("abc123", "Fix the Login", "abd456"))
    assert "No file or session is called `Old title`" in project.retro("sessions", "Old title", code=2).stderr


def test_current_is_the_session_that_started_retro_or_else_the_last_active(project, home):
    session(home, project.root, "mine", 100)
    session(home, project.root, "newest", 50)
    session(home, "/work/elsewhere", "foreign", 10)
    for variable in ("CLAUDE_CODE_SESSION_ID", "COPILOT_AGENT_SESSION_ID"):
        assert listed(project, "--current", env={variable: "mine"}) == {"mine"}
    guessed = project.retro("sessions", "--current")
    assert "claude-code newest" in guessed.stderr
    assert "1 more may be running" in guessed.stderr


def test_agents_narrow_and_their_own_overrides_are_honoured(project, home, tmp_path):
    session(home, project.root, "claude")
    session(tmp_path, project.root, "codex", kind=CodexLog)
    moved = {"CODEX_HOME": str(tmp_path / ".codex")}
    assert listed(project, env=moved) == {"claude", "codex"}
    assert listed(project, "--agents", "codex,pi", env=moved) == {"codex"}


def test_subagents_come_with_their_session_and_are_not_listed_as_sessions(project, home):
    main = session(home, project.root, "main")
    helper = ClaudeLog(home, project.root, parent=main).user("No, don't edit that, it is wrong.")
    helper.shell("make", "broke", 2).user("No, never do that again.").save()
    main.wait(500).assistant("The helper is done.").save()
    for args in ((), (main.path,), ("main",), ("--since", "5m")):
        report = project.json("moments", *args)
        assert [(row["id"], row["subagents"]) for row in report["sessions"]] == [("main", 1)]
        assert [(moment["kind"], moment["path"]) for moment in report["moments"]] == [
            ("error", str(helper.path))
        ]


def test_a_memory_repository_takes_every_project(project, home):
    session(home, "/work/elsewhere", "far")
    project.commit({".retro.yaml": "memory_repo: true\n"})
    assert listed(project) == {"far"}


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (("--since", "lately"), "such as 12h"),
        (("--hours", "-1"), "above 0"),
        (("--hours", "nan"), "above 0"),
        (("--agents", "emacs"), "Choose among claude-code"),
        (("--kinds", "joy"), "Choose among correction"),
        (("missing.jsonl",), "No file or session"),
        ((".",), "is a folder"),
    ],
)
def test_wrong_usage_says_what_to_do(project, args, said):
    assert said in project.retro("moments", *args, code=2).stderr


def test_outside_a_repository_a_session_must_be_named_or_the_search_widened(project, home):
    log = session(home, project.root, "one")
    assert "--any-project" in project.retro("sessions", cwd=home, code=1).stderr
    assert listed(project, log.path, cwd=home) == listed(project, "--any-project", cwd=home) == {"one"}
