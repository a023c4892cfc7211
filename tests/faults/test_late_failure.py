"""Newer git fails after making a commit, if a reference-transaction hook refuses its tidying up."""

import os
import shutil
import sys

import pytest

from tests.support.proposals import SENTENCES


@pytest.mark.skipif(sys.platform == "win32", reason="uses a shell script")
def test_a_commit_that_git_made_before_it_failed_counts(project, tmp_path):
    project.retro("learn", SENTENCES[0])
    (branch,) = project.branches()
    (wrapper := tmp_path / "bin/git").parent.mkdir()
    script = f'"{shutil.which("git")}" "$@" || exit\ncase " $* " in *" commit "*) exit 128;; esac\n'
    wrapper.write_text(f"#!/bin/sh\n{script}")
    wrapper.chmod(0o755)
    for command, records in (("accept", 1), ("undo", 0)):
        project.retro(command, branch, env={"PATH": f"{wrapper.parent}{os.pathsep}{os.environ['PATH']}"})
        assert project.git("status", "--porcelain") == ""
        assert len(list(project.root.glob("lessons/*.md"))) == records
