"""Three people with a clone and a home each, and one remote."""

import os
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import pytest

from retro.core.lessons import render_record
from retro.core.records.proposal import Edit
from retro.core.records.session import Evidence
from tests.support import checkpoints
from tests.support.logs import ClaudeLog
from tests.support.project import RULES, Project
from tests.support.proposals import SENTENCES, adding, checkout_state, lesson, opened, statuses
from tests.support.terminal import reviewed

FIRST, SECOND, THIRD = SENTENCES[:3]


@pytest.fixture
def origin(request, project, tmp_path):
    """The forge's repository in a test that has a forge, and else a plain one."""
    if "forge" in request.fixturenames:
        return f"{request.getfixturevalue('forge').url}.git"
    project.git("clone", "-q", "--bare", project.root, tmp_path / "origin.git")
    return tmp_path / "origin.git"


def person(project, origin, name):
    clone = Project(project.root.with_name(name.lower()), project.home)
    identity = ("-c", f"user.name={name}", "-c", f"user.email={name.lower()}@example.com")
    project.git("clone", "-q", *identity, origin, clone.root)
    return clone


@pytest.fixture
def alice(project, origin):
    return person(project, origin, "Alice")


@pytest.fixture
def bob(project, origin):
    return person(project, origin, "Bob")


@contextmanager
def on_another_machine(project):
    """With none of the agents' logs, and only git's config carried over."""
    home = project.home.with_name("other-home")
    home.mkdir(exist_ok=True)
    with mock.patch.dict(os.environ, HOME=str(home), GIT_CONFIG_GLOBAL=str(project.home / ".gitconfig")):
        yield


def published(author, *lessons, request=False):
    names = [made.id for made in opened(author, *lessons)]
    author.retro("publish", *names, *([] if request else ["--no-request"]))
    return names


def test_a_published_proposal_is_listed_and_shown_as_its_authors(alice, bob):
    first, second = published(alice, adding(FIRST), adding(SECOND))
    (own,) = opened(bob, adding(THIRD))
    assert statuses(bob) == {own.id: "open"}
    bob.git("fetch", "-q")
    listed = bob.json("list")["lessons"]
    assert [(x["id"], x["author"], x["status"]) for x in listed] == [
        (own.id, None, "open"),
        (first, "Alice", "open"),
        (second, "Alice", "open"),
    ]
    assert bob.retro("list").stdout.count("Alice") == 2
    shown = bob.retro("show", "3").stdout
    assert "Alice" in shown and f"+- {SECOND}" in shown and f"+- {FIRST}" not in shown
    assert [x["author"] for x in alice.json("list")["lessons"]] == [None, None]

    for command in (("edit", first, "Other words."), ("publish", first, "--no-request")):
        assert "is Alice's proposal" in bob.retro(*command, code=2).stderr
    assert [entry["ids"] for entry in bob.json("publish", "--all", "--no-request")["published"]] == [[own.id]]
    assert bob.branches() == [own.branch]


def test_an_accept_and_a_rejection_reach_the_author_and_everyone_else(project, origin, alice, bob):
    first, second, third = published(alice, *map(adding, (FIRST, SECOND, THIRD)))
    carol = person(project, origin, "Carol")
    assert list(statuses(carol)) == [first, second, third]
    bob.retro("list", "--fetch")
    assert "reaches Alice once it is pushed" in bob.retro("accept", second).stdout
    assert sorted(bob.read("AGENTS.md").split("\n")) == sorted(f"{RULES}- {SECOND}\n".split("\n"))
    assert bob.git("log", "-1", "--format=%an %cn") == "Alice Bob"
    bob.retro("reject", first)
    assert statuses(bob) == {first: "rejected", second: "accepted", third: "open"}
    bob.git("push", "-q")

    told = alice.retro("list", "--fetch").stderr
    assert f"Bob rejected {first}" in told and f"Bob accepted {second}" in told
    assert statuses(alice) == statuses(bob)
    assert "Bob" not in alice.retro("list").stderr
    alice.retro("publish", third, "--no-request")
    carol.git("pull", "-q")
    assert statuses(carol) == statuses(bob)
    carol.retro("accept", third)
    carol.retro("undo", second)
    assert sorted(carol.read("AGENTS.md").split("\n")) == sorted(f"{RULES}- {THIRD}\n".split("\n"))


