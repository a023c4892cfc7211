"""One statement in memory, and the verdict of confronting a lesson with such statements."""

from dataclasses import dataclass
from typing import Literal

Tag = Literal["NEW", "EXTENDS", "CONFLICTS", "REDUNDANT"]
Gate = Literal["conflict", "destructive", "external", "private", "policy", "permission"]
Origin = Literal["project", "note", "skill", "personal", "check", "proposal", "rejection", "lesson"]


@dataclass(frozen=True)
class Rule:
    text: str  # as written, with inline Markdown, on one line and without its bullet
    path: str  # relative to the repository, with `/`; absolute for a file outside it
    line: int
    end_line: int
    kind: Literal["item", "sentence", "row", "command"] = "item"
    section: tuple[str, ...] = ()  # the headings above it, outermost first
    lead_in: str = ""  # the sentence, parent item or table header that introduces it
    block: str = ""  # the whole list item or paragraph, where `text` is one sentence of it
    step: int = 0  # its place in a numbered list
    scope: tuple[str, ...] = ()  # folders or globs that it is limited to
    origin: Origin = "project"
    lesson_id: str = ""  # where it stands for a proposal, a rejection or another lesson

    @property
    def whole(self) -> str:
        """The list item or paragraph that holds the rule, which is what an edit replaces."""
        return self.block or self.text


@dataclass(frozen=True)
class Verdict:
    tag: Tag
    sure: bool
    score: float = 0.0
    target: Rule | None = None
    also: tuple[Rule, ...] = ()  # other places that state the target rule
    reason: str = ""
    merged: str = ""  # what can replace the target's whole item, with nothing lost
    winner: Literal["", "lesson", "rule"] = ""  # of CONFLICTS
    winner_reason: str = ""
    gates: tuple[Gate, ...] = ()
    closest: tuple[Rule, ...] = ()  # of an unsure verdict: the rules most like the lesson
    overruled: bool = False  # a person chose the tag or target, so no later run judges it again
