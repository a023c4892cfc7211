"""A repository's files at a commit or in the work tree. No link leads out of them."""

import os
import posixpath
from collections.abc import Iterator
from functools import cached_property, lru_cache
from pathlib import Path

from retro.core.errors import RetroError
from retro.core.git.blobs import Blobs
from retro.core.git.files import LINK, SUBMODULE, list_index, list_tree
from retro.core.git.repo import Repo
from retro.memory.limits import MAX_FILE_BYTES, decoded, require_size

MAX_LINK_HOPS = 16
ENDINGS = (".md", ".mdc", "rules", ".MD", ".Md")


class Tree:
    def __init__(self, repo: Repo, commit: str | None) -> None:
        self.repo = repo
        self.commit = commit
        self.blobs: dict[str, str] = {}
        self.links: set[str] = set()
        self._reader = Blobs(repo)
        for path, mode, blob in list_tree(repo, commit) if commit else list_index(repo):
            if mode != SUBMODULE:
                self.blobs[path] = blob
            if mode == LINK and (commit or not _has_own_text(repo.root / path)):
                self.links.add(path)

    @cached_property
    def folders(self) -> set[str]:
        found: set[str] = set()
        for name in self.blobs:
            while (name := name.rpartition("/")[0]) and name not in found:
                found.add(name)
        return found

    def resolve(self, name: str) -> str | None:
        """`name` with its links followed, or None where it leaves the repository or loops."""
        waiting, hops = name.split("/"), 0
        done: list[str] = []
        while waiting:
            part = waiting.pop(0)
            if part == "..":
                if not done:
                    return None
                done.pop()
            elif (here := "/".join([*done, part])) in self.links:
                target, hops = self._link_target(here), hops + 1
                if hops > MAX_LINK_HOPS or target.startswith("/"):
                    return None
                waiting[:0] = target.split("/")
            elif part not in ("", "."):
                done.append(part)
        return "/".join(done)

    def file_at(self, name: str) -> str | None:
        path = self.resolve(name)
        return path if path in self.blobs else None

    def behind(self, link: str) -> Iterator[str]:
        """The names that a link to a folder gives to that folder's files."""
        if (folder := self.resolve(link)) in self.folders:
            inside = (name for name in self.blobs if name.startswith(f"{folder}/"))
            yield from (posixpath.join(link, name[len(folder) + 1 :]) for name in inside)

    def read(self, path: str) -> str | None:
        """None where the work tree has lost the file, or holds something else in its place."""
        if self.commit:
            require_size(path, self._reader.size(self.blobs[path]) or 0)
            return decoded(path, self._reader.read_file(self.blobs[path], path))
        file = self.repo.root / path
        return (
            read_file(file) if Path(os.path.realpath(file)).is_relative_to(self.repo.root.resolve()) else None
        )

    def _link_target(self, name: str) -> str:
        if self.commit:
            return os.fsdecode(self._reader.get(self.blobs[name], MAX_FILE_BYTES) or b"")
        try:
            return os.readlink(self.repo.root / name).replace(os.sep, "/")
        except OSError:
            # Where git can't make links, it writes their targets into plain files.
            return (read_file(self.repo.root / name) or "").strip()


def _has_own_text(link: Path) -> bool:
    """Whether a tracked link has been replaced by a file: a link's target has no line end."""
    if link.is_symlink() or not link.is_file():
        return False
    with link.open("rb") as file:
        return b"\n" in file.read(4096)


@lru_cache(maxsize=8)
def tree_at(repo: Repo, commit: str) -> Tree:
    return Tree(repo, commit)


def open_tree(repo: Repo, revision: str | None) -> Tree:
    if revision is None:
        return Tree(repo, None)
    if not (commit := repo.commit_of(revision)):
        raise RetroError(f"`{revision}` is not a commit here", "Name an existing branch with --base.")
    return tree_at(repo, commit)


def read_file(path: Path) -> str | None:
    """The text of a plain file on disk, or None where there is none."""
    if not os.path.isfile(path):
        return None
    try:
        with path.open("rb") as file:
            return decoded(str(path), file.read(MAX_FILE_BYTES + 1))
    except OSError as error:
        raise RetroError(f"Cannot read {path}: {error.strerror}", "Check its permissions.") from None


def markdown_under(folder: Path, depth: int = 4) -> Iterator[Path]:
    """Follows links, as the agents do. Other checkouts, such as .claude/worktrees, are left out."""
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        return
    for entry in entries:
        if entry.name.endswith(ENDINGS) and os.path.isfile(entry):
            yield Path(entry)
        elif depth and os.path.isdir(entry) and entry.name not in ("worktrees", "node_modules", ".git"):
            yield from markdown_under(Path(entry), depth - 1)