@pytest.mark.slow
def test_a_review_offers_only_the_decisions_on_a_teammates_proposal(alice, bob):
    first, second = published(alice, adding(FIRST), adding(SECOND))
    bob.git("fetch", "-q")
    shown = reviewed(bob, "ea", "r")
    assert "Alice" in shown and "1 accepted, 1 rejected" in shown
    assert statuses(bob) == {first: "accepted", second: "rejected"}


def test_a_later_commit_of_a_batch_that_starts_a_file_is_accepted_after_the_first(alice, bob):
    names = published(alice, *(adding(text, "docs/db.md", ("Database",)) for text in (FIRST, SECOND)))
    bob.git("fetch", "-q")
    bob.retro("accept", *reversed(names))
    assert [bob.read("docs/db.md").count(text) for text in (FIRST, SECOND, "Database")] == [1, 1, 1]


def rework(author, name, files):
    author.git("switch", "-q", "--detach", f"origin/retro/{name}")
    author.commit(files, "Follow the review")
    author.git("push", "-q", "origin", f"HEAD:refs/heads/retro/{name}")
    author.git("switch", "-q", "main")


def test_changes_made_in_review_are_shown_and_accepted_with_it(alice, bob):
    (name,) = published(alice, adding(FIRST))
    rework(alice, name, {"AGENTS.md": f"{RULES}- Fetch every page.\n"})
    bob.git("fetch", "-q")
    assert "+- Fetch every page." in bob.json("show", name)["diff"]
    bob.retro("accept", name)
    assert bob.read("AGENTS.md") == f"{RULES}- Fetch every page.\n"


@pytest.mark.parametrize("path", [".husky/pre-commit", ".retro.yaml", ".claude/settings.json"])
def test_what_is_not_memory_is_left_to_a_code_review(alice, bob, path):
    (name,) = published(alice, adding(FIRST))
    rework(alice, name, {path: "{}\n"})
    bob.git("fetch", "-q")
    before = checkout_state(bob)
    assert f"{path}, which is not a memory file" in bob.retro("accept", name, code=1).stderr
    assert checkout_state(bob) == before


def test_a_proposal_that_no_longer_fits_names_who_can_mend_it(alice, bob):
    reworded = lesson(FIRST, Edit("replace", "AGENTS.md", FIRST, old="Keep commits small."))
    (name,) = published(alice, reworded)
    bob.commit({"AGENTS.md": "# Rules\n\n- Squash before merging.\n"})
    bob.git("fetch", "-q")
    assert "ask Alice" in bob.retro("accept", name, code=1).stderr


def test_a_branch_from_a_newer_retro_is_named_and_stops_nothing(alice, bob):
    (name,) = published(alice, made := adding(FIRST))
    rework(alice, name, {f"lessons/{name}.md": render_record(made).replace("format: 1", "format: 9")})
    (own,) = opened(bob, adding(SECOND))
    assert f"origin/retro/{name} is left out" in bob.retro("list", "--fetch").stderr
    assert statuses(bob) == {own.id: "open"}


def test_a_published_session_opens_for_everyone_and_a_private_one_says_whose_it_is(project, alice, bob):
    logs = [ClaudeLog(alice.home, alice.root).user(text) for text in ("you forgot page two", "my own words")]
    evidence = tuple(Evidence(log.id, 1, path=str(log.save())) for log in logs)
    (name,) = published(alice, adding(FIRST, evidence=evidence))
    checkpoints.publish(alice, logs[0].id, Path(evidence[0].path), "refs/heads/entire/checkpoints/v1")
    alice.git("push", "-q", "origin", "entire/checkpoints/v1")
    bob.git("fetch", "-q")
    with on_another_machine(project):
        for _ in ("open", "accepted"):
            shown = bob.retro("show", name).stdout
            assert "you forgot page two" in shown and "on Alice's machine" in shown
            assert "my own words" not in shown
            bob.retro("accept", name)
    bob.git("push", "-q")
    again = person(project, alice.git("remote", "get-url", "origin"), "Alice2")
    again.git("config", "user.name", "Alice")
    again.git("config", "user.email", "alice@example.com")
    assert "my own words" in again.retro("show", name).stdout


