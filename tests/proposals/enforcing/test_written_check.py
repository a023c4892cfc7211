"""A check from a model's reply is refused, with what to mend, unless it can work."""

from dataclasses import replace

import pytest

from retro.core.records.lesson import Lesson
from retro.proposals.enforcing.written_check import InvalidCheckError, WrittenCheck, plan_written_check
from tests.support.logs import ClaudeLog

LESSON = Lesson("rule-abc123", "Use `bun`, not `npm` or `npx`.", prefer="bun")
BLANK = WrittenCheck("command", (), (), (), "", "")


def plan(project, **fields):
    return plan_written_check(project.workspace(), LESSON, replace(BLANK, **fields))


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({}, "needs text for `command`"),
        ({"commands": ("npm | tee log",)}, "one simple command"),
        ({"commands": ("npm", "bun")}, "would also stop `bun`"),
        ({"kind": "before", "commands": ("make",), "requires": ("make test",)}, "that it requires"),
        ({"kind": "changed-with", "paths": ("nowhere/**",), "requires": ("NEWS",)}, "match no file"),
        ({"kind": "added-lines", "pattern": "x*"}, "matches any text"),
        ({"kind": "commit-message", "pattern": "("}, "not a regular expression"),
        ({"kind": "file-exists", "paths": ("../x",)}, "outside the repository"),
    ],
)
def test_a_check_that_cannot_work_is_refused(project, fields, problem):
    with pytest.raises(InvalidCheckError, match=problem):
        plan(project, **fields)


def test_a_ban_says_which_of_the_rules_names_it_lets_pass(project):
    ClaudeLog(project.home, project.root).user("Go.").shell("npm install quokka").shell("bun test").save()
    [edit], notes = plan(project, commands=("npm",))
    assert edit.path == "memory/checks/rule-abc123.yaml"
    assert "1 command in 1 session" in notes[0] and "line 2" in notes[1]
    assert "It stops `npm`, and lets `bun`, `npx` pass." in notes
    assert not any("quokka" in note or "upgrade" in note for note in notes)


def test_a_companion_is_back_tested_on_each_merge_and_a_noisy_check_says_so(project):
    project.git("checkout", "-qb", "work")
    project.commit({"src/a.py": "0\n"})
    project.commit({"NEWS": "0\n"})
    project.git("checkout", "-q", "main")
    project.git("merge", "-q", "--no-ff", "--no-edit", "work")
    for number in range(1, 10):
        newest = project.commit({"src/a.py": f"{number}\n"})
    notes = plan(project, kind="changed-with", paths=("src/**",), requires=("NEWS",)).notes
    assert "9 of the 10 that changed those paths" in notes[0]
    assert newest[:8] in notes[1] and notes[1].endswith("changed src/a.py.")
    assert "It stops 90% of what it looks at, so it may be too wide." in notes
    assert notes[-1].startswith("Teammates must upgrade")


def test_what_another_hook_stopped_earns_no_check_and_no_credit(project):
    log = ClaudeLog(project.home, project.root).user("Go.")
    log.call("Bash", {"command": "npm ci"}, "PreToolUse:Bash hook error: use bun", error=True).save()
    with pytest.raises(InvalidCheckError, match="Another hook already stopped"):
        plan(project, commands=("npm",))
    log.shell("npx vite").save()
    notes = plan(project, commands=("npm", "npx")).notes
    assert "1 command in 1 session" in notes[0] and "already stopped 1 more" in notes[2]


def test_a_spelling_that_nobody_ran_is_no_warning_beside_one_that_they_did(project):
    ClaudeLog(project.home, project.root).user("Go.").shell("bun run lint").save()
    before = {"kind": "before", "commands": ("git push",)}
    assert "No session ran" not in " ".join(
        plan(project, **before, requires=("bun lint", "bun run lint")).notes
    )
    assert "No session ran `bun check`" in " ".join(plan(project, **before, requires=("bun check",)).notes)
