"""Commits: those of a range, those that touched a file, and who last changed each line."""

import re
import subprocess
from collections.abc import Sequence
from typing import NamedTuple

from retro.core.errors import Exit, RetroError
from retro.core.git.files import parse_changes
from retro.core.git.repo import REAL_OBJECTS, Repo, literal, run_git, start_git

COMMIT_FORMAT = "--format=%x00%H %at %ct %P%n%ae%n%an%n%cn%n%B"


class Commit(NamedTuple):
    sha: str
    parents: tuple[str, ...]
    time: int  # when it was written
    commit_time: int
    author: str
    email: str
    message: str
    committer: str = ""


class BlamedLine(NamedTuple):
    commit: str  # empty for a line that is not committed yet
    time: int  # when it was written


class Change(NamedTuple):
    day: str
    commit: str  # abbreviated

    def __str__(self) -> str:
        return f"{self.day} (commit {self.commit})"


def list_commits(
    repo: Repo,
    include: Sequence[str],
    exclude: Sequence[str] = (),
    *,
    paths: Sequence[str] = (),
    most: int | None = None,
    since: float | None = None,
    until: float | None = None,
    merges: bool = True,
    first_parent: bool = False,
    oldest_first: bool = False,
    not_on_remotes: bool = False,
) -> list[Commit]:
    """The commits that `include` reach and `exclude` do not, newest first. `A..B` may be included."""
    options = ["--no-commit-header", "--encoding=UTF-8", COMMIT_FORMAT]
    limits = {"--max-count": most, "--max-age": since, "--min-age": until}
    options += [f"{flag}={int(limit)}" for flag, limit in limits.items() if limit is not None]
    switches = {"--no-merges": not merges, "--first-parent": first_parent, "--reverse": oldest_first}
    options += [flag for flag, is_on in switches.items() if is_on]
    if not_on_remotes:
        options += ["--not", "--remotes", "--not"]
    revisions = [*include, *(f"^{revision}" for revision in exclude)]
    question = ("rev-list", *options, "--end-of-options", *revisions, "--", *literal(paths))
    done = run_git(repo.root, *question, env=REAL_OBJECTS)
    if done.returncode:
        hint = "Give one such as main..HEAD. In CI, fetch the full history first."
        raise RetroError(f"`{' '.join(revisions)}` is not a range of commits", hint, Exit.USAGE)
    return [_parse_commit(entry) for entry in done.stdout.decode("utf-8", "replace").split("\0")[1:]]


def _parse_commit(entry: str) -> Commit:
    header, email, author, committer, message = entry.split("\n", 4)
    sha, time, commit_time, parents = header.split(" ", 3)
    times = int(time or 0), int(commit_time or 0)
    return Commit(sha, tuple(parents.split()), *times, author, email, message.removesuffix("\n"), committer)


def commits_with_paths(repo: Repo, tip: str, since: float, leaving_out: str) -> dict[Commit, tuple[str, ...]]:
    """What every branch, tag and reflog has from then on, but for the branches that match a glob."""
    everywhere = (f"--exclude={leaving_out}", "--branches", f"--exclude=*/{leaving_out}", "--remotes")
    walk = (f"--since-as-filter=@{max(int(since), 1):010}", *everywhere, "--tags", "--reflog", "HEAD", tip)
    return _log_with_paths(repo, *walk)


def commit_with_paths(repo: Repo, sha: str) -> tuple[Commit, tuple[str, ...]]:
    return _log_with_paths(repo, "-1", sha).popitem()


def _log_with_paths(repo: Repo, *walk: str) -> dict[Commit, tuple[str, ...]]:
    shape = (f"{COMMIT_FORMAT}%x00", "-z", "--name-only", "--no-renames", "--root", "--no-show-signature")
    # Each commit is an empty field, its text, another empty field, and its paths.
    fields = iter(repo.fields("log", *shape, *walk, "--"))
    found: dict[Commit, list[str]] = {}
    paths: list[str] = []
    for field in fields:
        if field:
            paths.append(field if paths else field.removeprefix("\n"))
        else:
            found[_parse_commit(next(fields) + "\n")] = paths = []
            next(fields)
    return {commit: tuple(paths) for commit, paths in found.items()}


