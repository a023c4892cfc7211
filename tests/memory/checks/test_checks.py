import json
import os
import re
from dataclasses import replace

import pytest

from retro.extract.builtin.outright import typed_lesson
from retro.memory.checks.check import Check
from retro.memory.checks.derive import derive
from retro.memory.checks.files import render_check
from retro.memory.checks.hook import triggered
from tests.support.logs import ClaudeLog

CREDIT = "Add it\n\nCo-Authored-By: Bot <bot@example.com>"
LOCAL_HOOK = """\
repos:
- repo: local
  hooks:
  - {id: retro-checks, name: checks, entry: retro checks, language: system, stages: [pre-commit, commit-msg]}
"""


def add_check(project, kind, subject, paths=()):
    check = Check("rule-abc123", "Follow the rule.", kind, subject, paths)
    project.commit({"memory/checks/rule-abc123.yaml": render_check(check)})


def call(project, command, code):
    payload = {"cwd": str(project.root), "tool_name": "Bash", "tool_input": {"command": command}}
    return project.retro("hook", "pre-tool-use", stdin=json.dumps(payload), code=code)


def checkpoint(project, sentence, to="checkpoint"):
    return project.json("learn", sentence, "--to", to)["lessons"][0]


@pytest.mark.parametrize(
    ("forbidden", "script", "stopped"),
    [
        ("npm", "cd web && CI=1 /usr/bin/npm ci", True),
        ("npm", "bash -lc 'npm test'", True),
        ("npm", "pnpm install", False),
        ("npm", "echo 'a; npm ci' | grep npm", False),
        ("npm", "cat <<EOF\nnpm ci\nEOF", False),
        ("git push --force", "git -C app push origin main --force", True),
        ("git push --force", "git push --force-with-lease", False),
        ("git push --force", "git commit -m 'push --force'", False),
        ("rm -rf", "rm -f -r build", True),
        ("rm -rf", "rm -f build", False),
        ("sudo", "sudo make install", True),
        ("sudo pip", "pip list", False),
        ("git push --force", "git push -uf origin main", True),
        ("git commit --no-verify", "git commit -nm wip", True),
        ("npm install", "npm i left-pad", True),
        ("rm -rf", "rm --recursive --force build", True),
        ("npm", "command -v npm", False),
        ("npm", "npm.cmd ci", True),
        ("npm install", "npm -w web i left-pad", True),
        ("pip install", "pip3.12 install rich", True),
        ("rm -rf", "find . -name build -exec rm -rf {} \\; -print", True),
        ("git push --force", "git push origin +main", True),
        ("git commit --no-verify", "git commit -amnew", False),
        ("kubectl delete", "kubectl -n prod delete pod web", True),
        ("kubectl delete -n prod", "kubectl -n prod delete pod web", True),
        ("kubectl delete -n prod", "kubectl delete -n dev pod web", False),
        ("docker compose down -v", "docker compose -f ci.yml down --volumes", True),
        ("make deploy", "make -j 4 ENV=prod deploy", True),
        ("make deploy", "make -j deploy", True),
        ("cargo publish", "cargo +nightly publish", True),
    ],
)
def test_a_command_is_matched_as_the_shell_would_run_it(forbidden, script, stopped):
    assert any(triggered([Check("id", "rule", "command", forbidden)], script)) is stopped


