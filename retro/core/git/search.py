"""Questions about what the work tree holds, and about when something left it."""

from collections.abc import Sequence
from typing import NamedTuple

from retro.core.git.repo import Repo


class Change(NamedTuple):
    day: str
    commit: str  # abbreviated

    def __str__(self) -> str:
        return f"{self.day} (commit {self.commit})"


def contains_text(repo: Repo, text: str, folder: str = "", skipped: Sequence[str] = ()) -> bool:
    """Whether a tracked file in `folder` has `text`. `skipped` are globs of files to leave out."""
    places = [f":(literal){folder}" if folder else ".", *(f":(exclude){glob}" for glob in skipped)]
    return repo.maybe("grep", "-q", "-I", "-F", "--no-textconv", "-e", text, "--", *places) is not None


def removals(repo: Repo) -> dict[str, Change]:
    """For each file that a commit removed, and each folder above it, the last such commit."""
    options = ("--no-renames", "--diff-filter=D", "--name-only", "-z", "--no-show-signature")
    log = repo.maybe("log", *options, "--format=%x01%as %h", "HEAD", "--") or ""
    removed: dict[str, Change] = {}
    for entry in log.split("\x01")[1:]:
        header, *paths = entry.split("\0")
        for path in paths:
            path = path.lstrip("\n")
            while path and path not in removed:
                removed[path] = Change(*header.split())
                path = path.rpartition("/")[0]
    return removed


def last_change_matching(repo: Repo, pattern: str, paths: Sequence[str]) -> Change | None:
    """The newest commit that added or removed a matching line in one of `paths`."""
    options = ("-1", "--no-show-signature", "--no-textconv", "--format=%as %h", f"-G{pattern}")
    header = repo.maybe("log", *options, "HEAD", "--", *(f":(literal){path}" for path in paths))
    return Change(*header.split()) if header else None
