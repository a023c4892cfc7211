"""Under the real husky and lefthook."""

import os
import shutil
from pathlib import Path

import pytest

from tests.conftest import OUTER
from tests.guard.samples import stage
from tests.support.project import Project

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("configured")]
# Each team's hooks note that they ran, and what git gave them.
NOTE = "echo commit >> $(git rev-parse --git-dir)/ran"
HUSKY = {
    ".husky/pre-commit": f"{NOTE}\n[ ! -e stop ] && exit 0\nfalse && true",
    ".husky/pre-push": '#!/bin/sh\necho "$1" $(cut -d" " -f1) >> .git/ran\n',
}
LEFTHOOK = """\
# ours
pre-commit:
  jobs:
    - run: echo commit >> $(git rev-parse --git-dir)/ran; test ! -e stop
pre-push:
  commands:
    note:
      run: echo {1} $(cut -d" " -f1) >> .git/ran
      use_stdin: true
"""
TEAMS = {"husky": (HUSKY, ["husky"]), "lefthook": ({"lefthook.yml": LEFTHOOK}, ["lefthook", "install"])}


def require(name, monkeypatch):
    program = shutil.which(name, path=OUTER.get("RETRO_TEST_HOOKS", OUTER["PATH"]))
    node = shutil.which("node", path=OUTER["PATH"])
    if not program or (name == "husky" and not node):
        pytest.skip(f"install {name}, or set RETRO_TEST_HOOKS to a folder that holds it")
    folders = [os.environ["PATH"], str(Path(program).parent), str(Path(node or program).parent)]
    monkeypatch.setenv("PATH", os.pathsep.join(folders))


@pytest.fixture(params=TEAMS)
def set_up(request, project, tmp_path, monkeypatch):
    """A team's repository with a remote. Returns the command that `npm install` runs in it."""
    require(request.param, monkeypatch)
    files, command = TEAMS[request.param]
    project.commit(files)
    project.git("clone", "-q", "--bare", ".", tmp_path / "remote")
    project.git("remote", "add", "-f", "origin", tmp_path / "remote")
    project.git("branch", "-qu", "origin/main")
    return command


def refused(project, *command):
    done = project.run("git", *command, code=1)
    assert "Blocked" in done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.mark.parametrize("manager_first", [True, False])
def test_the_guard_outlasts_the_managers_install(project, set_up, manager_first):
    if manager_first:
        project.run(*set_up)
    project.retro("guard", "install")
    project.run(*set_up)
    assert project.json("doctor")["guard"]["runs"]
    project.commit({})
    refused(project, "commit", "--allow-empty", "-m", "For Globex")
    stage(project, {"a.txt": "Globex\n"})
    assert refused(project, "commit", "-m", "Leak").count("a.txt:1:1") == 1
    project.git("commit", "-m", "Leak", "--no-verify")
    project.git("push", "--no-verify", "origin", "HEAD~:main")
    project.git("rm", "a.txt")
    project.git("commit", "-m", "Take it out")
    refused(project, "push", "origin", "main")


def test_the_teams_hooks_run_as_before_with_or_without_retro(project, set_up, tmp_path, home):
    project.run(*set_up)
    project.retro("guard", "install")
    assert not project.json("guard", "install")["changed"]
    project.commit({"a.txt": "clean\n"})
    project.git("push", "origin", "main")
    assert project.read(".git/ran") == "commit\norigin refs/heads/main\n"
    stage(project, {"stop": ""})
    project.git("commit", "-m", "Stopped by the team's hook", code=1)

    project.git("clone", "-q", tmp_path / "remote", tmp_path / "teammate")
    teammate = Project(tmp_path / "teammate", home)
    teammate.run(*set_up)
    teammate.commit({"b.txt": "Globex\n"})
    teammate.git("push", "origin", "main")
    assert teammate.read(".git/ran") == "commit\norigin refs/heads/main\n"


def test_a_new_worktree_is_guarded(project, set_up, tmp_path, home):
    project.run(*set_up)
    project.retro("guard", "install")
    project.commit({})
    project.git("worktree", "add", "-qb", "topic", tmp_path / "a worktree")
    linked = Project(tmp_path / "a worktree", home)
    linked.run(*set_up)
    refused(linked, "commit", "--allow-empty", "-m", "For Globex")
    stage(linked, {"a.txt": "Globex\n"})
    refused(linked, "commit", "-m", "Leak")


def test_uninstall_puts_the_files_back_and_a_checkout_that_drops_them_is_noticed(project, set_up):
    project.run(*set_up)
    project.retro("guard", "install")
    project.retro("guard", "uninstall")
    assert not project.git("status", "--porcelain")
    project.retro("guard", "install")
    project.git("checkout", ".")
    assert "git does not run it at pre-commit" in project.retro("list").stderr


@pytest.mark.parametrize(
    "files",
    [
        {
            "lefthook.yml": f"extends:\n  # shared\n  - more.yml\n{LEFTHOOK}".replace("\n", "\r\n"),
            "more.yml": "{}",
        },
        {".lefthook.yaml": f"\ufeffextends: [more.yml]\n{LEFTHOOK}", "more.yml": "{}"},
        {"lefthook.toml": '[commit-msg.commands.a]\nrun = "true"\n[pre-commit.commands.a]\nrun = "true"\n'},
    ],
)
def test_each_form_of_lefthooks_config(project, monkeypatch, files):
    require("lefthook", monkeypatch)
    project.commit(files)
    project.run("lefthook", "install")
    project.retro("guard", "install")
    project.run("lefthook", "install")
    refused(project, "commit", "--allow-empty", "-m", "For Globex")
    project.write({"a.txt": "Globex\n"})
    project.git("add", "a.txt")
    refused(project, "commit", "-m", "Leak")
    project.retro("guard", "uninstall")
    assert project.git("status", "--porcelain") == "A  a.txt"
