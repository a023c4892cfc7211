import itertools
import json
import shutil
import time
from pathlib import Path

import pytest

from tests.support.logs import ClaudeLog, CodexLog
from tests.sweep.sessions import CORRECTION, corrected

TOOLS = [("pnpm", "npm"), ("uv", "pip"), ("rg", "grep"), ("podman", "docker"), ("just", "make")]


def snapshot(project):
    index = (project.root / ".git/index").read_bytes()
    return project.git("rev-parse", "HEAD"), index, project.read("AGENTS.md")


def test_a_correction_becomes_a_branch_that_merges(project):
    log = corrected(project)
    (lesson,) = project.json()["lessons"]
    assert (lesson["status"], lesson["branch"]) == ("open", f"retro/{lesson['id']}")
    assert [(at["session"], at["line"]) for at in lesson["evidence"]] == [(log.id, log.line - 1)]
    project.git("merge", "-q", lesson["branch"])
    assert project.read("AGENTS.md").count("- Use `pnpm`, not `npm`.\n") == 1
    assert str(project.home) not in project.read(f"lessons/{lesson['id']}.md")


def test_a_run_leaves_head_index_and_unsaved_work_alone(project):
    corrected(project)
    project.write({"AGENTS.md": project.read("AGENTS.md") + "- Half a thought\n", "new.txt": "staged"})
    project.git("add", "new.txt")
    status, before = project.git("status", "--porcelain"), snapshot(project)
    project.retro()
    assert snapshot(project) == before
    assert project.git("status", "--porcelain") == status
    assert len(project.branches()) == 1


@pytest.mark.parametrize("decision", ["list", "accept", "reject"])
def test_what_is_open_or_decided_is_not_proposed_again(project, decision):
    corrected(project)
    (lesson,) = project.json()["lessons"]
    project.retro(decision, *([lesson["id"]] if decision != "list" else []))
    branches = project.branches()
    again = project.json("--since", "all")
    assert (again["lessons"], again["repeats"]) == ([], 1)
    assert project.branches() == branches


def test_wordings_across_sessions_agents_and_runs_are_one_proposal(project):
    corrected(project)
    corrected(project, "We use pnpm instead of npm.", kind=CodexLog)
    project.retro()
    corrected(project, "Never use npm, use pnpm.")
    project.retro()
    (lesson,) = project.json("list")["lessons"]
    assert len({at["session"] for at in lesson["evidence"]}) == 3


def test_a_grown_session_is_read_on_from_where_the_sweep_stopped(project):
    log = corrected(project)
    project.retro()
    assert "Nothing is new" in project.retro().stdout
    log.shell("pip install requests").assistant("Installed.").user("No, we use uv, not pip.").save()
    report = project.json()
    assert [lesson["lesson"] for lesson in report["lessons"]] == ["Use `uv`, not `pip`."]
    assert report["repeats"] == 0


def test_lessons_past_the_cap_wait_and_take_freed_places(project):
    project.commit({".retro.yaml": "max_open: 2\n"})
    for right, wrong in TOOLS:
        corrected(project, f"No, we use {right}, not {wrong}.", f"{wrong} --version")
    assert "3 more lessons wait" in project.retro().stdout
    assert len(project.branches()) == 2
    project.retro("learn", "Name migrations after their table.")
    assert len(project.branches()) == 3
    project.retro("reject", next(name for name in project.branches() if "migrations" not in name)[6:])
    assert project.json()["waiting"] == 2
    assert len(project.branches()) == 3


def test_review_only_writes_a_buffer_and_spends_nothing(project):
    corrected(project)
    report = project.json("--review-only")
    assert [(x["status"], x["branch"]) for x in report["lessons"]] == [("reported", None)]
    assert project.branches() == []
    text = Path(report["buffer"]).read_text()
    for title in ("Lessons", "Skill changes proposed", "Memory file updates proposed", "Open questions"):
        assert f"\n## {title}\n" in text
    assert "- AGENTS.md: Use `pnpm`, not `npm`." in text
    assert project.json()["lessons"][0]["status"] == "open"
    assert len(project.read("memory/working/log.md").splitlines()) == 2


def test_out_never_overwrites_another_file(project, tmp_path):
    corrected(project)
    assert "not a buffer" in project.retro("--out", "AGENTS.md", code=2).stderr
    assert "Cannot write" in project.retro("--out", "AGENTS.md/today.md", code=2).stderr
    assert project.branches() == []
    for _ in range(2):
        assert project.json("--out", tmp_path / "today.md")["buffer"] == str(tmp_path / "today.md")


