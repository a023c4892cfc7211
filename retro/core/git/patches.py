"""The lines that a change adds.

Plumbing is used because it ignores the colour and diff-driver settings that change `git diff`.
"""

import io
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from unidiff.patch import PatchSet

from retro.core.git.files import empty_tree
from retro.core.git.history import Commit
from retro.core.git.repo import Repo, literal

COMMITS_AT_ONCE = 25
BINARY_SNIFF_CHARS = 8000  # as far as git looks for a NUL
# A rename is shown as its edits alone, so moving a file adds none of its old lines.
CHANGED_FILES = ("-M", "--diff-filter=AMR", "--ignore-submodules")
NAMES = ("--name-status", "-z")
PATCHES = ("-p", "-U0", "--text")  # or a `-diff` attribute would hide the lines


class Added(NamedTuple):
    path: str
    line: int
    text: str


def staged_lines(repo: Repo, env: Mapping[str, str]) -> list[Added]:
    """`env` may name another index. What a merge in progress brings along is not added by it."""
    head = repo.commit_of("HEAD") or empty_tree(repo)
    added = _staged_over(repo, head, env)
    if merged := repo.commit_of("MERGE_HEAD"):
        new_to_both = set(_staged_over(repo, merged, env))
        return [line for line in added if line in new_to_both]
    return added


def commit_lines(repo: Repo, commits: Sequence[Commit]) -> Iterator[tuple[Commit, list[Added]]]:
    for start in range(0, len(commits), COMMITS_AT_ONCE):
        batch = commits[start : start + COMMITS_AT_ONCE]
        command = ("diff-tree", "--stdin", "-r", "--root", *CHANGED_FILES)
        ids = "".join(f"{commit.sha}\n" for commit in batch).encode()
        files = _files(repo.git(*command, *NAMES, stdin=ids))
        patches = _patches(repo.git(*command, *PATCHES, "--no-commit-id", stdin=ids))
        added: dict[str, list[Added]] = {commit.sha: [] for commit in batch}
        for (sha, path), patch in zip(files, patches, strict=True):
            added[sha] += _added(path, patch)
        yield from ((commit, added[commit.sha]) for commit in batch)


def patch_between(repo: Repo, old: str, new: str, leaving_out: Sequence[str] = ()) -> str:
    """A plain patch of the stored bytes, to show to a person."""
    options = ("-p", "--no-renames", "--no-ext-diff", "--no-color")
    hidden = [f":(exclude,literal){path}" for path in leaving_out]
    patch = repo.raw("-c", "core.quotePath=false", "diff-tree", *options, old, new, "--", *hidden)
    return patch.decode("utf-8", "replace")


def branch_patch(repo: Repo, base: str, branch: str, path: str) -> str:
    """What `git diff BASE...BRANCH -- PATH` prints."""
    return repo.git("diff", "--no-color", "--no-ext-diff", f"{base}...{branch}", "--", *literal([path]))


def staged_patch_of(repo: Repo, paths: Sequence[str], context: int, env: Mapping[str, str]) -> str:
    """The same whatever the person's diff settings are. `env` may name another index."""
    plain = ("--no-color", "--no-ext-diff", "--no-textconv", "--text", "--src-prefix=a/", "--dst-prefix=b/")
    options = ("--cached", *plain, "--find-renames", f"--unified={context}")
    return repo.raw("diff", *options, "--", *literal(paths), env=env).decode(errors="replace")


def _staged_over(repo: Repo, revision: str, env: Mapping[str, str]) -> list[Added]:
    command = ("diff-index", "--cached", *CHANGED_FILES)
    files = _files(repo.git(*command, *NAMES, revision, "--", env=env))
    patches = _patches(repo.git(*command, *PATCHES, revision, "--", env=env))
    return [line for (_, path), patch in zip(files, patches, strict=True) for line in _added(path, patch)]


def _files(listing: str) -> Iterator[tuple[str, str]]:
    """Each changed file's commit and new path. A patch's own header quotes odd names; this list does not."""
    fields, sha = iter(listing.split("\0")[:-1]), ""
    for field in fields:
        if field.startswith("R"):
            next(fields)  # the old path
        if field.isupper():
            yield sha, next(fields)
        else:
            sha = field


def _patches(diff: str) -> list[str]:
    return f"\n{diff}".split("\ndiff --git ")[1:]


def _added(path: str, patch: str) -> Iterator[Added]:
    hunks = patch.partition("\n@@ ")[2]
    if not hunks or "\0" in hunks[:BINARY_SNIFF_CHARS]:
        return
    # unidiff trips over odd file names, so it gets the hunks under a plain header.
    (file,) = PatchSet(io.StringIO(f"--- a\n+++ b\n@@ {hunks}\n", newline="\n"))
    for line in chain.from_iterable(file):
        if line.is_added:
            yield Added(path, line.target_line_no or 0, line.value.rstrip("\r\n"))