@pytest.mark.parametrize(
    ("sentence", "kind", "subject"),
    [
        ("Use `pnpm`, not `npm`.", "command", "npm"),
        ("Never run `git push --force`.", "command", "git push --force"),
        ("Never use `--no-verify` with `git commit`.", "command", "git commit --no-verify"),
        ("Never commit with `--no-verify`.", "command", "git commit --no-verify"),
        ("Don't use yarn.", "command", "yarn"),
        ("Use `bun`, not `npm`, `npx` or `yarn`.", "command", "npm\nnpx\nyarn"),
        ("Never use `-f` or `--mirror` with `git push`.", "command", "git push -f\ngit push --mirror"),
        ("Always run `make verify` before you push.", "before", "git push"),
        ("Run `make build` before `make deploy`, because it ships dist/.", "before", "make deploy"),
        ("Run `git push --dry-run` before pushing.", None, None),
        ("Never leave `console.log` in the code.", "added-lines", r"\bconsole\.log\b"),
        ("Add no co-author line.", "commit-message", r"(?i)^\s*co-authored-by:"),
        ("Never put `WIP` in a commit message.", "commit-message", r"(?i)\bWIP\b"),
        ("`CHANGELOG.md` must exist.", "file-exists", "CHANGELOG.md"),
        ("Never run `git push` without asking.", None, None),
        ("Do not forget to run `make fmt`.", None, None),
        ("Never edit `dist/app.js` by hand.", None, None),
        ("Keep functions short.", None, None),
        ("Never force-push.", "command", "git push --force"),
        ("Don't use `--no-verify`.", "command", "git --no-verify"),
        ("Never run npm install here.", "command", "npm install"),
        ("Prefer `pnpm` over `npm`.", "command", "npm"),
        ("Never use `npm`; use `pnpm`.", "command", "npm"),
        ("Always use pnpm instead of npm in this repo.", "command", "npm"),
        ("Verwende pnpm statt npm.", "command", "npm"),
        ("**Never** run `git clean -f` — it deletes notes.", "command", "git clean -f"),
        ("Never use `const_cast`", "added-lines", r"\bconst_cast\b"),
        ("Never run `rm -rf`, because it lost work only last week.", "command", "rm -rf"),
        ("No `dbg!` or `todo!` calls.", "added-lines", r"\bdbg!|\btodo!"),
        # What is recommended, or banned only in some circumstances, must never be stopped.
        ("Never hard-code a port — use `get_port`.", None, None),
        ("Never use `npm` to add packages; use `pnpm`.", None, None),
        ("Never run `npm` (except in the legacy app).", None, None),
        ("Never run `npm`, other than for publishing.", None, None),
        ("In CI, use `npm`, not `pnpm`.", None, None),
        ("Never use bare `except`.", None, None),
        ("Never remove a co-author line.", None, None),
        ("Do not replace `read_all` with `read`.", None, None),
        ("Never run `git push` on a release branch.", None, None),
        ("Never use `sed` to edit YAML.", None, None),
        ("In tests, never call `time.sleep`.", None, None),
        ("Run `pytest -x`, not `pytest`.", None, None),
        ("Never touch code generated by the schema compiler.", None, None),
    ],
)
def test_a_check_is_derived_only_from_a_definite_ban(sentence, kind, subject):
    check = derive(typed_lesson(sentence), lambda command: False)
    assert ((check.kind, check.subject) if check else (None, None)) == (kind, subject)


def test_a_lesson_for_one_folder_gets_no_check_that_reaches_beyond_it():
    def check_of(sentence):
        return derive(replace(typed_lesson(sentence), folder="web"), lambda command: False)

    assert check_of("Never run `npm`.") is None
    assert check_of("Never call `print`.").paths == ("web/*",)


def test_a_merged_check_stops_the_command_and_tells_the_rule(project):
    ClaudeLog(project.home, project.root).user("Go.").shell("npm ci").shell("ls").shell("npm test").save()
    lesson = checkpoint(project, "Use `pnpm`, not `npm`.")
    assert "would have stopped 2 commands in 1 session" in lesson["notes"][0]
    call(project, "npm ci", 0)
    project.retro("accept", lesson["id"])
    assert "Use `pnpm`, not `npm`." in call(project, "npm ci", 2).stderr
    call(project, "pnpm ci", 0)
    os.remove(project.root / f"memory/checks/{lesson['id']}.yaml")
    call(project, "npm ci", 0)


@pytest.mark.parametrize("stdin", ["", "{", "[]", '{"tool_input": 3}'])
def test_the_hook_lets_the_agent_go_on_when_it_fails(project, stdin):
    add_check(project, "command", "npm")
    assert project.retro("hook", "pre-tool-use", stdin=stdin).stdout == ""


def test_a_broken_check_is_named_and_leaves_the_others_working(project):
    add_check(project, "command", "npm")
    project.write(
        {"memory/checks/bad.yaml": "rule: x\nkind: command\n", "memory/checks/other.yaml": "a: 1\n"}
    )
    call(project, "npm ci", 2)
    assert "bad.yaml needs text for `command`" in project.retro("checks", code=2).stderr


def test_a_kind_from_a_newer_retro_only_warns(project):
    add_check(project, "command", "npm")
    project.write({"memory/checks/new.yaml": "rule: x\nkind: program\nrun: touch ran\n"})
    call(project, "npm ci", 2)
    done = project.retro("checks")
    assert "new.yaml has the unknown kind `program`" in done.stderr and "Passed 1 check." in done.stdout
    assert "The agent's hook" in done.stderr


def test_an_empty_check_file_is_named(project):
    project.write({"memory/checks/lost.yaml": ""})
    assert "lost.yaml is empty" in project.retro("checks").stderr


def test_a_credit_line_is_back_tested_and_stopped(project):
    for _ in range(3):
        project.commit({}, CREDIT)
    lesson = checkpoint(project, "Never add a co-author line to a commit.")
    assert "would have stopped 3 commits of the last 4" in lesson["notes"][0]
    project.retro("accept", lesson["id"])
    call(project, f"git commit -m \"$(cat <<'EOF'\n{CREDIT}\nEOF\n)\"", 2)
    call(project, "git log | grep -i 'co-authored-by:'", 0)
    assert len(project.json("checks", "--range", "HEAD", code=3)["hits"]) == 3


