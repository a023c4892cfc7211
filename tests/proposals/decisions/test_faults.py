"""Kills, a full disk and two runs at once lose nothing, and the next run succeeds."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support.project import RULES
from tests.support.proposals import (
    SENTENCES,
    adding,
    checkout_state,
    install_hook,
    merged,
    opened,
    statuses,
    tips,
)

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform == "win32", reason="uses process groups and resource limits"),
]
RETRO = (sys.executable, "-P", "-m", "retro")


@pytest.fixture
def lessons(project):
    project.commit({"work.txt": "saved\n"})
    made = opened(project, *map(adding, SENTENCES[:3]))
    project.write({"work.txt": "unsaved\n"})
    return made


def killed(project, *args, env=None):
    done = subprocess.run(
        [*RETRO, *args],
        cwd=project.root,
        env=os.environ | (env or {}),
        start_new_session=True,
        capture_output=True,
    )
    assert done.returncode == -9, done.stderr


def killing_git(tmp_path, word, before="", after=""):
    """A PATH whose git kills the whole run at the first command that holds `word`."""
    real, shim = shutil.which("git"), tmp_path / "shim" / "git"
    shim.parent.mkdir()
    act = f'{before or ":"}; "{real}" "$@"; {after or ":"}'
    shim.write_text(f'#!/bin/sh\ncase "$*" in *"{word}"*) {act};; *) exec "{real}" "$@";; esac\n')
    shim.chmod(0o755)
    return {"PATH": f"{shim.parent}{os.pathsep}{os.environ['PATH']}"}


def assert_whole(project, lessons):
    assert project.git("status", "--porcelain") == " M work.txt"
    assert project.read("work.txt") == "unsaved\n"
    assert all(merged(project, project.branches()).decode().count(x.lesson) == 1 for x in lessons)
    git_dir = project.root / ".git"
    assert not [p for pattern in ("*.lock", "*.tmp", "journal", "trial") for p in git_dir.rglob(pattern)]
    project.git("fsck", "--strict")


@pytest.mark.parametrize(
    ("word", "before", "after"),
    [
        ("read-tree -m -u", ": > AGENTS.md; kill -9 0", ""),
        ("read-tree -m -u", "", "kill -9 0"),
        ("commit --quiet", "touch .git/HEAD.lock .git/refs/heads/main.lock; kill -9 0", ""),
        ("commit --quiet", "echo saved > work.txt; kill -9 0", ""),
        ("read-tree -m -i", "touch .git/index.lock; kill -9 0", ""),
        ("update-ref", "touch .git/packed-refs.lock; kill -9 0", ""),
        ("update-ref", "", "kill -9 0"),
    ],
)
def test_accept_can_be_run_again_after_a_kill(project, lessons, tmp_path, word, before, after):
    killed(project, "accept", lessons[0].id, env=killing_git(tmp_path, word, before, after))
    project.retro("accept", lessons[0].id)
    assert project.branches() == sorted(x.branch for x in lessons[1:])
    assert_whole(project, lessons)


def test_any_command_tidies_up_after_a_kill(project, lessons):
    before = checkout_state(project)
    install_hook(project, "pre-commit", "kill -9 0")
    killed(project, "accept", lessons[0].id)
    assert set(statuses(project).values()) == {"open"}
    assert checkout_state(project) == before


def test_what_the_person_wrote_after_a_kill_stays(project, lessons):
    install_hook(project, "pre-commit", "kill -9 0")
    killed(project, "accept", lessons[0].id)
    project.write({"AGENTS.md": RULES + "- Mine.\n"})
    assert "AGENTS.md changed after" in project.retro("list").stderr
    assert project.read("AGENTS.md") == RULES + "- Mine.\n"


def test_the_next_run_waits_for_a_commit_that_outlived_retro(project, lessons):
    hook = install_hook(
        project, "pre-commit", 'kill -9 "$(cat .git/pid)"; while [ ! -e .git/go ]; do sleep 0.1; done'
    )
    first = subprocess.Popen(
        ["sh", "-c", 'echo $$ > .git/pid; exec "$@"', "sh", *RETRO, "accept", lessons[0].id], cwd=project.root
    )
    assert first.wait() == -9
    project.retro("list")
    assert lessons[0].lesson in project.read("AGENTS.md")
    hook.unlink()
    project.write({".git/go": ""})
    project.retro("accept", lessons[0].id)
    assert_whole(project, lessons)


@pytest.mark.parametrize(("before", "after"), [("kill -9 0", ""), ("", "kill -9 0")])
def test_a_killed_restack_is_not_taken_for_a_change_by_hand(project, lessons, tmp_path, before, after):
    project.git("commit", "-q", "--allow-empty", "-m", "later")
    killed(project, "restack", env=killing_git(tmp_path, "update-ref", before, after))
    project.retro("edit", lessons[0].id, "--again")
    project.retro("restack")
    assert_whole(project, lessons)


def test_a_kill_before_the_branch_exists_is_no_rejection(project, tmp_path):
    killed(project, "learn", SENTENCES[0], env=killing_git(tmp_path, "update-ref", "kill -9 0"))
    assert list(statuses(project).values()) == ["waiting"]
    project.retro("learn", SENTENCES[0])
    assert list(statuses(project).values()) == ["open"]


@pytest.mark.parametrize("room", [0, 5000])
def test_a_full_disk_loses_nothing(project, lessons, room):
    import resource

    project.commit({"AGENTS.md": RULES + "\n## More\n\n" + "Some words.\n" * 600, "work.txt": "saved\n"})
    project.write({"work.txt": "unsaved\n"})
    before = checkout_state(project), tips(project)
    done = subprocess.run(
        [*RETRO, "accept", lessons[0].id],
        cwd=project.root,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert (done.returncode, b"space" in done.stderr) == (1, True), done.stderr
    assert (checkout_state(project), tips(project)) == before
    project.retro("accept", lessons[0].id)
    assert_whole(project, lessons)


def test_a_disk_that_fills_after_the_commit_leaves_the_index_to_the_next_run(project, lessons, tmp_path):
    import resource

    room = 500_000  # enough for the commit, and too little for what retro then asks of the disk
    done = subprocess.run(
        [*RETRO, "accept", lessons[0].id],
        cwd=project.root,
        env=os.environ | killing_git(tmp_path, "read-tree -m -i", "exit 128"),
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert (done.returncode, b"space" in done.stderr) == (1, True), done.stderr
    assert lessons[0].lesson in project.git("show", "HEAD:AGENTS.md")
    project.retro("accept", lessons[0].id)
    assert_whole(project, lessons)


def test_runs_at_once_take_turns(project, lessons):
    commands = [("accept", lessons[0].id), ("accept", lessons[0].id), ("accept", lessons[1].id), ("restack",)]
    runs = [subprocess.Popen([*RETRO, *words], cwd=project.root) for words in commands]
    assert [run.wait() for run in runs] == [0] * len(runs)
    assert project.branches() == [lessons[2].branch]
    assert_whole(project, lessons)


def test_a_damaged_ledger_and_a_branch_in_the_way_are_explained(project):
    project.git("branch", "retro")
    assert "git branch -m" in project.retro("learn", SENTENCES[0], code=1).stderr
    project.write({".git/retro/lessons.json": '{"format": 1, "lessons": [7]}'})
    assert "is damaged" in project.retro("list", code=1).stderr
