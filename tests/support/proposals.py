"""Lessons with given edits, proposed without a model or routing, and merging their branches with git."""

import subprocess
from dataclasses import replace

from retro.core.lessons import new_id
from retro.core.records.lesson import Lesson
from retro.core.records.proposal import Edit, with_status, with_verdict
from retro.core.records.rule import Rule, Verdict
from retro.proposals.branches.propose import propose

SENTENCES = (
    "Paginate when listing comments.",
    "Write dates in ISO format.",
    "Name tests after the behaviour.",
    "Log errors with context.",
    "Quote shell variables.",
    "Sort imports by module.",
    "Document public functions.",
    "Close database cursors.",
    "Measure before tuning.",
    "Translate visible strings.",
)


def lesson(sentence, *edits, **fields):
    prose = ("It went wrong.", "It saves a round trip.", "Before finishing.", "Work is redone.")
    kinds = ("mistake-correction", "solid", "medium", "agent instructions")
    made = with_verdict(Lesson(new_id(sentence), sentence, *prose, *kinds), Verdict("NEW", sure=True))
    return replace(with_status(made, "reported"), **{"edits": edits, **fields})


def adding(sentence, path="AGENTS.md", section=("Rules",), **fields):
    return lesson(sentence, Edit("add", path, sentence, section), **fields)


def replacing(old, new, sentence=None, tag="CONFLICTS", path="AGENTS.md"):
    verdict = Verdict(tag, True, target=Rule(old, path, 3, 3), winner="lesson", winner_reason="It is newer.")
    return lesson(sentence or new, Edit("replace", path, new, old=old), verdict=verdict)


def opened(project, *lessons):
    done = propose(project.workspace(), lessons)
    assert not done.blocked
    return done.lessons


def tips(project):
    rows = project.git("for-each-ref", "--format=%(refname:short) %(objectname)", "refs/heads/retro")
    return dict(row.split() for row in rows.splitlines())


def statuses(project):
    return {found["id"]: found["status"] for found in project.json("list")["lessons"]}


def merged(project, branches, path="AGENTS.md", onto="main"):
    """The file after git merges the branches in that order. No ref or checkout changes."""
    head = onto
    for branch in branches:
        tree = project.git("merge-tree", "--write-tree", head, branch)
        head = project.git("commit-tree", "-p", head, "-p", branch, "-m", "merge", tree)
    return blob(project, head, path)


def blob(project, revision, path="AGENTS.md"):
    return subprocess.check_output(["git", "cat-file", "blob", f"{revision}:{path}"], cwd=project.root)


def checkout_state(project):
    """HEAD, what is staged, and every byte of the work tree."""
    files = [
        p for p in project.root.rglob("*") if p.is_file() and ".git" not in p.relative_to(project.root).parts
    ]
    return (
        project.git("rev-parse", "HEAD"),
        project.git("ls-files", "--stage"),
        {p: p.read_bytes() for p in files},
    )


def install_hook(project, name, script):
    path = project.root / ".git" / "hooks" / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path
