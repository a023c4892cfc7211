from concurrent.futures import ThreadPoolExecutor

from tests.support.project import Project

RULES = ("Name migrations after their table.", "Store prices as whole cents.", "Log in JSON lines.")


def learn(project, sentence=RULES[0]):
    return project.json("learn", sentence)["lessons"][0]["id"]


def remote_branches(project, forge):
    return project.git(
        "for-each-ref", "--format=%(refname:short)", "refs/heads/retro", cwd=forge.bare
    ).split()


def clones(project, forge, count):
    made = [Project(project.root.with_name(f"clone{number}"), project.home) for number in range(count)]
    for number, clone in enumerate(made):
        project.git("clone", "-q", f"{forge.url}.git", clone.root)
        clone.git("config", "user.email", f"person{number}@example.com")
    return made


def at_once(people, action):
    with ThreadPoolExecutor(len(people)) as pool:
        return list(pool.map(action, people))


def test_proposals_share_one_request_and_no_other_commit_rides_along(project, forge):
    project.commit({"private.txt": "not pushed"})
    ids = [learn(project, sentence) for sentence in RULES[:2]]
    main = project.git("rev-parse", "main", cwd=forge.bare)
    for words in (ids, ids, ids[:1]):
        assert forge.address("requests", 1) in project.retro("publish", *words).stdout
    (request,) = forge.requests
    assert remote_branches(project, forge) == [request["branch"]]
    assert all(sentence in request["body"] for sentence in RULES[:2])
    changed = project.git("diff", "--name-only", f"main..{request['branch']}", cwd=forge.bare).split()
    assert sorted(changed) == sorted(["AGENTS.md", *(f"lessons/{name}.md" for name in ids)])
    assert project.git("rev-parse", "main", cwd=forge.bare) == main


def test_a_private_repository_needs_a_yes(project, forge):
    forge.private, name = True, learn(project)
    assert "--yes" in project.retro("publish", name, code=2).stderr
    assert remote_branches(project, forge) == []
    project.retro("publish", name, "--yes")
    assert len(forge.requests) == 1


def test_each_failure_keeps_the_branch_and_a_later_try_files_once(project, forge):
    name, hook = learn(project), forge.bare / "hooks/pre-receive"
    forge.logged_in = False
    assert f"{forge.program} auth login" in project.retro("publish", name, code=1).stderr
    forge.logged_in = True
    hook.parent.mkdir(exist_ok=True)
    hook.write_text("#!/bin/sh\necho closed for repairs\nexit 1\n")
    hook.chmod(0o755)
    assert "closed for repairs" in project.retro("publish", name, code=1).stderr
    hook.unlink()
    project.write({"slow.yaml": "forge_timeout_seconds: 5\n"})
    forge.stall_after_filing = 7
    assert "no answer" in project.retro("publish", name, "--config", "slow.yaml", code=1).stderr
    assert forge.address("requests", 1) in project.retro("publish", name).stdout
    assert (len(forge.requests), project.branches()) == (1, [f"retro/{name}"])


def test_the_guard_stops_what_became_private_since(project, forge):
    name = learn(project, "Send Globex invoices as PDF.")
    project.write({".retro.local.yaml": "guard: {identifiers: {customer: [Globex]}}\n"})
    project.retro("publish", name, code=3)
    assert "Globex" not in project.retro("ticket", name, "--yes", code=3).stdout
    assert (remote_branches(project, forge), forge.requests, forge.tickets) == ([], [], [])


def test_a_closed_request_is_a_rejection(project, forge):
    project.retro("publish", learn(project))
    forge.requests[0]["state"] = "closed"
    assert "count as rejected" in project.retro().stderr
    assert project.branches() == []


def test_a_teammates_commit_on_the_branch_is_never_overwritten(project, forge):
    name = learn(project)
    project.retro("publish", name)
    (other,) = clones(project, forge, 1)
    other.git("checkout", "-q", f"retro/{name}")
    theirs = other.commit({"note.txt": "mine"})
    other.git("push", "-q")
    assert "Already proposed" in project.retro("publish", name).stdout
    assert project.git("rev-parse", f"retro/{name}", cwd=forge.bare) == theirs


def test_three_people_with_one_problem_make_one_request(project, forge):
    people = clones(project, forge, 3)
    at_once(people, learn)
    at_once(people, lambda person: person.retro("publish", "--all"))
    assert (len(forge.requests), len(remote_branches(project, forge))) == (1, 1)


def test_three_clones_publish_and_merge_at_once(project, forge):
    people = list(zip(clones(project, forge, 3), RULES, strict=True))

    def land(pair):
        person, name = pair[0], learn(*pair)
        for _ in RULES:  # whoever loses a race publishes again, on the new tip
            person.retro("publish", name)
            if not person.run(
                "git", "push", "origin", f"origin/retro/{name}:refs/heads/main", code=None
            ).returncode:
                return

    at_once(people, land)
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
    assert " @team" not in ticket["body"] and " #12" not in ticket["body"]


def test_with_no_forge_the_branch_is_pushed_and_the_person_told(project, tmp_path):
    name = learn(project)
    assert "no remote" in project.retro("publish", name, code=1).stderr
    project.git("clone", "-q", "--bare", "--single-branch", project.root, tmp_path / "plain.git")
    project.git("remote", "add", "origin", tmp_path / "plain.git")
    assert "open one for that branch yourself" in project.retro("publish", name).stdout
    assert project.git("rev-parse", f"retro/{name}", cwd=tmp_path / "plain.git")
