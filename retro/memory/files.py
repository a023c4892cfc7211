"""Memory as data: its files, their rules, and who loads each."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import PurePath
from typing import Literal, NamedTuple

from retro.core.markdown.frontmatter import text_of, yaml_fields
from retro.core.records.rule import Origin, Rule
from retro.memory.limits import require_total_rules
from retro.memory.parse import parse_rules

When = Literal["start", "folder", "match", "demand", "manual"]
"""At the start, on work in its folder, on work on a matching file, if the agent chooses, if named."""

Kind = Literal[
    "instructions", "rule", "skill", "import", "linked", "note", "check", "auto-index", "auto-note"
]
MARKDOWN = (".md", ".mdc", ".markdown", ".mdx", "rules")


class Load(NamedTuple):
    agent: str
    when: When
    name: str  # the path under which the agent meets the file
    via: str = ""  # the file that imports it or points to it
    last_line: int | None = None  # the last line that a size limit lets through; None for all
    limit: str = ""  # that limit's key


class Surroundings(NamedTuple):
    """What else decides who reads a file: the files beside and above it, and the agents' settings."""

    names: Collection[str] = ()  # of all instruction files
    root: str = ""  # of the repository
    any_case: bool = False
    gemini_names: tuple[str, ...] = ("GEMINI.md",)
    codex_names: tuple[str, ...] = ()  # tried in order where a folder has no AGENTS.md
    opencode_globs: tuple[str, ...] = ()
    claude_excludes: tuple[str, ...] = ()
    claude_mode: str = ""  # its `instructionFiles` setting
    claude_file_above: bool = False  # in a folder above the repository
    claude_leaves_project: bool = False  # the person allowed imports from outside it


@dataclass(frozen=True)
class MemoryFile:
    path: str  # links followed; relative to the repository, or absolute outside it
    text: str
    kind: Kind
    origin: Origin = "project"
    scope: tuple[str, ...] = ()
    names: tuple[str, ...] = ()  # each path by which it was found, links included
    loads: tuple[Load, ...] = ()
    imports: tuple[str, ...] = ()  # paths of other memory files
    followed: tuple[tuple[str, str], ...] = ()  # each agent with one of those that it would load from here
    pointers: tuple[str, ...] = ()  # of those that it sends the agent to
    tracked: bool = True  # by this repository
    plugin: str = ""  # `name@market` of the plugin that installed it

    @property
    def rules(self) -> tuple[Rule, ...]:
        return _rules(self.text, self.path, self.kind, self.origin, self.scope)

    @property
    def outside(self) -> bool:
        return is_outside(self.path)

    def load_by(self, agent: str) -> Load | None:
        return next((load for load in self.loads if load.agent == agent), None)


@dataclass(frozen=True)
class Memory:
    files: tuple[MemoryFile, ...] = ()
    limits: Mapping[str, int] = field(default_factory=dict)
    revision: str | None = None  # the commit that was read; None for the work tree
    around: Surroundings = field(default_factory=Surroundings)

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        """Without the agent's private notes: a lesson that only they hold has no home yet."""
        rules: list[Rule] = []
        for file in (file for file in self.files if not file.kind.startswith("auto")):
            rules += file.rules
            require_total_rules(file.path, len(rules))
        return tuple(rules)

    def file(self, path: str) -> MemoryFile | None:
        """The file at `path`, or the one that a link there leads to."""
        return next((file for file in self.files if path == file.path or path in file.names), None)


def is_outside(path: str) -> bool:
    return path.startswith("/") or PurePath(path).is_absolute()


@lru_cache(maxsize=2048)
def _rules(text: str, path: str, kind: Kind, origin: Origin, scope: tuple[str, ...]) -> tuple[Rule, ...]:
    if kind == "check":
        return _check_rule(text, path)
    is_prose = kind != "import" or path.lower().endswith(MARKDOWN) or PurePath(path).suffix in ("", ".txt")
    return tuple(parse_rules(text, path, origin, scope)) if is_prose else ()


def _check_rule(text: str, path: str) -> tuple[Rule, ...]:
    """The sentence that a check enforces."""
    sentence = text_of(yaml_fields(text).get("rule"))
    lines = text.removeprefix("\ufeff").split("\n")
    line = next((number for number, content in enumerate(lines, 1) if content.startswith("rule")), 1)
    rule = Rule(sentence, path, line, line, "sentence", origin="check", lesson_id=PurePath(path).stem)
    return (rule,) if sentence else ()
