"""Under the real pre-commit framework."""

import shutil
import time
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from retro.guard.precommit import CONFIG, HOOKS, offer
from tests.guard.samples import PERSON, TOKEN, stage
from tests.support.logs import ClaudeLog
from tests.support.project import Project

CHECKOUT = Path(__file__).parents[2]
OTHER = "- repo: local\n  hooks:\n  - {id: other, name: other, entry: 'true', language: system}  # kept\n"
pytestmark = pytest.mark.usefixtures("configured")


def adopt(project):
    project.write({CONFIG: f"repos:\n{OTHER}"})
    project.commit({CONFIG: offer(project.workspace().repo)})


def output(done):
    return done.stdout + done.stderr


def test_the_published_hooks_build_and_run(project, tmp_path, home, log, network):
    """The one test that has pre-commit build retro's environment, which so also tries the built package."""
    source = tmp_path / "source"
    for folder in ("retro", "hooks"):
        shutil.copytree(CHECKOUT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    names = ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml")
    revision = Project.create(source, home, {n: (CHECKOUT / n).read_bytes() for n in names}).git(
        "rev-parse", "@"
    )
    listed = "[{id: retro-guard}, {id: retro-guard-message}]"
    project.commit({CONFIG: f"repos:\n- repo: {source}\n  rev: {revision}\n  hooks: {listed}\n"})
    project.run("pre-commit", "install", "--install-hooks", "-t", "pre-commit", "-t", "commit-msg")

    project.commit({"a.txt": "clean\n"})
    assert "COMMIT_EDITMSG:1:5" in output(
        project.run("git", "commit", "--allow-empty", "-m", "For Globex", code=1)
    )
    stage(project, {"a.txt": PERSON})
    assert "a.txt:1:1: transcript" in output(project.run("git", "commit", "-m", "Leak", code=1))
    project.git("commit", "-qm", "Leak", "--no-verify")
    assert "a.txt:1:1: transcript" in project.run("pre-commit", "run", "--all-files", code=1).stdout

    (built,) = home.glob(".cache/pre-commit/repo*/py_env*/bin/retro")
    project.run(built, "guard", "install")
    assert project.read(".git/hooks/pre-push") == (CHECKOUT / "hooks/pre-push").read_text()


def test_a_commit_answers_for_its_own_lines_and_all_files_for_every_line(project):
    project.commit({"-old.txt": f"{TOKEN}\n"})
    adopt(project)
    stage(project, {"-old.txt": f"{TOKEN}\nclean\n"})
    project.run("pre-commit", "run")
    assert "-old.txt:1:1: secret" in project.run("pre-commit", "run", "--all-files", code=1).stdout


def test_all_files_passes_text_that_a_log_only_quoted_afterwards(project, home):
    project.commit({"AGENTS.md": PERSON})
    adopt(project)
    ClaudeLog(home, project.root, start=time.time() + 60).user(PERSON).save()
    project.run("pre-commit", "run", "--all-files")


def test_from_ref_checks_each_commit_of_the_range(project):
    adopt(project)
    project.commit({"a.txt": "Globex\n"})
    project.commit({"a.txt": "clean\n"})
    project.run("pre-commit", "run", "--from-ref", "HEAD~2", "--to-ref", "HEAD", code=1)
    project.run("pre-commit", "run", "--from-ref", "HEAD~1", "--to-ref", "HEAD")


@pytest.mark.parametrize("framework_first", [True, False])
def test_native_hooks_and_the_framework_live_together(project, framework_first):
    project.commit({CONFIG: f"repos:\n{OTHER}"})
    steps = [("retro", "guard", "install"), ("pre-commit", "install")]
    for step in steps[::-1] + steps[1:] if framework_first else steps:
        project.run(*step)
    assert project.json("doctor")["guard"]["runs"]
    stage(project, {"a.txt": "Globex\n"})
    said = output(project.run("git", "commit", "-m", "Leak", code=1))
    assert "a.txt:1:1" in said
    assert "other...." in said
    project.retro("guard", "uninstall")
    assert "other...." in output(project.run("git", "commit", "-m", "Leak"))


def test_doctor_knows_that_a_listed_hook_may_not_be_installed(project):
    adopt(project)
    assert "pre-commit install -t commit-msg" in project.retro("doctor").stdout
    project.run("pre-commit", "install")
    runs = [hook["runs"] for hook in project.json("doctor")["guard"]["hooks"]]
    assert runs == [True, True, True, False]


@pytest.mark.parametrize(
    "text",
    [
        f"# ours\nrepos:\n{OTHER}\n# then\nfail_fast: True\n",
        f"\ufeffrepos:\n{OTHER}".replace("\n", "\r\n"),
        "repos:\n    -   repo: meta\n        hooks: [{id: identity}]",
        "ci: {}\nrepos: []  # none yet\nfail_fast: True\n",
        "repos:\nfail_fast: True\n",
        "repos: [{repo: meta, hooks: [{id: identity}]}]\n",
    ],
)
def test_the_offer_adds_the_hooks_and_keeps_the_rest(project, text):
    project.write({CONFIG: text})
    offered = offer(project.workspace().repo)
    before, after = (YAML(typ="safe").load(each) for each in (text, offered))
    assert after["repos"] == [*(before["repos"] or []), {"repo": "local", "hooks": list(HOOKS)}]
    assert all(
        comment in offered for comment in ("# ours", "# kept", "# none yet", "True") if comment in text
    )
    assert offered.count("\r\n") in (0, offered.count("\n"))
    project.write({CONFIG: offered})
    assert offer(project.workspace().repo) is None


def test_the_manifest_this_projects_config_and_the_offer_agree():
    load = YAML(typ="safe").load
    published, own = load(CHECKOUT / ".pre-commit-hooks.yaml"), load(CHECKOUT / CONFIG)["repos"][0]["hooks"]
    for hook in HOOKS:
        assert hook in own
        assert any(each.items() >= {**hook, "language": "python"}.items() for each in published)
