"""What one sweep owes to those before it."""

import time

from tests.support.logs import ClaudeLog
from tests.support.project import Project
from tests.sweep.sessions import corrected

DAY = 24 * 3600


def only(report):
    (lesson,) = report["lessons"]
    return lesson


def test_a_preview_reads_the_sessions_that_the_sweep_would(project):
    corrected(project, start=time.time() - 3 * DAY)
    project.retro()
    recent = corrected(project, "No, we use uv, not pip.", "pip install requests")
    for options in (["--review-only"], ["spotlight", "pip"], []):
        assert [session["id"] for session in project.json(*options)["sessions"]] == [recent.id]


def test_a_sweep_by_name_leaves_the_other_sessions_new(project):
    older = corrected(project, start=time.time() - 3 * DAY)
    project.retro(corrected(project, "No, we use uv, not pip.", "pip install requests").id)
    assert [session["id"] for session in project.json()["sessions"]] == [older.id]


def test_a_fork_and_a_second_reading_add_no_evidence_and_no_cost(project):
    project.commit({"AGENTS.md": "- Use `pnpm`, not `npm`.\n", ".retro.yaml": "max_open: 1\n"})
    project.retro(corrected(project, "No, we use uv, not pip.", "pip install requests").id)
    log = corrected(project)
    first = only(project.json(log.id))
    fork = log.fork()
    fork.user("Go on.").save()
    for name in (fork.id, log.id):
        again = only(project.json(name))
        assert (again["evidence"], again["cost"]) == (first["evidence"], first["cost"])


def test_what_two_sweeps_each_half_heard_becomes_a_lesson(project):
    first = corrected(project, "No, use tabs, not spaces.", "ls")
    assert project.json()["lessons"] == []
    second = corrected(project, "No, use tabs, not spaces.", "ls")
    lesson = only(project.json())
    assert {at["session"] for at in lesson["evidence"]} == {first.id, second.id}


def test_an_answered_question_is_not_asked_again(project):
    log = corrected(project, "That's not what I asked you to do. Always chain them so I approve once.")
    (question,) = project.json()["open_questions"]
    project.retro("learn", "Chain related commands.", "--from", f"{log.id}:{question['evidence'][0]['line']}")
    assert project.json(log.id)["open_questions"] == []


def test_a_subagent_counts_with_its_session(project):
    main = ClaudeLog(project.home, project.root).user("Run the tests.")
    for log in (main, ClaudeLog(project.home, project.root, parent=main).user("Run them too.")):
        log.shell("python -m pytest", "bash: python: command not found", 127).shell("python3 -m pytest", "ok")
        log.save()
    row = next(line for line in project.retro().stdout.splitlines() if "python3" in line)
    assert "sessions" not in row


def test_a_lesson_from_another_project_says_so_until_it_is_seen_here(project, tmp_path):
    corrected(project, cwd=tmp_path / "shop")
    corrected(project, "No, we use uv, not pip.", "pip install requests")
    assert [x["elsewhere"] for x in project.json("--any-project")["lessons"]] == ["", "shop"]
    assert "only in shop" in project.retro("list").stdout
    corrected(project)
    project.retro()
    assert "only in" not in project.retro("list").stdout


def test_another_projects_paths_rank_after_its_ways_of_working(project, tmp_path):
    for _ in range(2):
        corrected(project, "No, never edit files in `gen/api/`.", cwd=tmp_path / "shop")
    corrected(project, "No, never add emojis to commit messages.", cwd=tmp_path / "shop")
    assert ["`" in x["lesson"] for x in project.json("--any-project")["lessons"]] == [False, True]


def test_a_memory_repository_gives_each_project_its_own_copy(project, tmp_path):
    memory = Project.create(tmp_path / "memory", project.home, {".retro.yaml": "memory_repo: true\n"})
    for name in ("shop", "blog"):
        corrected(project, cwd=tmp_path / name)
        memory.retro()
    assert memory.json("--since", "all")["lessons"] == []
    for branch in memory.branches():
        memory.git("merge", "-q", "--no-edit", branch)
    assert all("pnpm" in memory.read(f"memory/projects/{name}.md") for name in ("shop", "blog"))


def test_the_list_keeps_the_numbers_that_the_sweep_has_just_shown(project):
    corrected(project)
    corrected(project)
    project.retro()
    corrected(project, "No, we use uv, not pip.", "pip install requests")
    lesson = "Use `uv`, not `pip`."
    for command in ([], ["list"]):
        (row,) = [line for line in project.retro(*command).stdout.splitlines() if lesson in line]
        assert row.split()[0] == "1"
