"""Branches and stores that the first release made, by running that release from this project's history."""

import io
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.support.project import RULES
from tests.support.proposals import SENTENCES, merged, statuses, tips

FIRST_RELEASE = "d48d440"
pytestmark = pytest.mark.slow


@pytest.fixture
def earlier(project, tmp_path):
    archive = subprocess.run(
        ["git", "-c", "safe.directory=*", "archive", FIRST_RELEASE, "retro"],
        cwd=Path(__file__).parents[2],
        capture_output=True,
    )
    if archive.returncode:
        pytest.skip(f"this copy of the project has no commit {FIRST_RELEASE}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar:
        tar.extractall(tmp_path / "release", filter="data")
    assert (tmp_path / "release/retro/storage.py").exists()
    env = {"PYTHONPATH": str(tmp_path / "release")}
    return lambda *words: project.run(sys.executable, "-P", "-m", "retro", *words, env=env)


def test_its_proposals_are_listed_published_accepted_restacked_and_undone(project, earlier, tmp_path):
    project.git("clone", "-q", "--bare", project.root, tmp_path / "origin.git")
    project.git("remote", "add", "origin", tmp_path / "origin.git")
    for sentence in SENTENCES[:5]:
        earlier("learn", sentence)
    earlier("accept", "paginate")
    earlier("reject", "log-errors")
    earlier("publish", "write-dates", "--no-request")
    before = tips(project)
    assert b"<!-- retro 1 -->" in merged(project, before), "the branches share a parent commit"

    found = {name.split("-")[0]: status for name, status in statuses(project).items()}
    opens = dict.fromkeys(("write", "name", "quote"), "open")
    assert (found, tips(project)) == ({"paginate": "accepted", "log": "rejected", **opens}, before)
    assert "Pushed 1 lesson" in project.retro("publish", "write-dates", "--no-request").stdout
    project.retro("accept", "name-tests")
    project.commit({"later.txt": ""})
    assert len(project.json("restack")["moved"]) == 2
    assert [merged(project, project.branches()).count(text.encode()) for text in SENTENCES[:5]] == [
        1,
        1,
        1,
        0,
        1,
    ]
    project.retro("undo", "paginate")
    project.retro("undo", "name-tests")
    assert project.read("AGENTS.md") == RULES
