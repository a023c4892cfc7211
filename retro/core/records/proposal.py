"""The stages after a `Lesson`: a judged lesson has a verdict and edits, and a proposal has a status too."""

from dataclasses import dataclass, fields
from typing import Any, Literal

from retro.core.records.lesson import Lesson
from retro.core.records.rule import Verdict

Action = Literal["add", "replace", "remove", "create", "splice", "delete", "insert", "rewrite"]
Cause = Literal["unsaid", "not-loaded", "ignored", "contradicted", "unknowable"]
Status = Literal["reported", "waiting", "open", "accepted", "rejected", "undone"]

NOT_JUDGED = Verdict("NEW", sure=False)
"""Stands in for the verdict of a lesson that waits its turn to be judged."""


@dataclass(frozen=True)
class Edit:
    """A change that names a section and a rule, not a line, so that it can be applied again.

    add:     `text` becomes a rule in `section`, in the file's style; file and section are made if missing
    replace: the rule whose text is `old` becomes `text`
    remove:  the rule whose text is `old` goes
    create:  a new file holds exactly `text`
    splice:  the first `old` in any text file becomes `text`; with no `old`, `text` is appended
    delete:  the file goes
    insert:  `text` is the whole lines `old`, then new ones that follow them; with no `old`, they come first
    rewrite: the whole lines `old` become the lines `text`, exactly as given
    """

    action: Action
    path: str
    text: str = ""
    section: tuple[str, ...] = ()
    old: str = ""


@dataclass(frozen=True)
class Teammate:
    """Who published a proposal, and the commits that hold it."""

    name: str
    email: str
    start: str
    tip: str


@dataclass(frozen=True, kw_only=True)
class JudgedLesson(Lesson):
    """A lesson that was compared with memory, and the edits that would file it there."""

    verdict: Verdict
    rivals: tuple[str, ...] = ()  # ids of the proposals that it contradicts
    cause: Cause = "unsaid"
    cause_reason: str = ""

    repo: str = ""  # the repository that owns the edited files
    edits: tuple[Edit, ...] = ()
    notes: tuple[str, ...] = ()  # for the reviewer: tokens added, who will miss it, a back-test
    stalled: bool = False  # its home cannot take it yet, so each sweep tries again


@dataclass(frozen=True, kw_only=True)
class Proposal(JudgedLesson):
    """A lesson in the ledger, where the person can decide on it. It has a branch while it is open."""

    status: Status
    branch: str | None = None
    teammate: Teammate | None = None  # None for the person's own

    @property
    def is_judged(self) -> bool:
        return self.verdict is not NOT_JUDGED


def with_verdict(lesson: Lesson, verdict: Verdict) -> JudgedLesson:
    """The lesson as a judged one. A proposal that is judged again loses its status and branch."""
    return JudgedLesson(**{**_fields_for(JudgedLesson, lesson), "verdict": verdict})


def with_status(lesson: Lesson, status: Status, branch: str | None = None) -> Proposal:
    known = {"verdict": NOT_JUDGED, **_fields_for(Proposal, lesson)}
    return Proposal(**{**known, "status": status, "branch": branch})


def earlier_verdict(lesson: Lesson) -> Verdict | None:
    """Of a lesson that comes back to be judged again, because it had to wait or was edited."""
    return lesson.verdict if isinstance(lesson, JudgedLesson) and lesson.verdict is not NOT_JUDGED else None


def _fields_for(stage: type[Lesson], lesson: Lesson) -> dict[str, Any]:
    return {field.name: getattr(lesson, field.name) for field in fields(stage) if hasattr(lesson, field.name)}