def test_only_added_lines_in_the_named_paths_count(project):
    project.commit({"src/a b.js": "console.log(1)\n", "src/old.js": "console.log(0)\n"})
    add_check(project, "added-lines", r"console\.log", ["src/**/*.js"])
    project.git("mv", "src/old.js", "src/moved.js")
    project.write({"src/a b.js": "console.log(1)\r\nx\f\n  console.log(2)", "tool.js": "console.log(3)\n"})
    project.git("add", "-A")
    project.git("config", "color.ui", "always")
    hits = project.json("checks", code=3)["hits"]
    assert [(hit["path"], hit["line"], hit["column"]) for hit in hits] == [
        ("src/a b.js", 1, 1),
        ("src/a b.js", 3, 3),
    ]


def test_an_attribute_hides_no_added_line(project):
    add_check(project, "added-lines", r"console\.log")
    project.write({".gitattributes": "*.js binary\n", "a.js": "console.log(1)\n", "b.png": b"\0console.log"})
    project.git("add", "-A")
    assert [hit["path"] for hit in project.json("checks", code=3)["hits"]] == ["a.js"]
    project.commit({})
    assert [hit["path"] for hit in project.json("checks", "--range", "HEAD", code=3)["hits"]] == ["a.js"]


def test_a_ban_stops_every_command_that_it_names(project):
    lesson = checkpoint(project, "Use `bun`, not `npm` or `npx`.")
    assert "It stops `npm`, `npx`, and lets `bun` pass." in lesson["notes"]
    project.retro("accept", lesson["id"])
    for command, code in (("npm ci", 2), ("npx tsc", 2), ("bun x tsc", 0)):
        call(project, command, code)


def test_a_merge_is_not_blamed_for_the_lines_that_it_brings(project):
    project.git("checkout", "-qb", "theirs")
    project.commit({"old.js": "console.log(1)\n"})
    project.git("checkout", "-q", "main")
    add_check(project, "added-lines", r"console\.log")
    project.git("merge", "--no-commit", "theirs")
    project.write({"new.js": "console.log(2)\n"})
    project.git("add", "new.js")
    assert [hit["path"] for hit in project.json("checks", code=3)["hits"]] == ["new.js"]


def test_a_file_that_must_not_be_committed_is_found_in_each_commit_of_a_range(project):
    project.retro("accept", checkpoint(project, "Never commit `.env`.")["id"])
    first = project.commit({"web/.env": "A=1\n", "web/.env.example": "A=\n", "RM": "x\n", "b.bin": b"\0"})
    project.git("mv", "RM", "renamed")
    project.commit({})
    project.commit({})
    second = project.commit({".env": "B=2\n"})
    hits = project.json("checks", "--range", "HEAD", code=3)["hits"]
    assert [(hit["commit"], hit["path"]) for hit in hits] == [(second, ".env"), (first, "web/.env")]


@pytest.mark.slow
def test_a_slow_pattern_cannot_hang_a_commit(project):
    add_check(project, "added-lines", r"(a|aa)+$")
    project.write({"a.txt": "a" * 200 + "b\n"})
    project.git("add", "a.txt")
    assert "too slow" in project.retro("checks", code=4).stderr


@pytest.mark.slow
def test_real_pre_commit_enforces_messages_and_required_files(project):
    project.commit({".pre-commit-config.yaml": LOCAL_HOOK, "NOTES.md": "x\n", "a.txt": "a\n"})
    project.commit(
        {"memory/checks/notes.YML": "\ufeffRule: Keep notes.\r\nKind: file-exists\r\nPath: NOTES.md"}
    )
    add_check(project, "commit-message", "(?i)co-authored-by")
    project.run("pre-commit", "install", "-t", "pre-commit", "-t", "commit-msg")
    project.write({"a.txt": "b\n"})
    assert "Follow the rule." in project.run("git", "commit", "-am", CREDIT, code=1).stderr
    project.git("rm", "-q", "NOTES.md")
    assert "NOTES.md is missing" in project.run("git", "commit", "-am", "Drop", code=1).stderr


def test_a_linter_that_can_enforce_the_lesson_gets_the_edit(project):
    project.commit({"pyproject.toml": '[tool.other]\nselect = ["x"]\n\n[tool.ruff.lint]\nselect = ["E"]\n'})
    lesson = checkpoint(project, "Never call `print` in library code.", "harness-artefact")
    project.retro("accept", lesson["id"])
    assert (
        project.read("pyproject.toml")
        == '[tool.other]\nselect = ["x"]\n\n[tool.ruff.lint]\nselect = ["E", "T201"]\n'
    )


