"""Collecting memory files: each once, however many links, imports and pointers lead to it."""

import os
import posixpath
from dataclasses import replace
from pathlib import Path

from retro.core.errors import RetroError
from retro.core.workspace import Workspace
from retro.memory.files import Kind, MemoryFile, is_outside
from retro.memory.limits import MAX_TOTAL_BYTES, MAX_TOTAL_LINES, TooLarge, require_total_rules
from retro.memory.references import imports_in, mentions_in
from retro.memory.settings import expanded
from retro.memory.tree import Tree, read_file

POINTING_KINDS = ("instructions", "rule", "import", "note")
IMPORTING_KINDS = ("instructions", "rule", "import", "linked", "note")


class Gathered:
    def __init__(self, ws: Workspace, tree: Tree | None) -> None:
        self.ws = ws
        self.tree = tree
        self.root = Path(os.path.realpath(tree.repo.root)) if tree else None
        self.files: dict[str, MemoryFile] = {}
        self.size = self.lines = self.parsed_rules = 0

    def on_disk(self, file: Path) -> str | None:
        """The path by which memory knows a file that the person's own setup names."""
        if not os.path.isfile(file):
            return None
        real = Path(os.path.realpath(file))
        return (
            real.relative_to(self.root) if self.root and real.is_relative_to(self.root) else real
        ).as_posix()

    def is_tracked(self, path: str) -> bool:
        return self.tree is not None and path in self.tree.blobs

    def read(self, path: str, essential: bool = False) -> str | None:
        """A file that can't be read is left out with a notice, unless lessons would be filed in it."""
        if path in self.files:
            return self.files[path].text
        try:
            if self.tree and self.is_tracked(path):
                return self.tree.read(path)
            return read_file((self.root or Path()) / path)
        except RetroError as error:
            if essential:
                raise
            self.ws.notify(f"{error.message}; it is left out.")
            return None

    def add(self, file: MemoryFile) -> None:
        if known := self.files.get(file.path):
            scope = tuple(dict.fromkeys((*known.scope, *file.scope))) if known.scope and file.scope else ()
            names = tuple(dict.fromkeys((*known.names, *file.names)))
            self.files[file.path] = replace(known, scope=scope, names=names, loads=known.loads + file.loads)
            return
        self._count(file)
        self.files[file.path] = replace(file, tracked=self.is_tracked(file.path))

    def _count(self, file: MemoryFile) -> None:
        self.size += len(file.text)
        self.lines += file.text.count("\n")
        if self.size > MAX_TOTAL_BYTES or self.lines > MAX_TOTAL_LINES:
            limit = f"{MAX_TOTAL_BYTES >> 20} MiB and {MAX_TOTAL_LINES:,} lines in all"
            raise TooLarge(f"With {file.path}, memory", limit)

    def follow_references(self) -> None:
        done: set[str] = set()
        while waiting := [path for path in self.files if path not in done]:
            for path in waiting:
                done.add(path)
                imports, pointers = self._imports(self.files[path]), self._pointers(self.files[path])
                self.files[path] = replace(self.files[path], imports=imports, pointers=pointers)

    def _imports(self, file: MemoryFile) -> tuple[str, ...]:
        names = imports_in(file.text) if file.kind in IMPORTING_KINDS else []
        paths = (self._find(file, name) for name in names)
        return tuple(path for path in dict.fromkeys(paths) if path and self._take(file, path, "import"))

    def _pointers(self, file: MemoryFile) -> tuple[str, ...]:
        if file.kind not in POINTING_KINDS or ".md" not in file.text.lower():
            return ()
        self.parsed_rules += len(file.rules)
        require_total_rules(file.path, self.parsed_rules)
        found = []
        for name, for_rules in mentions_in(file.rules).items():
            path = self._find(file, name) or self._find(file, name, from_root=True)
            is_note = path in self.files and self.files[path].kind == "note"
            if path and (is_note or (for_rules and self._take(file, path, "linked"))):
                found.append(path)
        return tuple(dict.fromkeys(found))

    def _find(self, source: MemoryFile, name: str, from_root: bool = False) -> str | None:
        """What a committed file names is looked up among committed files only: a clone is not trusted."""
        folders = [""] if from_root else map(posixpath.dirname, (source.path, *source.names))
        for folder in folders:
            if source.tracked and self.tree:
                inside = not is_outside(name) and not is_outside(folder)
                found = self.tree.file_at(posixpath.join(folder, name)) if inside else None
            elif "\0" in name or (from_root and source.outside):
                found = None
            else:
                found = self.on_disk((self.root or Path()) / folder / expanded(self.ws.user, name))
            if found and found != source.path:
                return found
        return None

    def _take(self, source: MemoryFile, path: str, kind: Kind) -> bool:
        if known := self.files.get(path):
            if known.kind in ("import", "linked"):
                kind = "import" if "import" in (kind, known.kind) else "linked"
                self.files[path] = replace(known, kind=kind, scope=known.scope if source.scope else ())
            return True
        if (text := self.read(path)) is None:
            return False
        private = is_outside(path) or (source.origin == "personal" and not self.is_tracked(path))
        self.add(MemoryFile(path, text, kind, "personal" if private else "project", source.scope))
        return True
