"""Read blobs, never a printed diff: colour, attributes and diff drivers can all blind a diff."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from retro.errors import Exit, RetroError
from retro.git.repo import Repo
from retro.guard.document import MAX_BYTES, Document, Past, decode

# A replacement ref would show the guard another object than the one that is pushed.
REAL_OBJECTS = {"GIT_NO_REPLACE_OBJECTS": "1"}
RAW_DIFF = ("--raw", "-z", "-r", "-M", "--no-abbrev", "--ignore-submodules=none")
SUBMODULE = "160000"
BYTES_AT_ONCE = 32 << 20


class Change(NamedTuple):
    path: str
    blob: str  # empty for a submodule
    old_blobs: tuple[str, ...] = ()
    new_name: bool = True


def staged_changes(repo: Repo, parents: Sequence[str], index_file: str) -> list[Change]:
    env = {**REAL_OBJECTS, "GIT_INDEX_FILE": index_file} if index_file else REAL_OBJECTS
    bases = parents or [_empty_tree(repo)]
    return _new_to_all(repo.git("diff-index", "--cached", *RAW_DIFF, base, "--", env=env) for base in bases)


def commit_changes(repo: Repo, parents: Sequence[str], commit: str) -> list[Change]:
    bases = parents or [_empty_tree(repo)]
    return _new_to_all(repo.git("diff-tree", *RAW_DIFF, base, commit, env=REAL_OBJECTS) for base in bases)


def _empty_tree(repo: Repo) -> str:
    return repo.git("hash-object", "-t", "tree", "--stdin")


def _new_to_all(diffs: Iterable[str]) -> list[Change]:
    """The files that differ from every parent."""
    first, *others = map(_parse, diffs)
    changes = []
    for path, change in first.items():
        if all(path in other for other in others):
            sides = [change, *(other[path] for other in others)]
            old_blobs = tuple(blob for side in sides for blob in side.old_blobs)
            changes.append(Change(path, change.blob, old_blobs, all(side.new_name for side in sides)))
    return changes


def _parse(diff: str) -> dict[str, Change]:
    fields = iter(diff.split("\0")[:-1])
    changes = {}
    for header in fields:
        old_mode, mode, old, new, status = header[1:].split()
        path = next(fields)
        if status[0] in "RC":
            path = next(fields)
        if status[0] not in "DU":
            old_blobs = (old,) if old.strip("0") and old_mode != SUBMODULE else ()
            changes[path] = Change(path, "" if mode == SUBMODULE else new, old_blobs, status[0] in "ARC")
    return changes


def documents(
    repo: Repo, changes: Sequence[Change], past: Past | None, commit: str = ""
) -> Iterator[Document]:
    sizes = blob_sizes(repo, [blob for change in changes for blob in _blobs_of(change)])
    for group in _groups(changes, sizes):
        texts = read_blobs(repo, [b for change in group for b in _blobs_of(change) if sizes[b] <= MAX_BYTES])
        for change in group:
            before = tuple(texts[blob] for blob in change.old_blobs if blob in texts)
            unread = change.blob not in texts and change.blob not in change.old_blobs
            text, oversize = texts.get(change.blob, ""), change.blob if unread else ""
            yield Document(change.path, text, past, before, "file", change.new_name, commit, oversize)


def _blobs_of(change: Change) -> tuple[str, ...]:
    return (change.blob, *change.old_blobs) if change.blob else ()


def _groups(changes: Sequence[Change], sizes: dict[str, int]) -> Iterator[list[Change]]:
    group: list[Change] = []
    size = 0
    for change in changes:
        group.append(change)
        size += sum(sizes[blob] for blob in _blobs_of(change))
        if size >= BYTES_AT_ONCE:
            yield group
            group, size = [], 0
    yield group


def blob_sizes(repo: Repo, names: Sequence[str]) -> dict[str, int]:
    sizes = {}
    answers = _cat_file(repo, "--batch-check=%(objectsize)", names).splitlines()
    for name, answer in zip(names, answers, strict=True):
        if not answer.isdigit():
            raise RetroError("git cannot read a file's content", "Run `git fsck`.", Exit.UNCHECKED)
        sizes[name] = int(answer)
    return sizes


def read_blobs(repo: Repo, names: Sequence[str]) -> dict[str, str]:
    """Each blob as text. They must exist."""
    names = list(dict.fromkeys(names))
    output, at, texts = _cat_file(repo, "--batch=%(objectsize)", names), 0, {}
    for name in names:
        start = output.index(b"\n", at) + 1
        end = start + int(output[at:start])
        texts[name], at = decode(output[start:end]), end + 1
    return texts


def _cat_file(repo: Repo, mode: str, names: Sequence[str]) -> bytes:
    asked = "".join(f"{name}\0" for name in names).encode("utf-8", "surrogateescape")
    return repo.raw("cat-file", mode, "-z", stdin=asked, env=REAL_OBJECTS) if names else b""


def read_paths(repo: Repo, commits: Sequence[str], paths: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """The text of each path that is a file in any of `commits`."""
    places = {
        f"{commit}:{path}": path for commit in commits for path in paths if re.match(r"(?!\.\.?/).+\Z", path)
    }
    kinds = _cat_file(repo, "--batch-check=%(objecttype)", list(places)).split(b"\n")[:-1]
    texts = read_blobs(repo, [place for place, kind in zip(places, kinds, strict=True) if kind == b"blob"])
    found: dict[str, tuple[str, ...]] = {}
    for place, text in texts.items():
        found[places[place]] = (*found.get(places[place], ()), text)
    return found
