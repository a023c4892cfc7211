"""Exceptions go by content: allowed text may move, and nothing else passes with it."""

import hashlib

import pytest

from tests.guard.samples import HOME_PATH, PERSON, TOKEN, blocked, first, hits, stage
from tests.support.logs import ClaudeLog
from tests.support.project import Project

pytestmark = pytest.mark.usefixtures("configured")


@pytest.mark.parametrize(
    ("line", "changed"),
    [("Thanks to Globex.", "Globex owes us."), (TOKEN, TOKEN[:-1] + "Q"), (first(12), PERSON)],
)
def test_allowed_text_may_move_but_not_change(project, log, line, changed):
    stage(project, {"a.txt": f"{line}\n"})
    project.retro("guard", "allow", "a.txt:1")
    assert not blocked(project, {"a.txt": f"new\nlines\n  {line}\n"})
    assert blocked(project, {"a.txt": f"{changed}\n"})
    stored = (project.root / ".git/retro/guard-allowed.json").read_text()
    assert line not in stored


def test_only_the_named_line_is_allowed(project):
    stage(project, {"docs/a.txt": "Globex one\nclean\nGlobex two\n"})
    project.retro("guard", "allow", "a.txt:3:1", cwd=project.root / "docs")
    assert [hit["line"] for hit in hits(project)] == [1]
    assert "no hit" in project.retro("guard", "allow", "docs/a.txt:2", code=2).stderr
    assert "no hit" in project.retro("guard", "allow", "missing.txt:2", code=2).stderr


def test_a_folders_name_and_a_whole_file_are_allowed_without_a_line(project, tmp_path):
    fixture = ClaudeLog(tmp_path / "other", "/app").user("Hi").save().read_text()
    stage(project, {"globex/a.txt": "", "globex/b.txt": "", "fixture.jsonl": fixture})
    project.retro("guard", "allow", "globex/a.txt")
    project.retro("guard", "allow", "fixture.jsonl")
    project.retro("guard")


def test_the_local_config_can_never_be_allowed(project):
    stage(project, {".retro.local.yaml": "max_open: 3\n"})
    assert "never" in project.retro("guard", "allow", ".retro.local.yaml:1", code=2).stderr
    project.retro("guard", code=3)


def test_only_a_shared_exception_reaches_ci(project, tmp_path, home):
    project.commit({"a.txt": "Globex\n"}, "Thank Initech Ltd")
    project.retro("guard", "allow", "a.txt:1", "--commit", "HEAD", "--share")
    project.retro("guard", "allow", "COMMIT_MSG:1", "--commit", "HEAD")
    project.commit({})
    project.retro("guard", "--range", "HEAD~2..HEAD")
    project.git("clone", "-q", ".", tmp_path / "ci")
    found = hits(Project(tmp_path / "ci", home), "guard", "--range", "HEAD~2..HEAD")
    assert [hit["path"] for hit in found] == ["COMMIT_MSG"]


def test_shared_exceptions_from_two_branches_merge(project):
    for branch in ("one", "two"):
        project.git("switch", "-qc", branch, "main")
        stage(project, {f"{branch}.txt": f"{HOME_PATH}/{branch}\n"})
        project.retro("guard", "allow", f"{branch}.txt:1", "--share")
        project.commit({})
    project.git("merge", "--no-edit", "one")
    project.retro("guard", "--range", "main..HEAD")


def test_the_single_shared_file_of_the_first_release_still_counts(project):
    stage(project, {"a.txt": f"{HOME_PATH}/app\n"})
    project.retro("guard", code=3)
    known = hashlib.sha256(f"path\0{HOME_PATH}/app".encode()).hexdigest()[:24]
    stage(project, {".retro-allowed": f"# Hashes\n{known}\n"})
    project.retro("guard")
