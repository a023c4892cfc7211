"""Read objects through one `git cat-file`, which also fetches what a partial clone lacks."""

import subprocess
import threading
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from retro.core.errors import Exit, RetroError
from retro.core.git.repo import OFFLINE, REAL_OBJECTS, Repo, as_bytes, run_git, start_git


class ObjectInfo(NamedTuple):
    id: str
    kind: str  # blob, tree, commit or tag
    size: int


class BatchGit:
    """A git command that answers one question after another. It starts at the first, and ends when closed."""

    def __init__(self, root: Path, *args: str, env: Mapping[str, str] | None = None) -> None:
        self._root = root
        self._env = {**REAL_OBJECTS, "GIT_FLUSH": "1", **(env or {})}
        self._args = args
        self._git: subprocess.Popen[bytes] | None = None

    def ask(self, question: bytes) -> None:
        if self._git is None:
            self._git = start_git(self._root, *self._args, env=self._env, stderr=subprocess.DEVNULL)
            self._end = weakref.finalize(self, _end_git, self._git)
        assert self._git.stdin
        try:
            self._git.stdin.write(question)
            self._git.stdin.flush()
        except OSError:
            raise self._failure() from None

    def read(self, size: int) -> bytes:
        assert self._git and self._git.stdout
        data = self._git.stdout.read(size)
        if len(data) < size:
            raise self._failure()
        return data

    def read_line(self) -> bytes:
        assert self._git and self._git.stdout
        line = self._git.stdout.readline()
        if not line.endswith(b"\n"):
            raise self._failure()
        return line[:-1]

    def read_field(self) -> bytes:
        return b"".join(iter(lambda: self.read(1), b"\0"))

    def close(self) -> None:
        if self._git is not None:
            self._end()
            self._git = None

    def _failure(self) -> RetroError:
        self.close()
        return _unreadable()


def _end_git(git: "subprocess.Popen[bytes]") -> None:
    git.kill()  # it only reads; and a fork that still holds its input would keep it waiting
    with suppress(OSError):
        git.__exit__(None, None, None)


def _unreadable() -> RetroError:
    hint = "Run `git fsck`. In a partial clone, check that its remote can be reached."
    return RetroError("git cannot read a file's content", hint, Exit.UNCHECKED)


class Blobs:
    """Objects by id, or by a name such as `HEAD:AGENTS.md`. Keep one for many reads."""

    def __init__(self, repo: Repo | Path, offline: bool = False) -> None:
        self.root = repo if isinstance(repo, Path) else repo.root
        self._objects = BatchGit(
            self.root, "cat-file", "--batch-command", "-z", env=OFFLINE if offline else {}
        )
        self._attributes = BatchGit(self.root, "check-attr", "--stdin", "-z", "filter")
        self._filtered: dict[str, bool] = {}
        self._turn = threading.Lock()

    def __enter__(self) -> "Blobs":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._objects.close()
        self._attributes.close()

    def info(self, name: str) -> ObjectInfo | None:
        """None where `name` is no object."""
        with self._turn:
            return self._ask("info", name)

    def size(self, name: str) -> int | None:
        """None where `name` is no blob."""
        info = self.info(name)
        return info.size if info and info.kind == "blob" else None

    def read(self, name: str) -> bytes:
        """The stored bytes of an object that must be there."""
        with self._turn:
            info = self._ask("contents", name)
            if info is None:
                raise _unreadable()
            return self._objects.read(info.size + 1)[:-1]

    def get(self, name: str, limit: int | None = None) -> bytes | None:
        """None where `name` is no blob, or one of more than `limit` bytes."""
        size = self.size(name)
        if size is None or (limit is not None and size > limit):
            return None
        return self.read(name)

    def is_filtered(self, path: str) -> bool:
        """Whether a clean and smudge filter stands between the file and its blob."""
        if path not in self._filtered:
            with self._turn:
                self._attributes.ask(as_bytes(path) + b"\0")
                _path, _name, value = (self._attributes.read_field() for _ in range(3))
            self._filtered[path] = value not in (b"unspecified", b"unset")
        return self._filtered[path]

    def read_file(self, blob: str, path: str) -> bytes:
        """A file's text as people read it: smudged where it has a filter, else as stored."""
        smudged = checked_out_form(self.root, blob, path) if self.is_filtered(path) else None
        # A blob from before the filter was set up may make the filter fail.
        return self.read(blob) if smudged is None else smudged

    def _ask(self, question: str, name: str) -> ObjectInfo | None:
        # git repeats an unknown name in its answer, where a line break would read as a second answer.
        if "\n" in name or "\0" in name:
            return None
        self._objects.ask(as_bytes(f"{question} {name}\0"))
        words = self._objects.read_line().decode("ascii", "replace").split(" ")
        if len(words) != 3 or not words[2].isdigit():
            return None
        return ObjectInfo(words[0], words[1], int(words[2]))


def checked_out_form(root: Path, blob: str, path: str) -> bytes | None:
    """A blob as a checkout would write it at `path`, line ends included."""
    done = run_git(root, "cat-file", "--filters", f"--path={path}", "--end-of-options", blob)
    return None if done.returncode else done.stdout


def read_blob(repo: Repo, name: str, limit: int | None = None) -> bytes | None:
    """For a single read. None where `name` is no blob, or is over `limit`."""
    with Blobs(repo) as blobs:
        return blobs.get(name, limit)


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
