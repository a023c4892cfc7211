"""The files of a commit, and new trees made from it, with no checkout and no index."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import pygit2
from pygit2.enums import FileMode

from retro.core.git.repo import Repo
from retro.proposals.editing.document import Misfit

MAX_FILE_BYTES = 8 << 20
MAX_LINKS = 20
PLAIN_MODES = (FileMode.BLOB, FileMode.BLOB_EXECUTABLE)
# Windows and macOS take all of these for `.git`.
GIT_FOLDER = re.compile(r"(?:\.git|git~1)[ .]*(?::.*)?", re.I)
SETTINGS = re.compile(
    r"(?:^|/)(?:\.retro(?:\.local)?\.yaml|\.(?:claude|gemini)/settings[^/]*\.json|\.codex/config\.toml)$",
    re.I,
)


class File(NamedTuple):
    content: bytes
    mode: int = FileMode.BLOB


Files = dict[str, File | None]
"""By path; None is a file that is not there."""


class Snapshot:
    def __init__(self, repo: Repo, objects: pygit2.Repository, commit: str) -> None:
        self.repo = repo
        self.objects = objects
        self.commit = commit
        self.tree = objects[commit].peel(pygit2.Tree)

    def at(self, commit: str) -> "Snapshot":
        return self if commit == self.commit else Snapshot(self.repo, self.objects, commit)

    def _entry(self, path: str) -> pygit2.Object | None:
        try:
            return self.tree[path]
        except (KeyError, ValueError):
            return None

    def file(self, path: str) -> File | None:
        entry = self._entry(path)
        if entry is None or entry.type_str != "blob":
            return None
        # git fetches what a partial clone lacks; pygit2 cannot.
        held = entry.id in self.objects
        content = entry.read_raw() if held else self.repo.raw("cat-file", "blob", str(entry.id))
        return File(content, entry.filemode or FileMode.BLOB)

    def files(self, paths: Iterable[str]) -> Files:
        return {path: self.file(path) for path in paths}

    def changed_in(self, other: "Snapshot") -> list[str]:
        deltas = self.tree.diff_to_tree(other.tree).deltas
        return list(dict.fromkeys(delta.new_file.path for delta in deltas))

    def moved_in(self, other: "Snapshot", path: str) -> str | None:
        """The new name of a file that the other commit has renamed."""
        if self._entry(path) is None or other._entry(path) is not None:
            return None
        changes = self.tree.diff_to_tree(other.tree)
        changes.find_similar(pygit2.enums.DiffFind.FIND_RENAMES)
        renames = (delta for delta in changes.deltas if delta.status_char() == "R")
        return next((delta.new_file.path for delta in renames if delta.old_file.path == path), None)

    def resolve(self, path: str, links: int = 0) -> str:
        """The file that writing to `path` would change. Links are followed inside the tree only."""
        parts = _parts(path)
        for depth in range(1, len(parts) + 1):
            here, last = "/".join(parts[:depth]), depth == len(parts)
            entry = self._entry(here)
            if entry is None:
                break
            if entry.filemode == FileMode.LINK:
                return self._through_link(here, parts[depth:], links)
            if entry.type_str != ("blob" if last else "tree"):
                raise Misfit(f"{here} is {'not a file' if last else 'not a folder'} of this repository")
        return "/".join(parts)

    def _through_link(self, link: str, rest: list[str], links: int) -> str:
        if links >= MAX_LINKS:
            raise Misfit(f"{link} is a loop of links")
        target = (self.file(link) or File(b"")).content.decode("utf-8", "surrogateescape")
        return self.resolve(posixpath.join(posixpath.dirname(link), target, *rest), links + 1)

    def with_files(self, files: Mapping[str, File | None]) -> str:
        """Write the tree that holds these changes."""
        return str(self._write(self.tree, files))

    def _write(self, tree: pygit2.Tree | None, files: Mapping[str, File | None]) -> pygit2.Oid:
        builder = self.objects.TreeBuilder() if tree is None else self.objects.TreeBuilder(tree)
        folders: dict[str, Files] = {}
        for path, file in files.items():
            name, _, rest = path.partition("/")
            if rest:
                folders.setdefault(name, {})[rest] = file
            elif file:
                builder.insert(name, self.objects.create_blob(file.content), file.mode)
            elif builder.get(name) is not None:
                builder.remove(name)
        for name, inner in folders.items():
            old = builder.get(name)
            written = self._write(old if isinstance(old, pygit2.Tree) else None, inner)
            if len(self.objects[written].peel(pygit2.Tree)):
                builder.insert(name, written, FileMode.TREE)
            elif isinstance(old, pygit2.Tree):
                builder.remove(name)
        return builder.write()


def _parts(path: str) -> list[str]:
    clean = posixpath.normpath(path)
    parts = clean.split("/")
    outside = parts[0] in ("", ".", "..") or "\\" in clean or re.match(r"[A-Za-z]:|~/", clean)
    if outside or "\0" in clean or any(map(GIT_FOLDER.fullmatch, parts)):
        raise Misfit("it leads outside the repository's files")
    if SETTINGS.search(clean):
        raise Misfit("it leads to settings, which retro never edits")
    return parts
