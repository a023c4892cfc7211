import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from retro.core.lessons import new_id, render_record
from retro.core.records.proposal import NOT_JUDGED, with_verdict
from retro.extract.builtin.outright import typed_lesson
from retro.proposals.forge.locate import host_and_path
from tests.guard.samples import noise
from tests.support.project import Project

RULES = ("Name migrations after their table.", "Store prices as whole cents.", "Log in JSON lines.")
# What rests on git alone is the same behind either client.
one_client = pytest.mark.parametrize("forge", ["gh"], indirect=True)


def learn(project, sentence=RULES[0]):
    return project.json("learn", sentence)["lessons"][0]["id"]


def remote_branches(project, forge):
    listing = ("for-each-ref", "--format=%(refname:short)", "refs/heads/retro")
    return project.git(*listing, cwd=forge.bare).split()


def clones(project, forge, count):
    made = [Project(project.root.with_name(f"clone{number}"), project.home) for number in range(count)]
    for number, clone in enumerate(made):
        project.git("clone", "-q", f"{forge.url}.git", clone.root)
        clone.git("config", "user.email", f"person{number}@example.com")
    return made


def at_once(people, action):
    with ThreadPoolExecutor(len(people)) as pool:
        return list(pool.map(action, people))


@pytest.mark.parametrize(
    ("url", "found"),
    [
        ("https://me:pw@GitHub.com/acme/app.git", ("github.com", "acme/app")),
        ("git@github-work:acme/app.git", ("github.com", "acme/app")),
        ("git@gitlab.com_home:acme/tools/app", ("gitlab.com", "acme/tools/app")),
        ("ssh://git@ssh.github.com:443/acme/app.git", ("github.com", "acme/app")),
        ("git@github.example.com:acme/app.git", ("github.example.com", "acme/app")),
        ("../app.git", None),
        ("C:/repos/app.git", None),
    ],
)
def test_a_remote_address_names_its_forge(url, found):
    assert host_and_path(url) == found


def test_proposals_share_one_request_that_follows_them_until_it_is_closed(project, forge):
    project.commit({"private.txt": "not pushed"})
    main = project.git("rev-parse", "main", cwd=forge.bare)
    ids = [learn(project, sentence) for sentence in RULES[:2]]
    assert forge.address("requests", 1) in project.retro("publish", *ids).stdout
    (request,) = forge.requests
    assert all(sentence in request["body"] for sentence in RULES[:2])
    changed = project.git("diff", "--name-only", f"main..{request['branch']}", cwd=forge.bare).split()
    assert sorted(changed) == sorted(["AGENTS.md", *(f"lessons/{name}.md" for name in ids)])

    project.retro("reject", ids[1])
    project.retro("publish", ids[0])
    assert (len(forge.requests), remote_branches(project, forge)) == (1, [request["branch"]])
    assert "migrations" in request["title"] and RULES[1] not in request["body"]
    assert project.git("rev-parse", "main", cwd=forge.bare) == main

    request["state"] = "closed"
    assert "count as rejected" in project.retro().stderr
    assert project.branches() == []


def test_each_failure_keeps_the_branch_and_a_later_try_files_once(project, forge):
    name = learn(project)
    forge.logged_in = False
    assert f"{forge.program} auth login" in project.retro("publish", name, code=1).stderr
    forge.logged_in, forge.private = True, True
    assert "--yes" in project.retro("publish", name, code=2).stderr
    assert remote_branches(project, forge) == []

    project.write({"slow.yaml": "forge_timeout_seconds: 5\n"})
    forge.stall_after_filing = True
    assert "no answer" in project.retro("publish", name, "--yes", "--config", "slow.yaml", code=1).stderr
    assert forge.address("requests", 1) in project.retro("publish", name, "--yes").stdout
    assert (len(forge.requests), project.branches()) == (1, [f"retro/{name}"])


@one_client
def test_the_guard_stops_what_became_private_since(project, forge):
    name = learn(project, "Send Globex invoices as PDF.")
    project.write({".retro.local.yaml": "guard: {identifiers: {customer: [Globex]}}\n"})
    project.retro("publish", name, code=3)
    assert "Globex" not in project.retro("ticket", name, "--yes", code=3).stdout
    assert (remote_branches(project, forge), forge.requests, forge.tickets) == ([], [], [])


