import json
import os
import random
import re
import shutil
import time

import pytest

from tests.support.histories import DAY, Story, tell
from tests.support.logs import ClaudeLog
from tests.support.model_server import Turn
from tests.support.writer import WRITE_MARK, all_new

LOGOUT = "Empty every cache when a user logs out."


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


@pytest.mark.slow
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
    (commit,) = [work for work in project.json("outcome")["commits"] if work["session"] == "a"]
    assert (commit["state"], commit["repaired_by"]) == ("survived", ["a-later"])


def finding(lesson, prompt, quote):
    """It cites the entry that holds `quote`."""
    before = prompt[: prompt.rindex(quote)]
    session, line = re.findall(r"## Session (\d+)", before)[-1], re.findall(r"(?m)^L(\d+)", before)[-1]
    kinds = {"category": "mistake-correction", "confidence": "solid", "severity": "high", "area": "tool use"}
    return {"lesson": lesson, "evidence": [{"session": session, "line": line, "quote": quote}], **kinds}


def test_the_facts_go_to_the_model_and_only_lessons_that_cite_them_are_kept(project, story, server, model):
    def respond(received):
        if WRITE_MARK in received.text:
            return Turn(json.dumps(all_new(received.text)))
        cited = finding(LOGOUT, received.text, "must be cleared on logout")
        unrelated = finding("Ask before you start.", received.text, "Tidy the session store")
        invented = {
            **cited,
            "lesson": "Avoid caches.",
            "evidence": [{"line": 1, "quote": "never said at all"}],
        }
        return Turn(json.dumps({"friction": [cited, unrelated, invented], "learnings": []}))

    server.respond = respond
    log = ClaudeLog(project.home, project.root, "cache", story.now).user("Tidy the session store.")
    story.agent_commits("cache", log=log)
    story.git("revert", "--no-edit", "HEAD")
    message = story.git("log", "-1", "--format=%B")
    story.git("commit", "--amend", "-m", f"{message}\n\nThe cache must be cleared on logout.")

    offline = project.retro("outcome")
    assert "reverted" in offline.stdout and "--judge" in offline.stderr and "not checked" in offline.stderr
    assert (server.received, project.branches()) == ([], [])

    [lesson] = project.json("outcome", "--judge", "api")["lessons"]
    assert "of cache.py is reverted" in server.received[0].text
    assert (lesson["lesson"], lesson["status"], lesson["evidence"][0]["session"]) == (LOGOUT, "open", "cache")


def test_the_model_sees_what_replaced_rewritten_work_and_what_lasted(project, story, server, model):
    server.respond = lambda received: Turn('{"friction": [], "learnings": []}')
    story.agent_commits("kept")
    story.agent_commits("redone")
    story.person_commits("redone", 10)
    for _ in range(2):
        assert project.json("outcome", "--judge", "api")["lessons"] == []
    [request] = server.received
    assert (
        "of kept.py has lasted over a week" in request.text and "of redone.py is superseded" in request.text
    )
    assert f"It wrote instead: {project.read('redone.py').split()[0]}" in request.text


def test_the_forge_adds_open_and_closed_requests_reviews_and_ci(project, story, forge, server, model):
    server.respond = lambda received: Turn('{"friction": [], "learnings": []}')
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
    report = project.json("outcome", "--review-only", "--judge", "api", env={"no_proxy": "127.0.0.1"})
    waits, closed, direct = report["commits"]
    assert (waits["request"]["number"], closed["request"]["number"], direct["request"]) == (4, 5, None)
    assert (waits["state"], closed["state"], report["not_checked"]) == ("pending", "unmerged", [])
    assert closed["request"]["changes_requested"] and closed["request"]["failed_checks"]
    assert not waits["request"]["changes_requested"] and not waits["request"]["failed_checks"]
    assert "is closed. A reviewer asked for changes. These CI checks failed" in server.received[0].text
