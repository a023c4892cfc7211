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


@dataclass(frozen=True)
class Verdict:
    tag: Tag
    sure: bool
    score: float = 0.0
    target: Rule | None = None
    also: tuple[Rule, ...] = ()  # other places that state the target rule
    reason: str = ""
    merged: str = ""  # of EXTENDS: what replaces the target's text
    winner: Literal["", "lesson", "rule"] = ""  # of CONFLICTS
    winner_reason: str = ""
    gates: tuple[Gate, ...] = ()
    overruled: bool = False  # a person chose the tag or target, so no later run judges it again
