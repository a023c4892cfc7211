"""What an audit reports, and what each of its checks is given."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from retro.core.records.lesson import Edit
from retro.core.records.rule import Rule
from retro.core.workspace import Workspace
from retro.memory.checks.check import Check
from retro.memory.checks.enforcement import checks_folder
from retro.memory.checks.files import read_checks
from retro.memory.files import Memory, is_outside
from retro.memory.tree import Tree, open_tree

Kind = Literal[
    "conflict",
    "duplicate",
    "stale",
    "unloaded",
    "over-budget",
    "ignored",
    "drift",
    "overlap",
    "unused",
    "invalid",
]
Scope = Literal["repo", "project", "skill"]


class Fix(NamedTuple):
    sentence: str
    edits: tuple[Edit, ...] = ()  # none where the fix is a check


class Finding(NamedTuple):
    kind: Kind
    at: Rule
    reason: str
    other: Rule | None = None
    fix: Fix | None = None


@dataclass
class Subject:
    """The memory under audit, as it is in the work tree."""

    ws: Workspace
    memory: Memory
    scope: Scope
    _line_times: dict[str, list[int]] = field(default_factory=dict)

    @cached_property
    def tree(self) -> Tree:
        return open_tree(self.ws.repo, None)

    @cached_property
    def rules(self) -> list[Rule]:
        """Those that hold in every session. A skill's hold only while it is in use."""
        return [rule for rule in self.memory.rules if rule.origin in ("project", "note", "personal")]

    def written(self, rule: Rule) -> int:
        """When the rule was last changed; 0 where git does not know."""
        if is_outside(rule.path):
            return 0
        if rule.path not in self._line_times:
            blame = self.ws.repo.maybe("blame", "--line-porcelain", "-w", "--no-textconv", "--", rule.path)
            self._line_times[rule.path] = list(map(int, re.findall(r"(?m)^author-time (\d+)$", blame or "")))
        return max(self._line_times[rule.path][rule.line - 1 : rule.end_line], default=0)

    def count_since(self, rule: Rule, check: Check, breaches: Sequence[float]) -> int:
        """The breaches since the rule was written; none once a check enforces it, for then it is mended."""
        if not breaches or (check.kind, check.subject) in self._enforced:
            return 0
        written = self.written(rule)
        return sum(time >= written for time in breaches)

    @cached_property
    def _enforced(self) -> set[tuple[str, str]]:
        checks = read_checks(checks_folder(self.ws)).checks
        return {(check.kind, check.subject) for check in checks}


def span(path: str, line: int = 1, end_line: int | None = None) -> Rule:
    """A place that is not one rule."""
    return Rule("", path, line, end_line or line)


def removal(rule: Rule) -> tuple[Edit, ...]:
    """No edit for a rule that is not this repository's, or that others hang from."""
    if is_outside(rule.path) or rule.text.rstrip("*_").endswith(":"):
        return ()
    return (Edit("remove", rule.path, section=rule.section, old=rule.text),)
