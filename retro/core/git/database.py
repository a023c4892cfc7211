"""Read and write trees and commits with git's plumbing: no checkout, no index, and no ref moves."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from retro.core.errors import RetroError
from retro.core.git.blobs import Blobs
from retro.core.git.files import FileChange, changes_between
from retro.core.git.history import list_commits, merge_base
from retro.core.git.repo import Repo, as_bytes, as_text, run_git

FILE, PROGRAM, LINK, FOLDER, SUBMODULE = 0o100644, 0o100755, 0o120000, 0o040000, 0o160000
WRITE_HINT = "Check the free disk space and `git fsck`, then try again."


class Item(NamedTuple):
    """What a tree holds under one name."""

    mode: int
    id: str

    @property
    def kind(self) -> str:
        return {FOLDER: "tree", SUBMODULE: "commit"}.get(self.mode, "blob")


class CommitHeader(NamedTuple):
    tree: str
    parents: tuple[str, ...]
    is_signed: bool


class Database:
    """A repository's objects. They never change, so git is asked each question only once."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.blobs = Blobs(repo)
        self.header = cache(self._header)
        self.tree = cache(self._tree)
        self.content = cache(self._content)
        self.changes = cache(self._changes)
        self.merge_base = cache(self._merge_base)
        self.commits_ahead = cache(self._commits_ahead)
        self.write_blob = cache(self._write_blob)
        self._make_tree = cache(self._mktree)

    def close(self) -> None:
        self.blobs.close()

    def _header(self, commit: str) -> CommitHeader:
        lines = as_text(self.blobs.read(commit).partition(b"\n\n")[0]).split("\n")
        parents = tuple(line.removeprefix("parent ") for line in lines if line.startswith("parent "))
        is_signed = any(line.startswith("gpgsig") for line in lines)
        return CommitHeader(lines[0].removeprefix("tree "), parents, is_signed)

    def _tree(self, tree: str) -> dict[str, Item]:
        # Each entry is `MODE NAME`, a NUL, and the id in binary, which is as long as the tree's own.
        data, id_bytes = self.blobs.read(tree), len(tree) // 2
        items = {}
        start = 0
        while start < len(data):
            end = data.index(b"\0", start)
            mode, _, name = data[start:end].decode("utf-8", "surrogateescape").partition(" ")
            start = end + 1 + id_bytes
            items[name] = Item(int(mode, 8), data[end + 1 : start].hex())
        return items

    def _content(self, item: Item, path: str) -> bytes:
        return self.blobs.read(item.id) if item.mode == LINK else self.blobs.read_file(item.id, path)

    def _changes(self, old: str, new: str, renames: bool = False) -> list[FileChange]:
        return changes_between(self.repo, old, new, renames) if old != new else []

    def _merge_base(self, commit: str, others: frozenset[str]) -> str:
        """Of `commit` and a merge of those of `others` that still exist; empty where there is none."""
        parents = self.header(commit).parents
        if len(parents) == 1 and others == {parents[0]}:
            return parents[0]
        held = sorted(other for other in others if self.blobs.info(other))
        return merge_base(self.repo, commit, *held) or ""

    def _commits_ahead(self, tip: str, base: str) -> frozenset[str]:
        if self.header(tip).parents == (base,):
            return frozenset([tip])
        return frozenset(commit.sha for commit in list_commits(self.repo, [tip], [base]))

    def _write_blob(self, content: bytes, path: str, mode: int) -> str:
        """Through the clean filter of `path`, if it has one. Otherwise every byte is kept."""
        filtered = mode != LINK and self.blobs.is_filtered(path)
        option = f"--path={path}" if filtered else "--no-filters"
        return self._write("hash-object", "-w", "--stdin", option, stdin=content)

    def write_tree(self, items: Mapping[str, Item]) -> str:
        rows = (f"{item.mode:06o} {item.kind} {item.id}\t{name}\0" for name, item in items.items())
        return self._make_tree(as_bytes("".join(rows)))

    def _mktree(self, listing: bytes) -> str:
        # A partial clone lacks most blobs, and need not fetch them to name them.
        return self._write("mktree", "-z", "--missing", stdin=listing)

    def _write(self, *args: str, stdin: bytes) -> str:
        done = run_git(self.repo.root, *args, stdin=stdin)
        if done.returncode:
            said = as_text(done.stderr).strip() or f"git {args[0]} was stopped"
            raise RetroError(f"git's objects could not be written: {said}", WRITE_HINT)
        return as_text(done.stdout)

    def write_commit(self, tree: str, parent: str, message: bytes, sign: bool) -> str:
        # commit-tree ignores commit.gpgsign, so signing must be asked for.
        command = ("-c", "i18n.commitEncoding=UTF-8", "commit-tree", "-S" if sign else "--no-gpg-sign")
        done = run_git(self.repo.root, *command, "-p", parent, tree, stdin=message)
        if done.returncode:
            hint = "Check your signing key" if sign else "Mend what git reports"
            problem = f"git could not make a commit: {as_text(done.stderr).strip()}"
            raise RetroError(problem, f"{hint}, then try again. No branch moved.")
        return as_text(done.stdout)


def merge_texts(repo: Repo, scratch: Path, old: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """Git's three-way merge, with no merge driver, as on a forge. None for a conflict."""
    if any(b"\0" in text for text in (old, ours, theirs)):
        return None
    versions = {scratch / "ours": ours, scratch / "old": old, scratch / "theirs": theirs}
    for path, text in versions.items():
        path.write_bytes(text)
    done = run_git(repo.root, "merge-file", "--stdout", "--quiet", *map(str, versions))
    if not 0 <= done.returncode <= 127:  # up to 127 it counts conflicts
        raise RetroError(f"git could not try a merge: {as_text(done.stderr).strip()}", WRITE_HINT)
    return None if done.returncode else done.stdout
