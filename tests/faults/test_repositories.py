"""Every kind of repository gives the right result, or a clear error."""

import os
import shutil
import sys

import pytest

from tests.guard.samples import TOKEN
from tests.support.logs import ClaudeLog
from tests.support.project import RULES, Project

pytestmark = pytest.mark.slow

LESSON = "Quote shell variables."
unix_only = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such paths")


def shallow(project, path):
    project.commit({})
    project.git("clone", "-q", "--depth=1", project.root.as_uri(), path)


def sparse(project, path):
    project.commit({"src/a.py": "", "docs/a.md": ""})
    project.git("clone", "-q", project.root, path)
    project.git("sparse-checkout", "set", "--sparse-index", "src", cwd=path)


def autocrlf(project, path):
    project.git("clone", "-q", "-c", "core.autocrlf=true", project.root, path)


def worktree_of_a_bare_clone(project, path):
    project.git("clone", "-q", "--bare", project.root, bare := path.with_name("bare.git"))
    project.git("worktree", "add", "-q", path, "main", cwd=bare)


def behind_a_link(project, path):
    path.symlink_to(project.root)


@pytest.mark.parametrize("make", [shallow, sparse, autocrlf, worktree_of_a_bare_clone, behind_a_link])
def test_a_lesson_is_accepted_and_undone(project, home, tmp_path, make):
    make(project, path := tmp_path / "mon café [1]")
    other, line_end = Project(path, home), "\r\n" if make is autocrlf else "\n"
    other.retro("learn", LESSON)
    other.retro("accept", "quote")
    assert other.read("AGENTS.md") == f"{RULES}- {LESSON}\n".replace("\n", line_end)
    other.retro("undo", "quote")
    assert other.read("AGENTS.md") == RULES.replace("\n", line_end)
    assert other.git("status", "--porcelain") == ""


def test_a_detached_head_can_propose_but_not_accept(project):
    project.git("checkout", "-q", "--detach")
    project.retro("learn", LESSON)
    assert "HEAD is detached" in project.retro("accept", "quote", code=1).stderr
    assert len(project.branches()) == 1


def test_a_bare_repository_is_refused(project, tmp_path):
    project.git("clone", "-q", "--bare", project.root, bare := tmp_path / "bare.git")
    assert "not a git repository" in project.retro("learn", LESSON, cwd=bare, code=1).stderr


@pytest.mark.parametrize(
    ("added", "cause"),
    [("[oops\n", "bad config"), ("[core]\nrepositoryformatversion = 1\n[extensions]\nnovel = 1\n", "novel")],
)
def test_a_repository_that_git_cannot_read_is_not_taken_for_none(project, added, cause):
    project.write({".git/config": project.read(".git/config") + added})
    assert cause in project.retro("list", code=1).stderr


def test_a_broken_repository_elsewhere_stops_nothing_here(project, home, tmp_path):
    from retro.proposals.ledger.store import add_other_roots

    other = Project.create(tmp_path / "other", home)
    add_other_roots(project.workspace().user, [other.root])
    other.write({".git/config": "[oops\n"})
    assert f"{other.root} are left out" in project.retro("list").stderr


@unix_only
def test_a_line_break_in_the_path_is_explained(home, tmp_path):
    assert "line break" in Project.create(tmp_path / "a\nb", home).retro("list", code=1).stderr


@unix_only
def test_a_deleted_working_folder_is_explained(project):
    script = 'mkdir gone && cd gone && rmdir ../gone && exec "$0" -P -m retro list'
    assert "no longer exists" in project.run("sh", "-c", script, sys.executable, code=1).stderr


def test_a_work_tree_that_is_named_by_variables_is_guarded_and_learned_into(project, home):
    """As dotfiles are kept. The folder lies in another repository, which must not be taken for it."""
    project.git("init", "-q", "--bare", "-b", "main", git_dir := home / "dotfiles.git")
    dotfiles = Project(project.root / "dotfiles", home)
    named = {"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(dotfiles.root)}
    dotfiles.write({"AGENTS.md": RULES, "settings.txt": TOKEN})
    dotfiles.git("add", "AGENTS.md", env=named)
    dotfiles.git("commit", "-qm", "start", env=named)
    dotfiles.retro("guard", "install", env=named)
    dotfiles.retro("learn", LESSON, env=named)
    dotfiles.retro("accept", "quote", env=named)
    assert LESSON in dotfiles.git("show", "HEAD:AGENTS.md", env=named)
    dotfiles.git("add", "settings.txt", env=named)
    refused = dotfiles.run("git", f"--git-dir={git_dir}", "--work-tree=.", "commit", "-m", "more", code=1)
    assert "settings.txt:1" in refused.stderr
    assert not (project.root / ".git/retro").exists()


@unix_only
def test_a_folder_of_logs_that_cannot_be_listed_is_reported_and_is_no_pass(project, home):
    # Root may list any folder, except from inside a user namespace.
    prefix = ("unshare", "--user") if os.geteuid() == 0 else ()
    if prefix and (not shutil.which("unshare") or project.run(*prefix, "true", code=None).returncode):
        pytest.skip("run it as another user than root")
    retro = (*prefix, sys.executable, "-P", "-m", "retro")
    (folder := ClaudeLog(home, project.root).user("Set it up.").save().parent).chmod(0)
    try:
        assert str(folder) in project.run(*retro, "guard", code=4).stderr
        assert str(folder) in project.run(*retro, "sessions", code=None).stderr
    finally:
        folder.chmod(0o700)
