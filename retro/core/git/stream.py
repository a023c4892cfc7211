"""Reading many files of a branch at once, with no checkout and no download."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from retro.core.errors import RetroError
from retro.core.git.blobs import Blobs
from retro.core.git.files import SUBMODULE, list_tree
from retro.core.git.refs import list_refs
from retro.core.git.repo import OFFLINE, Repo


def copies_of_branch(repo: Repo, branch: str) -> list[str]:
    """The local branch and each remote's, by their full names."""
    refs = list_refs(repo, f"refs/heads/{branch}", f"refs/remotes/**/{branch}")
    return [ref.name for ref in refs if ref.name.endswith(f"/{branch}")]


def blob_ids(repo: Repo, ref: str) -> dict[str, str]:
    """The id of each file of `ref`, by path."""
    return {entry.path: entry.id for entry in list_tree(repo, ref, offline=True) if entry.mode != SUBMODULE}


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
    with Blobs(root, offline=True) as blobs:
        for blob in ids:
            try:
                yield blobs.read(blob)
            except RetroError:  # git dies on a damaged object, and is started again for the next
                yield None