@one_client
def test_a_ticket_is_held_to_the_same_test_as_a_draft_on_disk(project, forge):
    lesson = typed_lesson(f"Tag each staging build with {noise(30)} first.")
    project.commit({f"lessons/{lesson.id}.md": render_record(with_verdict(lesson, NOT_JUDGED))})
    hits = project.json("ticket", lesson.id, "--yes", code=3)["hits"]
    assert ({hit["kind"] for hit in hits}, forge.tickets) == ({"unsure"}, [])


@one_client
def test_three_people_with_one_problem_make_one_request_and_overwrite_nobody(project, forge):
    people = clones(project, forge, 3)
    name = at_once(people, learn)[0]
    said = at_once(people, lambda person: person.retro("publish", "--all").stdout)
    assert (len(forge.requests), remote_branches(project, forge)) == (1, [f"retro/{name}"])

    project.git("fetch", "-q")
    project.git("checkout", "-q", f"retro/{name}")
    theirs = project.commit({"note.txt": "mine"})
    project.git("push", "-q")
    (first,) = (person for person, text in zip(people, said, strict=True) if "Pushed" in text)
    assert "Already proposed" in first.retro("publish", name).stdout
    assert project.git("rev-parse", f"retro/{name}", cwd=forge.bare) == theirs


@one_client
def test_three_clones_publish_and_merge_at_once(project, forge):
    def land(pair):
        person, name = pair[0], learn(*pair)
        for _ in RULES:  # whoever loses a race publishes again, on the new tip
            person.retro("publish", name)
            merged = person.run("git", "push", "origin", f"origin/retro/{name}:refs/heads/main", code=None)
            if merged.returncode == 0:
                return

    at_once(list(zip(clones(project, forge, 3), RULES, strict=True)), land)
    memory = project.git("show", "main:AGENTS.md", cwd=forge.bare)
    assert [memory.count(sentence) for sentence in RULES] == [1, 1, 1]
    assert len(forge.requests) == 3


def test_a_ticket_is_shown_first_and_filed_once(project, forge):
    name = learn(project, "Ping @team when a change fixes #12 again.")
    assert "Hand-off prompt" in project.retro("ticket", name).stdout
    assert forge.tickets == []
    project.retro("ticket", name, "--yes", "--person-owned")
    (project.root / ".git/retro/tickets.json").unlink()
    assert "Filed already" in project.retro("ticket", name, "--yes").stdout
    (ticket,) = forge.tickets
    assert "person-owned" in ticket["title"] and "- [ ] " in ticket["body"]
    assert " @team" not in ticket["body"] and " #12" not in ticket["title"] + ticket["body"]


def test_with_no_forge_each_fault_of_the_remote_is_named_and_then_the_branch_is_pushed(project, tmp_path):
    name, bare = learn(project), tmp_path / "plain.git"
    assert "no remote" in project.retro("publish", name, code=1).stderr
    project.git("init", "-q", "--bare", "-b", "main", bare)
    project.git("remote", "add", "origin", bare)
    assert "git push origin main" in project.retro("publish", name, code=1).stderr

    project.git("push", "-q", "origin", "main")
    project.write({bare / "hooks/pre-receive": "#!/bin/sh\necho closed for repairs\nexit 1\n"})
    (bare / "hooks/pre-receive").chmod(0o755)
    assert "closed for repairs" in project.retro("publish", name, code=1).stderr

    shutil.rmtree(bare / "hooks")
    assert "open one for that branch yourself" in project.retro("publish", name).stdout
    assert project.git("rev-parse", f"retro/{name}", cwd=bare)


def test_a_ticket_is_never_stopped_by_its_own_id(project):
    sentences = (f"Use uv, not pip, in job {number}." for number in range(999))
    mixed = next(text for text in sentences if re.search(r"-(\d[a-f]){3}$", new_id(text)))
    assert project.json("ticket", learn(project, mixed))["passed"]