def commit_graph(repo: Repo, tip: str) -> list[Commit]:
    """All of history, children first. To stay small, it has only ids, parents and commit times."""
    commits = []
    for row in repo.git("rev-list", "--topo-order", "--parents", "--timestamp", tip, "--").split("\n"):
        time, sha, *parents = row.split()
        commits.append(Commit(sha, tuple(parents), int(time), int(time), "", "", ""))
    return commits


def is_range(repo: Repo, revisions: str) -> bool:
    return repo.maybe("rev-list", "-n0", "--end-of-options", revisions, "--") is not None


def root_commits(repo: Repo, tip: str, first_parent: bool = False) -> list[str]:
    """Where history starts: at a first commit, or where a shallow clone is cut off."""
    walk = ("--first-parent",) if first_parent else ()
    return repo.git("rev-list", *walk, "--max-parents=0", "--end-of-options", tip, "--").split()


def merge_base(repo: Repo, commit: str, *others: str) -> str | None:
    """With several others, the base that `commit` shares with a merge of them all."""
    return repo.maybe("merge-base", "--end-of-options", commit, *others)


def is_ancestor(repo: Repo, older: str, newer: str) -> bool:
    return repo.maybe("merge-base", "--is-ancestor", "--end-of-options", older, newer) is not None


def commit_that_added(repo: Repo, tip: str, path: str, first_parent: bool = False) -> Commit | None:
    """The latest to add the file. With `first_parent`, the merge that brought it to this branch."""
    walk = ("--first-parent",) if first_parent else ()
    options = ("-1", *walk, "--no-renames", "--diff-filter=A", "--no-patch", "--no-show-signature")
    question = ("log", *options, "--encoding=UTF-8", COMMIT_FORMAT, "--end-of-options", tip)
    entry = repo.maybe(*question, "--", *literal([path]))
    return _parse_commit(entry[1:] + "\n") if entry else None


def deleted_blobs(
    repo: Repo, folder: str, include: Sequence[str], exclude: Sequence[str] = (), days: int | None = None
) -> dict[str, str]:
    """By path, the last blob of each file in `folder` that a commit of the range deleted."""
    walk = ("--ignore-missing", "--full-history", *([f"--since={days}.days"] if days else []))
    shape = ("--no-renames", "--diff-filter=D", "--no-show-signature", "--format=", "--raw", "--no-abbrev")
    revisions = [*include, *(f"^{revision}" for revision in exclude)]
    fields = repo.fields("log", *walk, *shape, "-z", *revisions, "--", *literal([f"{folder}/"]))
    return {change.path: change.old_blob for change in reversed(parse_changes(fields))}


def recent_removals(repo: Repo, tips: Sequence[str], most_commits: int, most_bytes: int) -> bytes:
    """The patches of the latest commits that changed or deleted a file, cut off at a size."""
    plain = ("--format=", "-p", "-U0", "--no-color", "--no-ext-diff", "--no-textconv", "--no-renames")
    recent = (f"-n{most_commits}", "--diff-filter=DM", "--no-show-signature", *tips, "--")
    with start_git(repo.root, "log", *plain, *recent, stderr=subprocess.DEVNULL) as log:
        assert log.stdout
        patches = log.stdout.read(most_bytes)
        log.kill()
    return patches


def blame(
    repo: Repo, path: str, lines: tuple[int, int] | None = None, commit_id: str = ""
) -> list[BlamedLine]:
    """Each line of a file on disk or in a commit, or `lines` first to last.

    A move or a new indent is no change. Empty where git does not know the file.
    """
    span = (f"-L{lines[0]},{lines[1]}",) if lines else ()
    options = ("--line-porcelain", "--root", "-w", "-M", "--no-textconv", "--no-ignore-revs-file", *span)
    blamed = []
    commit = ""
    for row in (repo.maybe("blame", *options, *filter(None, [commit_id]), "--", path) or "").split("\n"):
        if re.match(r"[0-9a-f]{40,64} \d", row):
            commit = row.partition(" ")[0]
        elif row.startswith("author-time "):
            blamed.append(BlamedLine(commit if commit.strip("0") else "", int(row.split(" ")[1])))
    return blamed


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
