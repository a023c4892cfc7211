import os
import random
import shutil
import time

import pytest

from tests.support.histories import DAY, Story, tell
from tests.support.logs import ClaudeLog


@pytest.fixture
def story(project):
    told = Story(project.root, project.home, dict(os.environ))
    told.git("commit", "--amend", "--reset-author", "--no-edit")
    return told


def states(project, *words):
    commits = project.json("outcome", "--review-only", *words)["commits"]
    assert len(commits) == len({commit["session"] for commit in commits})
    return {commit["session"]: commit["state"] for commit in commits}


def drop_unreachable(story):
    story.git("reflog", "expire", "--expire=now", "--all")
    story.git("gc", "--prune=now")


def test_every_generated_history_gets_its_known_state(project, story):
    expected = tell(story, random.Random(1))
    assert states(project) == expected


def test_a_rebased_commit_is_found_after_git_has_dropped_the_original(project, story):
    story.rebased("a", quiet=False)
    drop_unreachable(story)
    (commit,) = project.json("outcome", "a")["commits"]
    assert (commit["sha"], commit["state"]) == (project.git("rev-parse", "main"), "survived")


def test_commits_that_git_has_dropped_are_followed_by_what_the_log_shows(project, story):
    story.squashed("unlisted", quiet=False)
    story.on_branch("listed", quiet=True)
    story.git("merge", "--squash", "listed")
    story.git("commit", "-m", "Ship (#8)", "-m", "* Work on listed 0")
    story.abandoned("abandoned", quiet=False)
    story.git("branch", "-D", "listed", "abandoned")
    elsewhere = story.session("elsewhere").shell("cd ../other && git commit -m x", "[main 1234abc] x")
    elsewhere.shell("git commit -qm 'Never made'", "nothing to commit", 1).save()
    drop_unreachable(story)
    assert states(project) == {"unlisted": "survived", "listed": "survived", "abandoned": "unmerged"}
    assert "git no longer has it" in project.retro("outcome", "abandoned").stdout


def test_quiet_commits_in_one_second_are_all_found_though_the_push_failed(project, story):
    log, made = story.session("a"), []
    for name in ("one", "two"):
        story.write(name)
        story.git("commit", "-m", name, at=int(log.now) + 2)
        made.append(story.git("rev-parse", "HEAD"))
    log.shell("git commit -qm one one.py && git commit -qm two two.py && git push", "rejected", 1).save()
    assert sorted(commit["sha"] for commit in project.json("outcome")["commits"]) == sorted(made)


def test_a_commit_with_no_known_subject_is_never_someone_elses(project, story):
    log = story.session("a")
    story.write("theirs")
    story.git("commit", "-m", "Theirs", "--author", "Other <other@example.com>", at=int(log.now) + 2)
    log.shell("git commit -qF message.txt").save()
    assert states(project) == {}


def test_work_restored_after_a_week_survives_and_a_replaced_picture_does_not(project, story):
    story.reverted("late", quiet=False)
    story.now += 10 * DAY
    story.git("revert", "--no-edit", "HEAD")
    for content in (b"\0first", b"\0second"):
        project.write({"logo.png": content})
        story.git("add", "-A")
        output = story.git("commit", "-m", "Draw")
        story.session(content[1:].decode()).shell("git commit -m Draw", output).save()
    assert states(project) == {"late": "survived", "first": "superseded", "second": "survived"}


def test_a_rewrite_long_after_is_no_failure_and_fresh_work_is_pending(project, story):
    story.agent_commits("old")
    story.now += 10 * DAY
    story.person_commits("old", 10)
    story.now = int(time.time() - 7200)
    story.agent_commits("new")
    assert states(project) == {"old": "survived", "new": "pending"}


def test_edits_that_the_person_committed_are_the_sessions(project, story):
    ClaudeLog(project.home, project.root, "edits", story.now).user("Go.").edit("mine.py").save()
    story.now += 300
    story.person_commits("unrelated", 0)
    story.person_commits("mine", 0)
    assert [commit["sha"] for commit in project.json("outcome")["commits"]] == [
        project.git("rev-parse", "HEAD")
    ]


def test_a_later_repair_is_found_even_after_the_logs_are_gone(project, story):
    story.agent_commits("a")
    story.agent_commits("a-later", changed=2, subject="Fix the first two values")
    project.retro("--since", "all", "--review-only")
    shutil.rmtree(project.home / ".claude/projects")
    (commit,) = [x for x in project.json("outcome")["commits"] if x["session"] == "a"]
    assert (commit["state"], commit["repaired_by"]) == ("survived", ["a-later"])


def test_a_revert_with_a_reason_is_proposed_and_one_without_is_a_hypothesis(project, story):
    story.reverted("plain", quiet=False)
    story.reverted("cache", quiet=False)
    message = story.git("log", "-1", "--format=%B")
    story.git("commit", "--amend", "-m", f"{message}\n\nThe cache must be cleared on logout.")
    report = project.json("outcome")
    proposed, unproven = report["lessons"]
    assert "`cache.py`" in proposed["lesson"] and "must be cleared on logout" in proposed["lesson"]
    assert (proposed["status"], unproven["basis"], unproven["branch"]) == ("open", "hypothesis", None)
    assert "were not checked" in report["not_checked"][0]


def test_a_technique_from_work_that_lasted_becomes_a_solid_lesson(project, story):
    log = ClaudeLog(project.home, project.root, "a", story.now).user("Run the tests.")
    log.shell("pytest tests", "bash: pytest: command not found", 127).shell("uv run pytest tests", "3 passed")
    story.agent_commits("a", log=log)
    (lesson,) = project.json("outcome")["lessons"]
    assert ("uv run" in lesson["lesson"], lesson["confidence"], lesson["status"]) == (True, "solid", "open")


def test_the_forge_adds_open_and_closed_requests_reviews_and_ci(project, story, forge):
    story.abandoned("waits", quiet=False)
    story.abandoned("closed", quiet=False)
    story.agent_commits("direct")
    forge.requests += [
        {"branch": "main", "state": "closed", "from_fork": True},
        {"branch": "waits", "state": "merged", "ended": "2020-01-01T00:00:00Z"},
        {"branch": "closed", "state": "open", "from_fork": True},
        {"branch": "waits", "state": "open"},
        {"branch": "closed", "state": "closed", "changes_requested": True, "failed": True},
    ]
    report = project.json("outcome", "--review-only")
    waits, closed, direct = report["commits"]
    assert (waits["request"]["number"], closed["request"]["number"], direct["request"]) == (4, 5, None)
    assert (waits["state"], closed["state"], report["not_checked"]) == ("pending", "unmerged", [])
    assert closed["request"]["changes_requested"] and closed["request"]["failed_checks"]
    assert not waits["request"]["changes_requested"] and not waits["request"]["failed_checks"]
    assert {lesson["area"] for lesson in report["lessons"]} == {"automated checks", "review rules"}
