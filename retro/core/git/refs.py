"""Branches, their reflogs, and the worktrees that have them checked out."""

import re
from pathlib import Path
from typing import NamedTuple

from retro.core.git.repo import Repo

REBASE_STATES = ("rebase-merge/head-name", "rebase-apply/head-name")


class Ref(NamedTuple):
    name: str  # in full: refs/heads/main
    commit: str
    is_head: bool
    upstream: str  # in full; empty where it tracks nothing


class Worktree(NamedTuple):
    root: Path
    branch: str  # empty where it is detached or bare


class Move(NamedTuple):
    commit: str
    time: int
    reason: str


def list_refs(repo: Repo, *patterns: str) -> list[Ref]:
    """The refs under each prefix, or that match each glob."""
    fields = "--format=%(refname)%00%(objectname)%00%(HEAD)%00%(upstream)"
    refs = []
    for row in filter(None, repo.git("for-each-ref", fields, "--", *patterns).split("\n")):
        name, commit, mark, upstream = row.split("\0")
        refs.append(Ref(name, commit, mark == "*", upstream))
    return refs


def list_worktrees(repo: Repo) -> list[Worktree]:
    worktrees = []
    for row in (repo.maybe("worktree", "list", "--porcelain", "-z") or "").split("\0"):
        key, _, value = row.partition(" ")
        if key == "worktree":
            worktrees.append(Worktree(Path(value), ""))
        elif key == "branch":
            worktrees[-1] = worktrees[-1]._replace(branch=value.removeprefix("refs/heads/"))
    return worktrees


def branches_in_use(repo: Repo) -> set[str]:
    """The branches that some worktree is on, or is rebasing."""
    branches = {worktree.branch for worktree in list_worktrees(repo) if worktree.branch}
    for git_dir in (repo.common_dir, *repo.common_dir.glob("worktrees/*")):
        for state in (git_dir / name for name in REBASE_STATES):
            if state.is_file():
                branches.add(state.read_text("utf-8", "replace").strip().removeprefix("refs/heads/"))
    return branches


def reflog(repo: Repo, ref: str = "HEAD", most: int | None = None) -> list[Move]:
    """Where a ref has stood on this machine, newest first."""
    limit = (f"--max-count={most}",) if most else ()
    options = ("--date=unix", "--no-show-signature", "--format=%H %gd %gs", *limit)
    rows = repo.maybe("reflog", "show", *options, "--end-of-options", ref, "--") or ""
    moves = re.findall(r"(?m)^(\w+) \S*@\{(\d+)\} (.*)$", rows)
    return [Move(commit, int(time), reason) for commit, time, reason in moves]


def copies_of_branch(repo: Repo, branch: str) -> list[str]:
    """The local branch and each remote's, by their full names."""
    refs = list_refs(repo, f"refs/heads/{branch}", f"refs/remotes/**/{branch}")
    return [ref.name for ref in refs if ref.name.endswith(f"/{branch}")]