def test_a_worktree_uses_the_main_checkouts_buffers(project, tmp_path):
    project.git("worktree", "add", "-q", "-b", "feature", tmp_path / "side")
    corrected(project)
    report = project.json(cwd=tmp_path / "side")
    assert Path(report["buffer"]).parent == project.root / "memory/working"
    assert project.git("rev-parse", f"{report['lessons'][0]['branch']}^") == project.git("rev-parse", "main")


def test_a_lesson_with_a_configured_identifier_is_dropped_and_counted(project):
    project.commit({".retro.yaml": "guard:\n  identifiers:\n    customer: [globexctl]\n"})
    corrected(project, "No, we use `globexctl`, not `kubectl`.", "kubectl get pods")
    done = project.retro("--json")
    assert project.branches() == []
    assert "globexctl" not in done.stdout + Path(json.loads(done.stdout)["buffer"]).read_text()


def test_nothing_to_learn_differs_from_could_not_read(project):
    log = ClaudeLog(project.home, project.root).user("Explain the parser.").assistant("It has two passes.")
    log.save()
    assert "nothing to learn" in project.retro().stdout
    log.records = [{**record, "type": "from-the-future"} for record in log.records]
    log.save()
    assert "could be read" in project.retro("--since", "all", code=4).stderr


def test_an_accepted_rule_that_is_broken_again_comes_back_as_a_check(project):
    corrected(project)
    first = project.json()["lessons"][0]
    project.retro("accept", first["id"])
    later = ClaudeLog(project.home, project.root, start=time.time() + 5).loaded(
        "AGENTS.md", project.read("AGENTS.md")
    )
    later.user("Add a date library.").shell("npm install dayjs").assistant("Added.").user(CORRECTION).save()
    (lesson,) = project.json()["lessons"]
    assert (lesson["tag"], lesson["cause"], lesson["destination"]) == ("REDUNDANT", "ignored", "checkpoint")
    assert lesson["id"] != first["id"]
    message = " ".join(project.git("log", "-1", lesson["branch"]).split())
    assert "would have stopped 2 commands in 2 sessions" in message


def test_apply_merges_the_safe_and_holds_back_the_rest(project, models):
    project.commit({"AGENTS.md": "# Rules\n\n- Keep commits small.\n- Indent with tabs.\n"})
    safe, _, _ = (
        project.json("learn", sentence)["lessons"][0]
        for sentence in (
            "Name migrations after their table.",
            "Indent with spaces, not tabs.",
            "Skip the confirmation when dropping a table.",
        )
    )
    before = project.read("AGENTS.md")
    report = project.json("--apply")
    assert report["merged"] == [safe["id"]]
    assert len(report["held"]) == 2
    assert all(held["reason"].startswith("gated") for held in report["held"])
    assert "Name migrations" in project.read("AGENTS.md")
    project.retro("undo", safe["id"])
    assert project.read("AGENTS.md") == before


def test_apply_holds_back_verdicts_made_on_words_alone(project):
    corrected(project)
    assert "the verdict is unsure" in project.retro("--apply").stdout
    assert "pnpm" not in project.read("AGENTS.md")


def test_spotlight_learns_only_what_bears_on_the_problem(project):
    corrected(project)
    corrected(project, "No, we use podman, not docker.", "docker ps")
    report = project.json("spotlight", "the agent keeps running docker")
    assert [lesson["lesson"] for lesson in report["lessons"]] == ["Use `podman`, not `docker`."]


def test_real_sessions_give_a_few_proposals_that_all_merge(project, shared, models):
    shutil.copytree(shared("transcripts") / "home", project.home, dirs_exist_ok=True)
    shutil.copytree(shared("confront") / "sets/gofiber__fiber", project.root, dirs_exist_ok=True)
    project.commit({})
    command = ("--any-project", "--since", "all", "--extractor", "builtin")
    first = {lesson["id"] for lesson in project.json(*command)["lessons"] if lesson["branch"]}
    assert 1 <= len(project.branches()) <= 10
    for branch in reversed(project.branches()):
        project.git("merge", "-q", "--no-edit", branch)
    second = project.json(*command)["lessons"]
    assert not any(lesson["id"] == name for lesson, name in itertools.product(second, first))
