"""Under the real pre-commit framework."""

import os
import shutil
import time
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from retro.guard.hooks.precommit import CONFIG, HOOKS, offer
from tests.guard.samples import AGENT, PERSON, TOKEN, stage
from tests.support.logs import ClaudeLog
from tests.support.project import Project

CHECKOUT = Path(__file__).parents[3]
OTHER = "- repo: local\n  hooks:\n  - {id: other, name: other, entry: 'true', language: system}  # kept\n"
pytestmark = pytest.mark.usefixtures("configured")


def offered_config(project):
    ws = project.workspace()
    return offer(ws.repo, ws.user)


def adopt(project):
    project.write({CONFIG: f"repos:\n{OTHER}"})
    project.commit({CONFIG: offered_config(project)})


def output(done):
    return done.stdout + done.stderr


@pytest.mark.slow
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

    # The very first commit needs the secret rules, and the build has compiled them.
    (built_in,) = home.glob(".cache/pre-commit/repo*/py_env*/**/secret-rules/*.vscdb")
    stage(project, {"a.txt": TOKEN})
    said = output(project.run("git", "commit", "-m", "Leak", env={"KF_RULE_CACHE_DIR": ""}, code=1))
    assert "a.txt:1:1: secret" in said
    assert "Compiling" not in said
    (kept,) = home.glob(".cache/retro/secret-rules/*.vscdb")
    assert kept.name == built_in.name
    # The mark is written after the copy, and rules that were compiled again would be newer than it.
    assert kept.stat().st_mtime_ns <= kept.with_name("compiled-for").stat().st_mtime_ns

    project.commit({"a.txt": "clean\n"})
    assert "COMMIT_EDITMSG:1:5" in output(
        project.run("git", "commit", "--allow-empty", "-m", "For Globex", code=1)
    )
    stage(project, {"a.txt": PERSON})
    assert "a.txt:1:1: transcript" in output(project.run("git", "commit", "-m", "Leak", code=1))
    project.git("commit", "-qm", "Leak", "--no-verify")
    assert "a.txt:1:1: transcript" in project.run("pre-commit", "run", "--all-files", code=1).stdout

    # The person's shell has no retro, so the advice must name the one that pre-commit built.
    without_retro = {"PATH": os.pathsep.join(map(str, [Path(shutil.which("git")).parent, "/bin"]))}
    said = project.run(shutil.which("pre-commit"), "run", "--all-files", env=without_retro, code=1).stdout
    project.run("sh", "-c", said.partition("allow it: ")[2].splitlines()[0], env=without_retro)
    project.run("pre-commit", "run", "--all-files")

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
    assert runs == [True, True, True, True]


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
    offered = offered_config(project)
    before, after = (YAML(typ="safe").load(each) for each in (text, offered))
    assert after["repos"] == [*(before["repos"] or []), {"repo": "local", "hooks": list(HOOKS)}]
    assert all(
        comment in offered for comment in ("# ours", "# kept", "# none yet", "True") if comment in text
    )
    assert offered.count("\r\n") in (0, offered.count("\n"))
    project.write({CONFIG: offered})
    assert offered_config(project) is None


def test_the_manifest_this_projects_config_and_the_offer_agree():
    load = YAML(typ="safe").load
    published, own = load(CHECKOUT / ".pre-commit-hooks.yaml"), load(CHECKOUT / CONFIG)["repos"][0]["hooks"]
    for hook in HOOKS:
        assert hook in own
        assert any(each.items() >= {**hook, "language": "python"}.items() for each in published)


@pytest.mark.slow
def test_named_files_are_read_from_the_disk(project):
    adopt(project)
    project.write({"new.txt": "Globex\n", "clean.txt": "clean\n", "AGENTS.md": "# Rules\nTyrell\n"})
    assert "new.txt:1:1" in project.run("pre-commit", "run", "--files", "new.txt", code=1).stdout
    assert "AGENTS.md:2:1" in project.run("pre-commit", "run", "--files", "AGENTS.md", code=1).stdout
    project.run("pre-commit", "run", "--files", "clean.txt")
    assert "missing.txt" in project.retro("guard", "files", "--", "missing.txt", code=4).stderr


