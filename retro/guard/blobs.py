"""Read blobs, never a printed diff: colour, attributes and diff drivers can all blind a diff."""

import re
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from subprocess import PIPE
from typing import NamedTuple

from retro.core.errors import Exit, RetroError
from retro.core.git.repo import Repo
from retro.guard.document import MAX_BYTES, Document, Past, decode

# A replacement ref would show the guard another object than the one that is pushed.
REAL_OBJECTS = {"GIT_NO_REPLACE_OBJECTS": "1"}
RAW_DIFF = ("--raw", "-z", "-r", "-M", "--no-abbrev", "--ignore-submodules=none")
SUBMODULE = "160000"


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


class Blobs:
    """One `git cat-file`, asked about one object at a time."""

    def __init__(self, repo: Repo) -> None:
        git = ("git", "--no-replace-objects", f"--git-dir={repo.git_dir}")
        command = [*git, "cat-file", "--batch-command", "-z"]
        self._git = subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=subprocess.DEVNULL)
        assert self._git.stdin and self._git.stdout
        self._questions, self._answers = self._git.stdin, self._git.stdout

    def __enter__(self) -> "Blobs":
        return self

    def __exit__(self, *error: object) -> None:
        self._git.__exit__(None, None, None)

    def size(self, name: str) -> int | None:
        """None where `name` is no blob."""
        return self._ask("info", name)

    def text(self, name: str, limit: int = MAX_BYTES) -> str | None:
        """None where the blob is larger than `limit`."""
        if (size := self.size(name)) is not None and size > limit:
            return None
        if size is None or self._ask("contents", name) != size:
            raise _unreadable()
        if len(data := self._answers.read(size + 1)) <= size:
            raise _unreadable()
        return decode(data[:-1])

    def _ask(self, question: str, name: str) -> int | None:
        self._questions.write(f"{question} {name}\0".encode("utf-8", "surrogateescape"))
        self._questions.flush()
        if not (answer := self._answers.readline()):
            raise _unreadable()
        blob = re.fullmatch(rb"[0-9a-f]+ blob (\d+)\n", answer)
        return int(blob[1]) if blob else None

    def versions(self, commits: Sequence[str], path: str) -> tuple[str, ...]:
        """The text of `path` in each commit where it is a file."""
        if "\n" in path or path.startswith(("./", "../")):
            return ()
        names = [name for commit in commits if self.size(name := f"{commit}:{path}") is not None]
        return tuple(text for name in names if (text := self.text(name)) is not None)


def _unreadable() -> RetroError:
    return RetroError("git cannot read a file's content", "Run `git fsck`.", Exit.UNCHECKED)


def documents(
    repo: Repo, changes: Sequence[Change], past: Past | None, commit: str = ""
) -> Iterator[Document]:
    with Blobs(repo) as blobs:
        for change in changes:
            # A submodule has no content, and a file that only moved adds none.
            text = blobs.text(change.blob) if change.blob not in ("", *change.old_blobs) else ""
            before = tuple(old for blob in change.old_blobs if text and (old := blobs.text(blob)) is not None)
            oversize = change.blob if text is None else ""
            yield Document(change.path, text or "", past, before, "file", change.new_name, commit, oversize)