@pytest.mark.slow
def test_a_review_thread_opens_for_everyone(forge, alice, bob):
    threads = ("123", "PRRT_kwDO1") if forge.program == "gh" else ("123", "6a9c1750")
    forge.comments = {(41, threads[0]): "only page one\x1b[2J is read", (41, threads[1]): "and here too"}
    cited = [("review:41", thread) for thread in (*threads, "999", "../../x")] + [("review:42", "123")]
    evidence = tuple(Evidence(session, 1, thread) for session, thread in cited)
    (name,) = published(alice, adding(FIRST, evidence=evidence), request=True)
    bob.git("fetch", "-q")
    shown = bob.retro("show", name).stdout
    assert (shown.count("only page one"), shown.count("and here too"), shown.count("/41#")) == (1, 1, 2)
    assert "(review thread 999 of request 41)" in shown and "\x1b" not in shown
    forge.logged_in = False
    assert f"request 41; `{forge.program}` is not logged in" in bob.retro("show", name).stdout


@pytest.mark.slow
def test_a_closed_request_leaves_everyones_list(forge, alice, bob):
    (name,) = published(alice, adding(FIRST), request=True)
    bob.retro("list", "--fetch")
    assert statuses(bob) == {name: "open"}
    forge.requests[0]["state"] = "closed"
    for clone in (alice, bob):
        clone.retro("list", "--fetch")
        assert (statuses(clone), clone.git("log", "--format=%s")) == ({name: "rejected"}, "start")


def proposal_branches(project, bare):
    return project.git("for-each-ref", "--format=%(refname:short)", "refs/heads/retro", cwd=bare).split()


@pytest.mark.parametrize(
    ("key", "by_address"),
    [
        ("remote.pushDefault", False),
        ("branch.main.pushRemote", False),
        ("remote.pushDefault", True),
        ("remote.origin.pushurl", True),
    ],
)
def test_publish_pushes_where_git_push_would(project, origin, alice, tmp_path, key, by_address):
    project.git("clone", "-q", "--bare", origin, fork := tmp_path / "fork.git")
    alice.git("remote", "add", "fork", fork)
    alice.git("config", key, fork if by_address else "fork")
    (name,) = published(alice, adding(FIRST))
    newer = project.commit({"newer.txt": ""})
    project.git("push", "-q", origin, "main")
    alice.retro("publish", name, "--no-request")
    assert (proposal_branches(project, origin), proposal_branches(project, fork)) == ([], [f"retro/{name}"])
    assert project.git("rev-parse", f"retro/{name}^", cwd=fork) == newer


@pytest.mark.slow
def test_a_request_from_a_fork_is_opened_once_and_told_from_a_strangers(project, forge, alice, tmp_path):
    project.git("clone", "-q", "--bare", forge.bare, fork := tmp_path / "fork.git")
    address = forge.url.replace("acme", "me") + ".git"
    project.git("config", "--global", f"url.{fork}.insteadOf", address)
    alice.git("remote", "add", "fork", address)
    alice.git("config", "remote.pushDefault", "fork")
    made = adding(FIRST)
    forge.add(forge.requests, branch=f"retro/{made.id}", from_fork="stranger")
    published(alice, made, request=True)
    assert forge.address("requests", 2) in alice.retro("publish", made.id).stdout
    assert [request["from_fork"] for request in forge.requests] == ["stranger", "me"]
    assert proposal_branches(project, forge.bare) == []
    forge.requests[1]["state"] = "closed"
    assert "count as rejected" in alice.retro("list", "--fetch").stderr
