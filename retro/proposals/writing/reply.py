"""What the model is asked about, and what it answers. `agents/prompts/write.txt` explains each field."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from retro.core.lessons import REPAIR_SOURCES
from retro.core.records.lesson import Destination, Lesson
from retro.core.records.rule import Rule, Tag
from retro.proposals.enforcing.written_check import WrittenCheck


class Task(NamedTuple):
    lesson: Lesson
    tag: Tag | None = None  # where the person has decided it
    rule: Rule | None = None  # likewise

    @property
    def is_repair(self) -> bool:
        return self.lesson.source in REPAIR_SOURCES


@dataclass(frozen=True)
class Change:
    action: Literal["insert", "replace", "create"]
    file: str
    line: int
    old: str
    new: str


@dataclass(frozen=True)
class Answer:
    """The schema asks for every field. The defaults are for a server that does not enforce it."""

    lesson: int
    reason: str
    tag: Tag
    rule_file: str = ""
    rule_line: int = 0
    repeats: str = ""
    opposes: str = ""
    destination: Destination = "project-rule"
    overturns: tuple[str, ...] = ()
    changes: tuple[Change, ...] = ()
    check: WrittenCheck | None = None
    sure: bool = False


@dataclass(frozen=True)
class Reply:
    answers: tuple[Answer, ...]


class Refusal(Exception):
    """Why an answer is not used. The message goes to the model, and to the person if it is not mended."""


class Refused(NamedTuple):
    answer: Answer | None
    problem: str
