"""What an audit reports, and what each of its checks is given."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from retro.core.git.history import blame
from retro.core.records.proposal import Edit
from retro.core.records.rule import Rule
from retro.core.workspace import Workspace
from retro.effect.audit.repository import Repository
from retro.memory.files import Memory, MemoryFile, is_outside

Kind = Literal[
    "conflict", "duplicate", "stale", "unloaded", "over-budget", "ignored", "overlap", "unused", "invalid"
]
Scope = Literal["repo", "project", "skill"]


class Fix(NamedTuple):
    sentence: str
    edits: tuple[Edit, ...] = ()  # none where the fix is a check, or a model writes it
    by_model: bool = False


class Finding(NamedTuple):
    kind: Kind
    rule: Rule
    reason: str
    other: Rule | None = None
    fix: Fix | None = None
    proof: str = ""  # what retro saw in the repository, where the other side is no line

    def repeats(self, known: "Finding") -> bool:
        """Whether both are about the same lines, whichever side each blames."""
        if self.kind != known.kind:
            return False
        if self.kind == "stale" or not (self.other and known.other):
            return overlap(self.rule, known.rule)
        if overlap(self.rule, known.rule) and overlap(self.other, known.other):
            return True
        return overlap(self.rule, known.other) and overlap(self.other, known.rule)


@dataclass
class Subject:
    """The memory under audit, as it is in the work tree."""

    ws: Workspace
    memory: Memory
    scope: Scope
    _line_times: dict[str, list[int]] = field(default_factory=dict)

    @cached_property
    def repository(self) -> Repository:
        return Repository(self.ws.repo)

    @cached_property
    def files(self) -> list[MemoryFile]:
        """Those in the scope. An agent's private notes are in none."""
        files = [file for file in self.memory.files if not file.kind.startswith("auto")]
        if self.scope == "skill":
            return [file for file in files if file.kind == "skill"]
        return [file for file in files if file.kind != "skill" or not file.outside]

    @cached_property
    def rules(self) -> list[Rule]:
        """Those that hold in every session. A skill's hold only while it is in use."""
        return [rule for rule in self.memory.rules if rule.origin in ("project", "note", "personal")]

    def written(self, rule: Rule) -> int:
        """When the rule was last changed; 0 where git does not know."""
        if is_outside(rule.path):
            return 0
        if rule.path not in self._line_times:
            self._line_times[rule.path] = [line.time for line in blame(self.ws.repo, rule.path)]
        return max(self._line_times[rule.path][rule.line - 1 : rule.end_line], default=0)


def span(path: str, line: int = 1, end_line: int | None = None, text: str = "") -> Rule:
    """A place that need not be one rule."""
    return Rule(text, path, line, end_line or line)


def overlap(one: Rule, other: Rule) -> bool:
    return one.path == other.path and one.line <= other.end_line and other.line <= one.end_line


def removal(rule: Rule) -> tuple[Edit, ...]:
    """No edit for a rule that is not this repository's, or that others hang from."""
    if is_outside(rule.path) or rule.text.rstrip("*_").endswith(":"):
        return ()
    return (Edit("remove", rule.path, section=rule.section, old=rule.text),)
