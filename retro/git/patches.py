"""The lines that a change adds, and the commits of a range.

Plumbing is used because it ignores the colour and diff-driver settings that change `git diff`.
"""

import io
from collections.abc import Iterator
from typing import NamedTuple

from unidiff.patch import PatchSet

from retro.errors import Exit, RetroError
from retro.git.repo import Repo


class Added(NamedTuple):
    path: str
    line: int
    text: str


class Logged(NamedTuple):
    sha: str
    time: int  # when it was written
    message: str


def staged_lines(repo: Repo, index: str = "") -> Iterator[Added]:
    """`index` is the hook's GIT_INDEX_FILE, which differs under `commit -a` and `commit PATH`."""
    head = repo.commit_of("HEAD") or repo.git("hash-object", "-t", "tree", "--stdin")
    return _added(repo, ("diff-index", "--cached"), head, {"GIT_INDEX_FILE": index} if index else {})


def commit_lines(repo: Repo, commit: str) -> Iterator[Added]:
    return _added(repo, ("diff-tree", "-r", "--root", "--no-commit-id"), commit, {})


def commits_of(repo: Repo, revisions: str, most: int | None = None) -> list[Logged]:
    """Newest first, without merges."""
    limit = (f"--max-count={most}",) if most else ()
    options = ("--no-merges", "--no-show-signature", "-z", "--format=%H %at %B", *limit)
    log = repo.maybe("log", *options, "--end-of-options", revisions, "--")
    if log is None:
        raise RetroError(
            f"`{revisions}` is not a range of commits", "Give one such as main..HEAD.", Exit.USAGE
        )
    entries = (entry.split(" ", 2) for entry in log.split("\0") if entry)
    return [Logged(sha, int(time or 0), message) for sha, time, message in entries]


def _added(repo: Repo, command: tuple[str, ...], revision: str, env: dict[str, str]) -> Iterator[Added]:
    # A rename is shown as its edits alone, so moving a file adds none of its old lines.
    options = (*command, "-M", "--diff-filter=AMR", "--ignore-submodules")
    names = repo.git(*options, "--name-only", "-z", revision, "--", env=env).split("\0")[:-1]
    patches = f"\n{repo.git(*options, '-p', '-U0', revision, '--', env=env)}\n".split("\ndiff --git ")[1:]
    for name, patch in zip(names, patches, strict=True):
        # unidiff trips over odd file names, so it gets the hunks under a plain header.
        if hunks := patch.partition("\n@@ ")[2]:
            for hunk in PatchSet(io.StringIO(f"--- a\n+++ b\n@@ {hunks}\n", newline="\n"))[0]:
                added = (line for line in hunk if line.is_added)
                yield from (Added(name, x.target_line_no or 0, x.value.rstrip("\r\n")) for x in added)
