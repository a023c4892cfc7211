import re
from pathlib import Path

import pytest

from retro.cli.commands import COMMANDS
from retro.core.config.schema import Config
from tests.support.checkpoints import publish
from tests.support.logs import ClaudeLog

PRE_COMMIT = "# ours\nrepos:\n  - repo: meta\n    hooks:\n      - id: identity  # keep\n"


def test_init_writes_a_config_whose_comments_are_valid_keys(project):
    project.retro("init")
    assert project.workspace().config == Config()
    keys = project.read(".retro.yaml").split("\n\n", 1)[1]
    project.write({".retro.yaml": re.sub(r"(?m)^# ", "", keys), ".retro.local.yaml": ""})
    assert project.workspace().config.guard.identifiers
    assert project.git("status", "--porcelain") == "?? .retro.yaml"


def test_init_overwrites_nothing_and_adds_hooks_only_on_a_yes(project):
    project.commit({".retro.yaml": "max_open: 4\n", ".pre-commit-config.yaml": PRE_COMMIT})
    assert "retro init --yes" in project.retro("init").stdout
    assert project.git("status", "--porcelain") == ""
    project.retro("init", "--yes")
    text = project.read(".pre-commit-config.yaml")
    assert all(line in text for line in PRE_COMMIT.splitlines()) and "id: retro-guard-message" in text
    project.run("pre-commit", "validate-config")


def test_a_memory_repo_files_every_projects_lessons_by_name(project, tmp_path):
    assert "memory/projects/<project>.md" in project.retro("init", "--memory-repo").stdout
    project.commit({})
    log = ClaudeLog(project.home, tmp_path / "shop").user("Add a helper.").shell("npm i left-pad")
    log.assistant("Added.").user("No, we use pnpm here, not npm.").save()
    project.retro("accept", project.json()["lessons"][0]["id"])
    assert "pnpm" in project.read("memory/projects/shop.md")


@pytest.mark.slow
def test_the_demo_runs_the_pipeline_and_reads_none_of_the_persons_logs(project, tmp_path, models):
    log = (
        ClaudeLog(project.home, project.root)
        .user("Go.")
        .shell("docker ps")
        .user("No, we use podman, not docker.")
    )
    log.save()
    shown = project.retro("demo", cwd=project.home, env={"TMPDIR": str(tmp_path)}).stdout
    for part in (
        "3 sessions",
        "CONFLICTS",
        "\n+- Use `pnpm`",
        '+kind: "before"',
        "Run `make verify`",
        "NOTES.md:3",
    ):
        assert part in shown
    assert re.search(r"What you keep saying\n3 +You forgot the changelog", shown)
    assert "podman" not in shown
    demo = Path(re.search(r"The repository is (.*)", shown)[1])
    for branch in project.git("for-each-ref", "--format=%(refname)", "refs/heads/retro", cwd=demo).split():
        project.git("merge", "-q", "--no-edit", branch, cwd=demo)
    assert "pnpm" in (demo / "AGENTS.md").read_text()
    assert not (project.home / ".local").exists()


def test_completion_offers_commands_and_flags(project):
    script = project.retro("completion", "bash").stdout
    ask = 'COMP_WORDS=(retro {}); COMP_CWORD={}; _shtab_retro; echo "${{COMPREPLY[@]}}"\n'
    answers = project.run("bash", stdin=script + ask.format("rest", 1) + ask.format("sweep --tho", 2))
    assert answers.stdout.split() == ["restack", "--thorough"]


def test_help_shows_the_everyday_commands_and_how_to_list_the_rest(project):
    shown = project.retro("--help").stdout
    named = re.findall(r"(?m)^  retro ?(\w*)", shown)
    assert named == ["", "review", "learn", "audit", "effect", "guard", "doctor", "demo"]
    assert "`retro help --all`" in shown
    assert set(re.findall(r"(?m)^  (\w+)", project.retro("help", "--all").stdout)) == set(COMMANDS)


def test_version(project):
    assert re.fullmatch(r"retro \d+\.\d+\.\d+\n", project.retro("--version").stdout)


def test_doctor_counts_published_sessions(project):
    assert project.json("doctor")["published"] == 0
    log = ClaudeLog(project.home, project.root).user("Go.")
    publish(project, log.id, log.save())
    assert "1 session is published on entire/checkpoints/v1." in project.retro("doctor").stdout
