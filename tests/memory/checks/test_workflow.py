"""The `before` and `changed-with` checks, written by hand as the manual shows them."""

import json

import pytest

from retro.sessions import catalog
from retro.sessions.tail import MOST_BYTES, Tail
from tests.support.logs import ClaudeLog, CodexLog, write_lines

BEFORE = "rule: Verify before you push.\nkind: before\ncommand: git push\nrequires: make verify\n"
CHANGED_WITH = """\
rule: Add a changeset.
kind: changed-with
paths: ["src/**"]
requires: [".changeset/*.md"]
command: gh pr create
"""


def hook(project, command, log=None, **fields):
    payload = {"cwd": str(project.root), "tool_input": {"command": command}, **fields}
    if log:
        payload["transcript_path"] = str(log.save())
    return project.retro("hook", "pre-tool-use", stdin=json.dumps(payload), code=None)


def stops(project, command, log=None, **fields):
    return {0: False, 2: True}[hook(project, command, log, **fields).returncode]


@pytest.fixture
def edited(project):
    project.write({"memory/checks/verify.yaml": BEFORE})
    return ClaudeLog(project.home, project.root).user("Go.").edit("app.py")


@pytest.mark.parametrize("kind", [ClaudeLog, CodexLog])
def test_a_push_waits_for_a_pass_since_the_last_edit(project, kind):
    project.write({"memory/checks/verify.yaml": BEFORE})
    log = kind(project.home, project.root).user("Go.")
    assert stops(project, "git push", log)
    said = hook(project, "git push", log.edit("app.py")).stderr
    assert "Verify before you push." in said and "`make verify` has not passed since the last edit" in said
    assert not stops(project, "git status", log)
    assert (
        "failed when it last ran" in hook(project, "git push", log.shell("make verify", exit_code=2)).stderr
    )
    assert not stops(project, "git push -u origin main", log.shell("make verify").shell("git commit -am x"))
    assert not stops(project, "git push", log.edit("/elsewhere/plan.md"))
    assert stops(project, "git push", log.shell("make verify", exit_code=1))
    assert stops(project, "git push", log.shell("make verify").edit("app.py"))
    assert stops(project, "git push", log.shell("make verify").shell("sed -i s/a/b/ app.py"))


def test_only_a_chain_that_a_failure_would_cut_short_counts(project, edited):
    expected = {
        "make verify && git push": False,
        'cd app && make -j 4 verify && git commit -m "$(echo x)" && git push': False,
        "bash -c 'make verify && git push'": False,
        "make verify; git push": True,
        "make verify\ngit push": True,
        "make verify || git push": True,
        "make verify || true && git push": True,
        "true || make verify && git push": True,
        "git push && make verify": True,
        "echo make verify && git push": True,
        "make verify && echo x > app.py && git push": True,
        "make verify && echo x > /tmp/body.md && git push": False,
    }
    assert {script: stops(project, script, edited) for script in expected} == expected


def test_work_in_another_checkout_is_neither_stopped_nor_credited(project, edited):
    expected = {
        "cd ../other && git push": False,
        "git -C /srv/other push": False,
        "cd ~/other && git push": False,
        "cd web && ls && cd .. && git push": True,
        f"cd ../other && make verify && cd {project.root} && git push": True,
        f"cd ~/{project.root.name} && git push": True,
        'cd "$(git rev-parse --show-toplevel)" && git push': True,
    }
    assert {script: stops(project, script, edited) for script in expected} == expected


def test_a_call_that_never_ran_proves_nothing(project, edited):
    assert stops(project, "git push", edited.reject("make verify"))
    script = "make verify; git push"
    edited.call("Bash", {"command": script}, "PreToolUse:Bash hook error: Stopped", error=True)
    assert stops(project, "git push", edited)
    edited.shell(script).records.pop()  # the client logs a call before it asks the hook
    assert stops(project, script, edited)


def test_the_message_claims_no_failure_that_the_log_does_not_show(project, edited):
    assert "`make verify && git push`" in hook(project, "make verify; git push", edited).stderr
    for script in ("make verify && echo x > app.py && git push", "git push && make verify"):
        assert "has not passed" in hook(project, script, edited).stderr
    assert "has not passed" in hook(project, "git push", edited.reject("make verify")).stderr
    edited.shell("make build && make verify", exit_code=2)
    assert "has not passed" in hook(project, "git push", edited).stderr


def test_a_later_commands_failure_is_not_held_against_the_required_one(project, edited):
    assert not stops(project, "git push", edited.shell("make verify; grep TODO app.py", exit_code=1))


def test_any_listed_requirement_will_do_and_each_of_its_steps_is_needed(project, edited):
    listed = BEFORE.replace("make verify", "[make verify, make lint && make test]")
    project.write({"memory/checks/verify.yaml": listed.replace("git push", "[git push, gh pr create]")})
    assert stops(project, "gh pr create", edited.shell("make lint"))
    assert not stops(project, "make test && gh pr create", edited)


def test_a_subagents_work_counts_for_the_session(project, edited):
    helper = ClaudeLog(project.home, project.root, start=edited.now, parent=edited)
    helper.shell("make verify").save()
    assert not stops(project, "git push", edited)
    helper.edit("app.py").save()
    assert stops(project, "git push", edited)


def test_the_agent_goes_on_where_the_hook_cannot_tell(project, edited, tmp_path):
    (tmp_path / "empty.jsonl").touch()
    (tmp_path / "other.jsonl").write_text('{"event": "tool"}\nnot JSON\n')
    for path in (None, "", tmp_path, *(tmp_path / f"{name}.jsonl" for name in ("gone", "empty", "other"))):
        assert not stops(project, "git push", transcript_path=path and str(path))
    edited.read("big.txt", "x" * MOST_BYTES)
    assert not stops(project, "git push", edited)
    assert stops(project, "git push", edited.edit("app.py"))


