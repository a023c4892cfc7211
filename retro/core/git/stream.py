"""Reading many files of a branch at once, with no checkout and no download."""

import os
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

from retro.core.git.repo import Repo, start_git

# A partial clone would fetch each object that it lacks. Git before 2.44 may know only the second.
OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}


def copies_of_branch(repo: Repo, branch: str) -> list[str]:
    """The local branch and each remote's, by their full names."""
    patterns = (f"refs/heads/{branch}", f"refs/remotes/**/{branch}")
    names = repo.git("for-each-ref", "--format=%(refname)", *patterns).splitlines()
    return [name for name in names if name.endswith(f"/{branch}")]


def blob_ids(repo: Repo, ref: str) -> dict[str, str]:
    """The id of each file of `ref`, by path."""
    found = {}
    for entry in repo.git("ls-tree", "-r", "-z", "--full-tree", ref, env=OFFLINE).split("\0"):
        facts, _, path = entry.partition("\t")
        if " blob " in facts:
            found[path] = facts.rpartition(" ")[2]
    return found


def blob_sizes(repo: Repo, ref: str, ids: Iterable[str]) -> dict[str, int]:
    """The size of each of those files of `ref` that this clone holds."""
    listed = repo.git("rev-list", "--objects", "--no-walk", "--missing=print", ref, "--", env=OFFLINE)
    missing = {line[1:] for line in listed.split("\n") if line.startswith("?")}
    asked = "".join(f"{blob}\n" for blob in set(ids) - missing).encode()
    answers = repo.git("cat-file", "--batch-check", "--buffer", stdin=asked, env=OFFLINE)
    rows = [line.split() for line in answers.splitlines()]
    return {row[0]: int(row[2]) for row in rows if len(row) == 3}


def stream_blobs(root: Path, ids: Iterable[str]) -> Iterator[bytes | None]:
    """Each file's bytes in turn, from one process; None for one that git cannot give."""
    left = iter(ids)
    for first in left:  # git dies on a damaged object, and is started again for the rest
        with start_git(root, "cat-file", "--batch", env=OFFLINE, stderr=subprocess.DEVNULL) as git:
            blob: str | None = first
            while blob and (data := _ask(git, blob)) is not None:
                yield data
                blob = next(left, None)
        if blob:
            yield None


def _ask(git: "subprocess.Popen[bytes]", blob: str) -> bytes | None:
    assert git.stdin and git.stdout
    try:
        os.write(git.stdin.fileno(), f"{blob}\n".encode())
    except OSError:
        return None
    facts = git.stdout.readline().split()
    if len(facts) != 3:
        return None
    size = int(facts[2])
    data = git.stdout.read(size)
    return data if git.stdout.read(1) else None
