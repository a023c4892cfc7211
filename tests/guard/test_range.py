"""`guard --range`, as CI runs it."""

import time

import pytest

from tests.guard.samples import PERSON, TOKEN, hits
from tests.support.logs import ClaudeLog

pytestmark = pytest.mark.usefixtures("configured")


def test_a_leak_that_a_later_commit_removed_is_still_found(project):
    leak = project.commit({"a.txt": f"{TOKEN}\n"})
    said = project.commit({"a.txt": "clean\n"}, "Mend it for Globex")
    found = hits(project, "guard", "--range", "HEAD~2..HEAD")
    assert [(hit["kind"], hit["part"], hit["commit"]) for hit in found] == [
        ("secret", "text", leak),
        ("config", "message", said),
    ]
    assert hits(project, "guard", "--range", f"{'0' * 40}..HEAD") == found


def test_it_says_when_it_had_no_transcripts(project, home):
    project.commit({"a.txt": "clean\n"})
    assert "No transcripts" in project.retro("guard", "--range", "HEAD~..HEAD").stderr
    ClaudeLog(home, project.root).user(PERSON).save()
    assert not project.retro("guard", "--range", "HEAD~..HEAD").stderr


def test_text_that_a_log_first_held_after_the_commit_is_no_copy(project, home):
    project.commit({"AGENTS.md": PERSON})
    ClaudeLog(home, project.root, start=time.time() + 60).user(PERSON).save()
    assert not hits(project, "guard", "--range", "HEAD~..HEAD")
    ClaudeLog(home, project.root).user(PERSON).save()
    assert hits(project, "guard", "--range", "HEAD~..HEAD")


def test_a_merge_answers_only_for_what_no_parent_has(project):
    project.git("switch", "-qc", "side")
    project.commit({"side.txt": "Globex\n"})
    project.git("switch", "-q", "main")
    project.commit({"main.txt": "Tyrell\n"})
    project.git("merge", "-q", "--no-commit", "side")
    project.write({"side.txt": "Globex\nACME-1\n"})
    project.git("add", "-A")
    assert [hit["key"] for hit in hits(project)] == ["ticket"]
    project.commit({})
    assert [hit["key"] for hit in hits(project, "guard", "--range", "HEAD^!")] == ["ticket"]


@pytest.mark.parametrize("revisions", ["main..nowhere", "--all", ""])
def test_an_unknown_range_is_no_pass(project, revisions):
    assert "range" in project.retro("guard", f"--range={revisions}", code=4).stderr