@pytest.mark.slow
def test_a_warning_is_shown_although_the_hook_passes(project, log):
    adopt(project)
    project.run("pre-commit", "install")
    stage(project, {"app.py": f"# {AGENT}\n"})
    assert "warning: transcript" in output(project.run("git", "commit", "-m", "Add it"))


@pytest.mark.slow
def test_a_first_push_is_checked_commit_by_commit_in_a_teammates_clone(project, tmp_path):
    adopt(project)
    project.commit({"a.txt": "Globex\n"})
    project.commit({"a.txt": "clean\n"})
    project.run("pre-commit", "install")
    project.git("init", "-q", "--bare", tmp_path / "remote")
    project.git("remote", "add", "origin", tmp_path / "remote")
    assert "a.txt:1:1" in output(project.run("git", "push", "origin", "main", code=1))
    project.git("push", "--no-verify", "origin", "main")
    project.commit({"b.txt": "clean\n"})
    assert "REF_NAME" in output(project.run("git", "push", "origin", "main:globex", code=1))
    project.git("push", "origin", "main")


@pytest.mark.slow
@pytest.mark.parametrize("stages", ["", ", stages: [pre-commit, commit-msg, pre-push]"])
def test_init_guards_every_stage_and_the_teams_hooks_run_as_before(project, tmp_path, stages):
    entry = "sh -c 'echo ran >> .git/ran'"
    hook = f'{{id: tests, name: tests, entry: "{entry}", language: system, always_run: true{stages}}}'
    project.commit({CONFIG: f"repos:\n- repo: local\n  hooks: [{hook}]\n"})
    project.git("clone", "-q", "--bare", ".", tmp_path / "remote")
    project.git("remote", "add", "-f", "origin", tmp_path / "remote")
    project.retro("init", "--yes")
    project.run("pre-commit", "install")
    project.commit({"a.txt": "clean\n"})
    project.git("push", "origin", "main")
    assert project.read(".git/ran") == "ran\n"
    assert project.json("doctor")["guard"]["runs"]
    project.git("commit", "--allow-empty", "-m", "For Globex", code=1)
    project.git("switch", "-qc", "leaky")
    project.git("commit", "--allow-empty", "-m", "For Globex", "--no-verify")
    project.git("switch", "-q", "main")
    project.commit({"b.txt": "clean\n"})
    assert "COMMIT_MSG" in output(project.run("git", "push", "origin", "main", "leaky", code=1))


@pytest.mark.slow
def test_a_stage_that_a_published_hook_names_is_not_set_up(project, tmp_path, home):
    manifest = "- {id: trim, name: trim, entry: 'true', language: system, stages: [pre-commit, pre-push]}\n"
    source = Project.create(tmp_path / "source", home, {".pre-commit-hooks.yaml": manifest})
    revision = source.git("rev-parse", "@")
    project.commit({CONFIG: f"repos:\n- repo: {source.root}\n  rev: {revision}\n  hooks: [{{id: trim}}]\n"})
    assert "default_install_hook_types" not in offered_config(project)
    project.run("pre-commit", "install-hooks")
    types = YAML(typ="safe").load(offered_config(project))["default_install_hook_types"]
    assert types == ["pre-commit", "pre-merge-commit", "commit-msg"]


@pytest.mark.parametrize("listed", [" [pre-push]  # ours", "\n  - pre-push  # ours"])
def test_the_offer_adds_to_the_hook_types_that_are_listed(project, listed):
    project.write({CONFIG: f"default_install_hook_types:{listed}\nrepos:\n{OTHER}"})
    offered = offered_config(project)
    config = YAML(typ="safe").load(offered)
    assert config["default_install_hook_types"] == [
        "pre-push",
        "pre-commit",
        "pre-merge-commit",
        "commit-msg",
    ]
    assert config["default_stages"] == ["pre-push", "manual"]
    assert "# ours" in offered


def test_init_leaves_a_hooks_folder_that_serves_other_repositories_alone(project, home):
    project.git("config", "--global", "core.hooksPath", home / "hooks")
    project.commit({CONFIG: "repos: []\n"})
    project.retro("init", "--yes")
    assert "retro-guard" in project.read(CONFIG)
    assert not (home / "hooks").exists()
