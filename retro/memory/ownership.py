"""Who owns the text of a memory file: the team, a generator, an installer or one person.

Whoever writes an edit, a model or retro itself, asks here first.
"""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from retro.core.markdown.frontmatter import body_start
from retro.core.records.proposal import Edit
from retro.core.records.rule import Origin
from retro.core.workspace import Workspace
from retro.memory.conventions import AGENTS
from retro.memory.files import MARKDOWN, Load, Memory, MemoryFile
from retro.memory.markers import generated_header, managed_blocks
from retro.memory.settings import json_object
from retro.memory.tree import open_tree

# The folder of each generator's sources, and the command that rebuilds its output.
GENERATORS = {
    ".ruler": "ruler apply",
    ".rulesync": "rulesync generate",
    ".ai-rulez": "ai-rulez generate",
}
MAIN_SOURCES = (".ruler/AGENTS.md", ".ruler/instructions.md", ".rulesync/rules/overview.md")
SKILL_LOCKS = ("skills-lock.json", ".agents/.skill-lock.json")
NAMED_FILE = re.compile(r"[\w.][\w./-]*\.\w+")
SOURCE_COMMENT = re.compile(r"<!-- Source: (\S+) -->")
SHORTEST_SOURCE = 20  # characters; anything shorter may be in a file by chance
LONGEST_POINTER = 3  # sentences


@dataclass(frozen=True)
class Owner:
    read_only: str = ""  # why retro does not edit the file; empty where it may
    edit_instead: tuple[str, ...] = ()  # a generated file's sources, or a pointer's target
    managed: tuple[range, ...] = ()  # lines that a tool rewrites, counted from 1, markers included
    copies: tuple[str, ...] = ()  # other files with the same text


