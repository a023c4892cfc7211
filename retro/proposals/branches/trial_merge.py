"""Trial merges of files. They leave no object in the repository."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from retro.core.git.database import merge_texts
from retro.core.git.repo import Repo
from retro.core.store import SCRATCH
from retro.proposals.branches.snapshot import PLAIN_MODES, File, Files
from retro.proposals.ledger.recovery import clear_scratch


class Trial:
    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.folder = SCRATCH.folder(repo)
        self._merged = cache(self._merge_file)

    def merge(self, ancestor: Files, ours: Files, theirs: Files) -> Files | None:
        """What git would make of three versions of the same paths, or None for a conflict."""
        merged: Files = {}
        for path, old in ancestor.items():
            one, other = ours[path], theirs[path]
            if old in (one, other) or one == other:
                merged[path] = other if one == old else one
                continue
            merged[path] = self._merged(old, one, other) if old and one and other else None
            if merged[path] is None:
                return None
        return merged

    def _merge_file(self, old: File, ours: File, theirs: File) -> File | None:
        if any(file.mode not in PLAIN_MODES for file in (old, ours, theirs)):
            return None
        texts = old.content, ours.content, theirs.content
        content = merge_apart(*texts) or merge_texts(self.repo, self.folder, *texts)
        mode = theirs.mode if ours.mode == old.mode else ours.mode
        return None if content is None else File(content, mode)


def merge_apart(old: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """The merge, where one side changes only what is above a unique line, and the other what is below.

    Every pair of proposals is tried, so this common case must not cost a git process each. No diff can
    slide a change across a line that occurs once in every version.
    """
    if b"\0" in old + ours + theirs:
        return None
    base, one, other = (text.split(b"\n") for text in (old, ours, theirs))
    for upper, lower in ((one, other), (other, one)):
        first = len(base) - _common_start(base[::-1], upper[::-1])
        end = min(_common_start(base, lower), len(base) - 1, len(lower) - 1)
        if first >= end:
            continue
        counts = Counter([*base, *upper, *lower])
        for index in range(first, end):
            if counts[base[index]] == 3:
                return b"\n".join(upper[: index - len(base)] + lower[index:])
    return None


def _common_start(one: list[bytes], other: list[bytes]) -> int:
    for index, (line, other_line) in enumerate(zip(one, other, strict=False)):
        if line != other_line:
            return index
    return min(len(one), len(other))


@contextmanager
def trials(repo: Repo) -> Iterator[Trial]:
    """The caller holds the repository's lock."""
    clear_scratch(repo)
    try:
        yield Trial(repo)
    finally:
        clear_scratch(repo)
