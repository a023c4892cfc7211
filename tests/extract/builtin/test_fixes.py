"""Lessons from the agent's own calls."""

import time

import pytest

from tests.extract.sweeps import extracted, sentences, started, swept
from tests.support.logs import ClaudeLog

MISSING = "bash: pytest: command not found"
FIXES = [
    ("pytest -q", MISSING, ["cd {root} && uv run pytest -q"], "Use `uv run pytest`, not `pytest`."),
    (
        "pytest",
        MISSING,
        ["source .venv/bin/activate && pytest"],
        "Run `source .venv/bin/activate` before `pytest`.",
    ),
    (
        "pytest",
        "No module named app",
        ["PYTHONPATH=src pytest"],
        "Set `PYTHONPATH=src` when running `pytest`.",
    ),
    ("pytest", "No module named app", ["make test"], "Use `make test`, not `pytest`."),
    ("npm install", "npm ERR! code EUNSUPPORTEDPROTOCOL", ["pnpm install"], "Use `pnpm`, not `npm`."),
    ("npm test", 'Missing script: "test"', ["npm run test:unit"], "Use `npm run test:unit`, not `npm test`."),
    (
        "go test ./...",
        "go.mod file not found",
        ["cd {root}/api && go test ./..."],
        "Run `go` commands from `api/`.",
    ),
    (
        "cargo build",
        "needs --features cli",
        ["cargo build --features cli"],
        "Pass `--features cli` to `cargo build`.",
    ),
    ("jest --watch=no", "Unknown option --watch", ["jest"], "Do not pass `--watch=no` to `jest`."),
    (
        "jest --fast",
        "Unknown option --fast",
        ["jest --bail"],
        "Use `jest --bail`, not `jest --fast`: there is no such option.",
    ),
    ("tsc", "Cannot find module './gen'", ["make proto", "tsc"], "Run `make proto` before `tsc`."),
]
NO_FIXES = [
    ("pytest", MISSING, ["git status", "ruff check"]),
    ("pytest", MISSING, ["pip install pytest", "pytest"]),
    ("pytest", "1 failed", ["pytest -k parser"]),
    ("pytest tests/a.py", MISSING, ["uv run pytest --version"]),
    ("pytest", MISSING, ["/opt/tools/bin/pytest"]),
    ("git push", "rejected; use --force", ["git push --force"]),
    ("git commit -m x", "hook failed", ["HUSKY=0 git commit -m x"]),
    ("cat docs/a.md", "No such file or directory", ["cat docs/b.md"]),
]


def failing(project, command, output, later):
    log = started(project).shell(command, output, exit_code=1)
    for step in later:
        log.shell(step.format(root=project.root))
    return log


@pytest.mark.parametrize(("command", "output", "later", "rule"), FIXES)
def test_a_failure_and_the_fix_that_shares_its_target(project, command, output, later, rule):
    [lesson] = extracted(project, failing(project, command, output, later)).lessons
    assert lesson.lesson == rule
    assert len(lesson.evidence) == 2
    assert lesson.untrusted


@pytest.mark.parametrize(("command", "output", "later"), NO_FIXES)
def test_an_unrelated_narrower_local_or_bypassing_command_is_no_fix(project, command, output, later):
    assert extracted(project, failing(project, command, output, later)).lessons == ()


def test_a_run_that_passes_after_an_edit_owes_nothing_to_its_new_form(project):
    log = started(project).shell("pytest", "1 failed", exit_code=1).edit("app.py").shell("uv run pytest")
    assert extracted(project, log).lessons == ()


@pytest.mark.parametrize(
    ("hours_later", "command", "is_a_rule"),
    [(1, "pytest -q", False), (-1, "pytest -q", True), (1, "source .venv/bin/activate && pytest", True)],
)
def test_a_command_that_later_works_as_it_is_needs_no_rule(project, hours_later, command, is_a_rule):
    failure = failing(project, "pytest", MISSING, ["uv run pytest"])
    other = ClaudeLog(project.home, project.root, start=time.time() + hours_later * 3600)
    lessons = extracted(project, failure, other.user("Run the tests.").shell(command)).lessons
    assert [lesson.lesson for lesson in lessons] == ["Use `uv run pytest`, not `pytest`."] * is_a_rule


def test_a_secret_value_stays_out_of_the_rule(project):
    log = failing(project, "make seed", "DB_PASSWORD is not set", ["DB_PASSWORD=" + "hunter2 make seed"])
    assert sentences(swept(project, log)) == ["Set `DB_PASSWORD` when running `make seed`."]


def test_a_fact_about_this_machine_is_a_personal_rule(project):
    log = started(project)
    log.shell("python gen.py", "python: command not found", exit_code=127).shell("python3 gen.py")
    [lesson] = extracted(project, log).lessons
    assert (lesson.lesson, lesson.destination) == ("Use `python3`, not `python`.", "personal-rule")


def test_slow_steps_and_repeated_procedures_are_left_to_a_model(project):
    def release():
        log = started(project).shell("npm version patch").shell("npm run build", seconds=300)
        return log.shell("npm publish")

    assert extracted(project, release(), release(), release()).lessons == ()


def test_a_fix_whose_error_does_not_name_the_cause_waits_for_a_second_session(project):
    logs = [failing(project, "make seed", "exit status 2", ["LOCALE=C make seed"]) for _ in range(2)]
    assert extracted(project, logs[0]).lessons == ()
    assert [lesson.lesson for lesson in extracted(project, *logs).lessons] == [
        "Set `LOCALE=C` when running `make seed`."
    ]


def test_of_several_commands_in_a_call_only_the_one_that_the_error_names_is_blamed(project):
    later = ["cd {root}/api && gofmt -l . && go vet ./..."]
    log = failing(project, "gofmt -l . && go vet ./...", "go: go.mod file not found", later)
    assert [lesson.lesson for lesson in extracted(project, log).lessons] == ["Run `go` commands from `api/`."]