class Ownership:
    def __init__(self, ws: Workspace, memory: Memory) -> None:
        self.memory = memory
        self.tree = open_tree(ws.repo, memory.revision)
        self._owners: dict[str, Owner] = {}

    def of(self, path: str) -> Owner:
        """A file that does not exist yet has no other owner."""
        if path not in self._owners:
            file = self.file(path)
            self._owners[path] = self._find_owner(file) if file else Owner()
        return self._owners[path]

    def file(self, path: str) -> MemoryFile | None:
        """A memory file, or the source of one. A source has the readers of what is built from it."""
        return self._source_files.get(path) or self.memory.file(path)

    def sources(self) -> list[MemoryFile]:
        return list(self._source_files.values())

    def is_generated(self, path: str) -> bool:
        return path in self._sources

    def editable(self) -> list[MemoryFile]:
        """The files that may be edited, sources included. Of identical copies, only the first."""
        files = {file.path: file for file in self.memory.files} | self._source_files
        found: dict[str, MemoryFile] = {}
        for path, file in files.items():
            owner = self.of(path)
            if not owner.read_only and found.keys().isdisjoint(owner.copies):
                found[path] = file
        return list(found.values())

    def refusal(self, path: str, line: int = 0, end_line: int = 0) -> str:
        """Why the file, or these lines of it, may not be changed. Empty where they may."""
        owner = self.of(path)
        if owner.read_only:
            return owner.read_only
        for block in owner.managed:
            if line < block.stop and block.start <= max(line, end_line):
                return f"A tool rewrites {path}:{block.start}-{block.stop - 1}, so an edit there is lost."
        return ""

    def with_copies(self, edits: Iterable[Edit]) -> tuple[Edit, ...]:
        """The edits, and the same ones for each identical file."""
        result = list(edits)
        for edit in tuple(result):
            result += [replace(edit, path=copy) for copy in self.of(edit.path).copies]
        return tuple(dict.fromkeys(result))

    def notes(self, edits: Iterable[Edit]) -> list[str]:
        """How to rebuild the files that are generated from the edited ones."""
        edited = {edit.path for edit in edits}
        outputs: dict[str, list[str]] = {}
        for path, sources in self._sources.items():
            if edited.intersection(sources):
                outputs.setdefault(_how_to_rebuild(sources[0]), []).append(path)
        for path in sorted(edited):
            if _generator_of(path):
                outputs.setdefault(_how_to_rebuild(path), ["the agents' files"])
        return [f"After merging, {how} to update {', '.join(paths)}." for how, paths in outputs.items()]

    def _find_owner(self, file: MemoryFile) -> Owner:
        managed = tuple(managed_blocks(file.text))
        if file.path in self._sources:
            sources = self._sources[file.path]
            where = f"from {', '.join(sources)}" if sources else "by a tool whose source retro cannot find"
            return Owner(f"{file.path} is generated {where}, so an edit there is lost.", sources, managed)
        if file.outside:
            return Owner(f"{file.path} is outside this repository.", managed=managed)
        if not file.tracked:
            reason = "is ignored by git" if file.origin == "personal" else "is not committed"
            return Owner(f"{file.path} {reason}, so no branch can change it.", managed=managed)
        if lock := self._lock_of(file):
            return Owner(f"{file.path} is installed ({lock}), so an update would undo an edit.")
        if target := self._pointer_target(file):
            return Owner(f"{file.path} only points to {target}.", (target,), managed)
        return Owner(managed=managed, copies=self._copies_of(file))

    def _copies_of(self, file: MemoryFile) -> tuple[str, ...]:
        """Files for different folders may start alike and still be meant to part."""
        copies = []
        for other in self.memory.files:
            same = other.text == file.text and other.scope == file.scope and other.path != file.path
            if same and other.tracked and other.path not in self._sources and file.text.strip():
                copies.append(other.path)
        return tuple(copies)

    def _pointer_target(self, file: MemoryFile) -> str:
        if file.kind not in ("instructions", "rule") or len(file.rules) > LONGEST_POINTER:
            return ""
        for other in self.memory.files:
            if other.path == file.path or not other.tracked or other.scope != file.scope:
                continue
            name = posixpath.basename(other.path)
            is_named = other.path in (*file.imports, *file.pointers) or (
                other.kind == "instructions" and any(name in rule.text for rule in file.rules)
            )
            # A list item that names no file is a rule of its own.
            own_rules = [rule for rule in file.rules if rule.kind != "sentence" and name not in rule.text]
            if is_named and not own_rules and _states_more(other, file):
                return other.path
        return ""

    def _lock_of(self, file: MemoryFile) -> str:
        if file.kind != "skill":
            return ""
        name = posixpath.basename(posixpath.dirname(file.path))
        for lock in SKILL_LOCKS:
            skills = json_object(self._read(lock)).get("skills")
            entry = skills.get(name) if isinstance(skills, dict) else None
            is_local = isinstance(entry, dict) and entry.get("sourceType") == "local"
            if entry is not None and not (is_local and not file.path.startswith(".")):
                return lock
        return ""

    @cached_property
    def _sources(self) -> dict[str, tuple[str, ...]]:
        """Each generated file, with those of its sources that the repository holds."""
        found = {}
        for file in self.memory.files:
            if file.outside or file.kind == "check" or _generator_of(file.path):
                continue
            header = generated_header(file.text)
            sources = self._named_sources(file, header) or self._included_sources(file)
            if header or sources:
                found[file.path] = sources
        return found

    def _named_sources(self, file: MemoryFile, header: str) -> tuple[str, ...]:
        sources = []
        names = [*SOURCE_COMMENT.findall(file.text), *NAMED_FILE.findall(header)] if header else []
        for name in names:
            beside = posixpath.join(posixpath.dirname(file.path), name)
            path = self.tree.file_at(name) or self.tree.file_at(beside)
            is_prose = any(f"{ending}." in f"{path}." for ending in MARKDOWN)  # also AGENTS.md.tmpl
            if path and path != file.path and is_prose and not generated_header(self._read(path)):
                sources.append(path)
        return tuple(dict.fromkeys(sources))

    def _included_sources(self, file: MemoryFile) -> tuple[str, ...]:
        """rulesync leaves no header, so its output is known by the source text that it holds."""
        words = " ".join(file.text.split())
        return tuple(path for path, body in self._generator_inputs.items() if body in words)

    @cached_property
    def _generator_inputs(self) -> dict[str, str]:
        bodies = {}
        for path in self.tree.blobs:
            if path.endswith(".md") and _generator_of(path) and path not in self.tree.links:
                text = self._read(path)
                bodies[path] = " ".join(text[body_start(text) :].split())
        return {path: body for path, body in bodies.items() if len(body) >= SHORTEST_SOURCE}

    @cached_property
    def _source_files(self) -> dict[str, MemoryFile]:
        found: dict[str, MemoryFile] = {}
        for output in self.memory.files:
            for path in self._sources.get(output.path, ()):
                loads = (*found[path].loads, *output.loads) if path in found else output.loads
                origin: Origin = "skill" if output.kind == "skill" else "project"
                text = self._read(path)
                found[path] = MemoryFile(path, text, output.kind, origin, output.scope, (path,), loads)
        # Teams often have git ignore the output, so a fresh clone holds the source alone.
        for path in MAIN_SOURCES:
            if path not in found and self.tree.file_at(path) == path:
                loads = tuple(Load(agent, "start", path) for agent in AGENTS)
                found[path] = MemoryFile(path, self._read(path), "instructions", names=(path,), loads=loads)
        return found

    def _read(self, name: str) -> str:
        path = self.tree.file_at(name)
        return self.tree.read(path) or "" if path else ""


_latest: list[Ownership] = []


def ownership_of(ws: Workspace, memory: Memory) -> Ownership:
    """Kept for the latest memory, since every lesson of a run asks about the same one."""
    if not _latest or _latest[0].memory is not memory:
        _latest[:] = [Ownership(ws, memory)]
    return _latest[0]


def _states_more(target: MemoryFile, pointer: MemoryFile) -> bool:
    """Two files that name each other must not both be taken for pointers."""
    if posixpath.basename(pointer.path) not in target.text:
        return True
    return len(target.rules) > len(pointer.rules)


def _generator_of(path: str) -> str:
    return next((folder for folder in GENERATORS if f"/{folder}/" in f"/{path}"), "")


def _how_to_rebuild(source: str) -> str:
    folder = _generator_of(source)
    return f"run `{GENERATORS[folder]}`" if folder else f"run the tool that reads {source}"
