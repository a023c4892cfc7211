"""Collecting memory files: each once, however many links, imports and pointers lead to it."""

import os
import posixpath
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from retro.core.errors import RetroError, TooLarge
from retro.core.workspace import Workspace
from retro.memory.conventions import claude_skips
from retro.memory.files import Kind, MemoryFile, Surroundings, is_outside
from retro.memory.limits import MAX_TOTAL_BYTES, MAX_TOTAL_LINES, require_total_rules
from retro.memory.references import IMPORT_READERS, imports_in, mentions_in
from retro.memory.settings import agent_root, expanded
from retro.memory.tree import Tree, read_file

POINTING_KINDS = ("instructions", "rule", "import", "note")
IMPORTING_KINDS = ("instructions", "rule", "import", "linked", "note")


class Gathered:
    def __init__(self, ws: Workspace, tree: Tree | None, around: Surroundings) -> None:
        self.ws = ws
        self.tree = tree
        self.around = around
        self.root = Path(os.path.realpath(tree.repo.root)) if tree else None
        self.files: dict[str, MemoryFile] = {}
        self.above: set[str] = set()  # the files that were found in folders above the repository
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
                self._follow_imports(self.files[path])
                pointers = self._pointers(self.files[path])
                self.files[path] = replace(self.files[path], pointers=pointers)

    def _follow_imports(self, file: MemoryFile) -> None:
        """What any agent would take for an import is memory, whether or not one loads it."""
        imports: dict[str, None] = {}
        followed = []
        for agent in IMPORT_READERS if file.kind in IMPORTING_KINDS else ():
            # Of a link, Claude Code starts from the file's real folder, and the others from the link's.
            load = None if agent == "claude-code" else file.load_by(agent)
            for name in imports_in(file.text, agent):
                path = self._find(file, name, [load.name if load else file.path])
                if path and self._take(file, path, "import"):
                    imports[path] = None
                    if self._may_import(agent, file, path):
                        followed.append((agent, path))
        self.files[file.path] = replace(
            self.files[file.path], imports=tuple(imports), followed=tuple(followed)
        )

    def _may_import(self, agent: str, source: MemoryFile, path: str) -> bool:
        if agent == "claude-code":
            is_persons = source.outside and source.path not in self.above
            is_allowed = is_persons or not is_outside(path) or self.around.claude_leaves_project
            return is_allowed and not claude_skips(posixpath.join(self.around.root, path), self.around)
        if agent == "gemini" and is_outside(path):
            return source.outside and Path(path).is_relative_to(
                os.path.realpath(agent_root(self.ws.user, "gemini"))
            )
        return source.outside or not is_outside(path)

    def _pointers(self, file: MemoryFile) -> tuple[str, ...]:
        if file.kind not in POINTING_KINDS or ".md" not in file.text.lower():
            return ()
        self.parsed_rules += len(file.rules)
        require_total_rules(file.path, self.parsed_rules)
        found = []
        for name, for_rules in mentions_in(file.rules).items():
            path = self._find(file, name, [file.path, *file.names, *([] if file.outside else [""])])
            is_note = path in self.files and self.files[path].kind == "note"
            if path and (is_note or (for_rules and self._take(file, path, "linked"))):
                found.append(path)
        return tuple(dict.fromkeys(found))

    def _find(self, source: MemoryFile, name: str, beside: Iterable[str]) -> str | None:
        """What a committed file names is looked up among committed files only: a clone is not trusted."""
        for folder in map(posixpath.dirname, beside):
            if source.tracked and self.tree:
                inside = not is_outside(name) and not is_outside(folder)
                found = self.tree.file_at(posixpath.join(folder, name)) if inside else None
            elif "\0" in name:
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