def test_a_long_codex_command_ends_in_a_later_call(project, edited):
    log = CodexLog(project.home, project.root).edit("app.py")
    log.call("exec_command", {"cmd": "make verify"}, "Process running with session ID 7\nOutput:\n")
    log.call("write_stdin", {"session_id": 7}, "Process running with session ID 7\nOutput:\n")
    log.call("write_stdin", {"session_id": 7}, "Process exited with code 2\nOutput:\nFAIL")
    assert stops(project, "git push", log)


def test_gemini_writes_a_message_again_as_it_progresses(project, edited, tmp_path):
    def shell(status, output):
        result = [{"functionResponse": {"response": {"output": output}}}]
        call = {"id": "c", "name": "run_shell_command", "args": {"command": "make verify"}}
        return {"id": "m", "type": "gemini", "toolCalls": [{**call, "status": status, "result": result}]}

    for output, stopped in (("Output: ok", False), ("Output: FAIL\nExit Code: 2", True)):
        records = [{"sessionId": "s", "projectHash": "h"}, shell("executing", ""), shell("success", output)]
        log = write_lines(tmp_path / "gemini.jsonl", records)
        assert stops(project, "git push", transcript_path=str(log)) is stopped


@pytest.mark.parametrize("kind", [ClaudeLog, CodexLog])
def test_the_tail_agrees_with_the_full_reader(project, kind):
    log = kind(project.home, project.root).user("Go.")
    for number in range(300):
        log.edit(f"{number}.py").shell(f"make é{number}", "x" * 7 * number, exit_code=number % 3).reject("ls")
    path = log.save()
    [ref] = catalog.identify(path)
    events = [event for event in catalog.read(ref).events if event.kind == "call"]
    tail = Tail(path)
    assert [(call.action, call.command, call.path, call.outcome) for call in tail.calls()][::-1] == [
        (event.action, event.command, event.path, event.outcome.replace("user-rejected", "rule"))
        for event in events
    ]
    assert tail.reached_start


@pytest.fixture
def branch(project):
    project.commit({"memory/checks/changeset.yaml": CHANGED_WITH, ".changeset/old.md": "x\n"})
    project.git("checkout", "-qb", "work")
    return project


def test_a_request_waits_for_a_committed_companion(branch):
    branch.commit({"README.md": "x\n"})
    assert not stops(branch, "gh pr create")
    branch.git("rm", "-q", ".changeset/old.md")
    branch.commit({"src/deep/a.ts": "x\n"})
    assert "changes src/deep/a.ts, and nothing in `.changeset/*.md`" in hook(branch, "gh pr create").stderr
    assert not stops(branch, "gh pr view") and not stops(branch, "cd ../other && gh pr create")
    branch.write({".changeset/new.md": "x\n"})
    assert stops(branch, "gh pr create")
    assert not stops(branch, "git add -A && git commit -m x && gh pr create")
    branch.commit({})
    assert not stops(branch, "gh pr create")


def test_the_branch_is_compared_with_the_base_that_its_request_has(branch):
    branch.commit({"src/a.ts": "x\n"})
    branch.git("checkout", "-qb", "docs")
    branch.commit({"README.md": "x\n"})
    assert stops(branch, "gh pr create")
    assert not stops(branch, "gh pr create --base=work")
    assert not stops(branch, "gh pr create --base unknown")
    branch.git("update-ref", "refs/remotes/origin/main", "work")  # the local main is behind
    assert not stops(branch, "gh pr create")


def test_a_range_is_judged_as_a_whole_from_its_fork(branch):
    branch.commit({"src/a.ts": "x\n"})
    branch.git("checkout", "-q", "main")
    branch.commit({".changeset/old.md": "someone else's\n"})
    branch.git("checkout", "-q", "work")
    [hit] = branch.json("checks", "--range", "main..HEAD", code=3)["hits"]
    assert (hit["kind"], hit["path"], hit["key"]) == ("changed-with", "src/a.ts", "changeset")
    assert "--range main..HEAD" in branch.retro("checks").stderr
    branch.commit({".changeset/new.md": "x\n"})
    branch.retro("checks", "--range", "main...HEAD")


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (BEFORE.replace("requires: make verify\n", ""), "needs `requires`"),
        (BEFORE.replace("make verify", "git push --dry-run"), "would stop the `git push --dry-run`"),
        (BEFORE.replace("make verify", "make a || make b"), "joined by &&"),
        (BEFORE + "paths: [src]\n", "unknown key `paths`"),
        (BEFORE.replace("rule: Verify before you push.\n", ""), "needs text for `rule`"),
        (CHANGED_WITH.replace('paths: ["src/**"]\n', ""), "needs `paths`"),
        (CHANGED_WITH.replace('["src/**"]', "{a: b}"), "`paths` to be text"),
    ],
)
def test_a_check_that_cannot_work_is_named(project, text, problem):
    project.write({"memory/checks/bad.yaml": text})
    assert problem in project.retro("checks", code=2).stderr


def test_a_payload_that_names_no_log_passes_and_says_why(project, edited):
    done = hook(project, "git push", transcript_path="typo.jsonl")
    assert (done.returncode, "`transcript_path` names no file" in done.stderr) == (0, True)
    assert hook(project, "git status", transcript_path="typo.jsonl").stderr == ""
