"""The files of a commit, and new trees made from it, with no checkout and no index."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from retro.core.git.database import FILE, FOLDER, LINK, PROGRAM, Database, Item
from retro.proposals.editing.document import Document, Misfit, is_markdown

MAX_FILE_BYTES = 8 << 20
MAX_LINKS = 20
PLAIN_MODES = (FILE, PROGRAM)
# Windows and macOS take all of these for `.git`.
GIT_FOLDER = re.compile(r"(?:\.git|git~1)[ .]*(?::.*)?", re.I)
SETTINGS = re.compile(
    r"(?:^|/)(?:\.retro(?:\.local)?\.yaml|\.(?:claude|gemini)/settings[^/]*\.json|\.codex/config\.toml)$",
    re.I,
)


class File(NamedTuple):
    content: bytes  # as people read it: a clean filter is applied only when it is written
    mode: int = FILE


Files = dict[str, File | None]
"""By path; None is a file that is not there."""


class Snapshot:
    def __init__(self, objects: Database, commit: str) -> None:
        self.objects = objects
        self.commit = commit

    @property
    def tree(self) -> str:
        return self.objects.header(self.commit).tree

    def at(self, commit: str) -> "Snapshot":
        return Snapshot(self.objects, commit)

    def _entry(self, path: str) -> Item | None:
        entry: Item | None = Item(FOLDER, self.tree)
        for name in path.split("/"):
            if entry is None or entry.kind != "tree":
                return None
            entry = self.objects.tree(entry.id).get(name)
        return entry

    def file(self, path: str) -> File | None:
        entry = self._entry(path)
        if entry is None or entry.kind != "blob":
            return None
        return File(self.objects.content(entry, path), entry.mode)

    def files(self, paths: Iterable[str]) -> Files:
        return {path: self.file(path) for path in paths}

    def changed_in(self, other: "Snapshot") -> list[str]:
        return [change.path for change in self.objects.changes(self.tree, other.tree)]

    def moved_in(self, other: "Snapshot", path: str) -> str | None:
        """The new name of a file that the other commit has renamed."""
        if self._entry(path) is None or other._entry(path) is not None:
            return None
        for change in self.objects.changes(self.tree, other.tree, renames=True):
            if change.status == "R" and change.old_path == path:
                return change.path
        return None

    def fork_of(self, tip: str, *also: str) -> str:
        """Where `tip` left this commit, or a merge of it with the commits in `also`; empty if nowhere."""
        return self.objects.merge_base(tip, frozenset([self.commit, *filter(None, also)]))

    def fork_after_merging(self, first: str, second: str) -> str:
        """The merge base that `second` has with this commit, once `first` is merged into it."""
        ahead = [self.objects.commits_ahead(tip, self.commit) for tip in (first, second)]
        # Only the commits that both have can move it, so most pairs need no new question to git.
        shared = ahead[0] & ahead[1]
        parents = {parent for commit in shared for parent in self.objects.header(commit).parents}
        return self.fork_of(second, *(shared - parents))

    def resolve(self, path: str, links: int = 0) -> str:
        """The file that writing to `path` would change. Links are followed inside the tree only."""
        parts = _parts(path)
        for depth in range(1, len(parts) + 1):
            here, last = "/".join(parts[:depth]), depth == len(parts)
            entry = self._entry(here)
            if entry is None:
                break
            if entry.mode == LINK:
                return self._through_link(here, parts[depth:], links)
            if entry.kind != ("blob" if last else "tree"):
                raise Misfit(f"{here} is {'not a file' if last else 'not a folder'} of this repository")
        return "/".join(parts)

    def _through_link(self, link: str, rest: list[str], links: int) -> str:
        if links >= MAX_LINKS:
            raise Misfit(f"{link} is a loop of links")
        target = (self.file(link) or File(b"")).content.decode("utf-8", "surrogateescape")
        return self.resolve(posixpath.join(posixpath.dirname(link), target, *rest), links + 1)

    def with_files(self, files: Mapping[str, File | None]) -> str:
        """Write the tree that holds these changes."""
        return self.objects.write_tree(self._changed(self.tree, "", files))

    def _changed(self, tree: str | None, prefix: str, files: Mapping[str, File | None]) -> dict[str, Item]:
        items = dict(self.objects.tree(tree)) if tree else {}
        folders: dict[str, Files] = {}
        for path, file in files.items():
            name, _, rest = path.partition("/")
            if rest:
                folders.setdefault(name, {})[rest] = file
            elif file:
                blob = self.objects.write_blob(file.content, prefix + name, file.mode)
                items[name] = Item(file.mode, blob)
            else:
                items.pop(name, None)
        for name, inner in folders.items():
            old = items[name].id if name in items and items[name].kind == "tree" else None
            changed = self._changed(old, f"{prefix}{name}/", inner)
            if changed:
                items[name] = Item(FOLDER, self.objects.write_tree(changed))
            elif old:
                del items[name]
        return items


def read_without_anchors(path: str, file: File | None) -> Document:
    document = Document.read(file.content if file else b"")
    return document.without_anchors() if is_markdown(path) else document


def is_editable(path: str) -> bool:
    """Whether it is a plain path to a file of the repository, and not to settings."""
    try:
        return "/".join(_parts(path)) == path
    except Misfit:
        return False


def _parts(path: str) -> list[str]:
    clean = posixpath.normpath(path)
    parts = clean.split("/")
    outside = parts[0] in ("", ".", "..") or "\\" in clean or re.match(r"[A-Za-z]:|~/", clean)
    if outside or "\0" in clean or any(map(GIT_FOLDER.fullmatch, parts)):
        raise Misfit("it leads outside the repository's files")
    if SETTINGS.search(clean):
        raise Misfit("it leads to settings, which retro never edits")
    return parts