def test_a_rule_goes_into_the_first_rules_table_of_eslint(project):
    config = 'export default [\n  { rules: {\n      semi: "error",\n  } },\n];\n'
    project.commit({"eslint.config.js": config})
    project.retro("accept", checkpoint(project, "Never use `var`.", "harness-artefact")["id"])
    assert project.read("eslint.config.js") == config.replace("semi", '"no-var": "error",\n      semi')


@pytest.mark.slow
def test_a_step_before_each_commit_becomes_a_pre_commit_hook(project):
    project.commit(
        {".pre-commit-config.yaml": "repos:\n-   repo: meta\n    hooks:\n    -   id: identity\n\nci: {}\n"}
    )
    lesson = checkpoint(project, "Run `git diff --check` before committing.", "harness-artefact")
    assert "policy" in lesson["gates"]
    project.retro("accept", lesson["id"])
    assert "git diff --check" in project.run("pre-commit", "run", "--all-files").stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sentence", "stage", "files", "message"),
    [
        ("Run `test ! -e broken` before committing.", "pre-commit", {"broken": ""}, "Work"),
        ("Run `test ! -e broken` before pushing.", "pre-push", {"broken": ""}, "Work"),
        ("Never leave `console.log` in the code.", "pre-commit", {"a.js": "console.log(1)\n"}, "Work"),
        ("Never commit `secrets.yaml`.", "pre-commit", {"web/secrets.yaml": "a: 1\n"}, "Work"),
        ("Never add a co-author line to a commit.", "commit-msg", {}, CREDIT),
    ],
)
def test_each_generated_hook_passes_good_work_and_stops_bad(
    project, tmp_path, sentence, stage, files, message
):
    project.commit({".pre-commit-config.yaml": "repos:\n- repo: meta\n  hooks:\n  - id: identity\n"})
    project.git("init", "-q", "--bare", tmp_path / "remote")
    lesson = checkpoint(project, sentence, "harness-artefact")
    project.retro("accept", lesson["id"])
    # Only what the proposal tells the person to install is installed.
    asked = re.search(r"`pre-commit install (--hook-type \S+)`", lesson["notes"][-1])
    assert bool(asked) == (stage != "pre-commit")
    project.run("pre-commit", "install", *(asked[1].split() if asked else ()))
    script = 'git add -A && git commit -qm "$1" && git push -q "$2" main'
    project.write({"good.js": "report(1)\n"})
    project.run("sh", "-c", script, "-", "Drop console.log", tmp_path / "remote")
    project.write({"more.txt": "x\n", **files})
    done = project.run("sh", "-c", script, "-", message, tmp_path / "remote", code=1)
    assert f"hook id: {lesson['id']}" in done.stdout + done.stderr


def test_what_only_ci_could_enforce_is_left_to_a_ticket(project):
    project.commit({".github/workflows/ci.yml": "on: push\n"})
    lesson = checkpoint(project, "Run `make fmt` before committing.", "harness-artefact")
    assert lesson["branch"] is None
    assert ".github/workflows/" in lesson["notes"][0] and "retro ticket" in lesson["notes"][0]


def test_a_skill_with_checkpoints_gets_the_entry(project):
    skill = "---\nname: deploy\ndescription: Deploy the app.\n---\nShip it.\n"
    path = ".claude/skills/deploy/checkpoints.yaml"
    project.commit(
        {
            ".claude/skills/deploy/SKILL.md": skill,
            path: "version: 1\nmechanical:\n  - id: a\nllm_reviews: []\n",
        }
    )
    project.retro(
        "accept", checkpoint(project, "In the deploy skill, never leave `DEBUG_MODE` in code.")["id"]
    )
    text = project.read(path)
    assert text.startswith("version: 1\nmechanical:\n  - id: a\n  - id: ") and text.endswith(
        "\nllm_reviews: []\n"
    )
    assert 'type: "regex_not"' in text


def test_a_line_that_starts_with_a_hash_counts_where_git_keeps_it(project):
    add_check(project, "commit-message", "WIP")
    project.write({"message": "#12 WIP\n"})
    project.retro("checks", "--message", "message")
    project.retro("checks", "--message", "message", env={"GIT_EDITOR": ":"}, code=3)


def test_a_check_made_to_exhaust_the_parser_is_refused(project):
    levels = (f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 10)}]\n" for n in range(9))
    project.write({"memory/checks/bomb.yaml": f"rule: x\na0: &a0 x\n{''.join(levels)}"})
    assert "limit" in project.retro("checks", code=2).stderr
