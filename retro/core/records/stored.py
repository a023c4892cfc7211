"""A lesson as lessons.json, hints.json, paid answers and the cache of records hold it.

These structs are a file format, which released versions wrote too: add fields with defaults, and rename
none. Fields are copied by name, so a record's field that is renamed must be mapped in the functions below.
"""

from typing import Literal

from msgspec import Struct, convert, structs

from retro.core.records.lesson import (
    AnyLesson,
    Area,
    Category,
    Confidence,
    Destination,
    Lesson,
    Severity,
)
from retro.core.records.proposal import (
    NOT_JUDGED,
    Action,
    Cause,
    JudgedLesson,
    Proposal,
    Status,
)
from retro.core.records.rule import Gate, Origin, Tag


class StoredEvidence(Struct):
    session: str
    line: int
    record: str = ""
    time: str | None = None
    path: str = ""
    agent: str = ""


class StoredCost(Struct, frozen=True):
    seconds: float = 0.0
    calls: int = 0
    tokens: int = 0


class StoredCheck(Struct):
    steps: str
    who: str
    duration: str


class StoredRule(Struct):
    text: str
    path: str
    line: int
    end_line: int
    kind: Literal["item", "sentence", "row", "command"] = "item"
    section: tuple[str, ...] = ()
    lead_in: str = ""
    block: str = ""
    step: int = 0
    scope: tuple[str, ...] = ()
    origin: Origin = "project"
    lesson_id: str = ""


class StoredVerdict(Struct):
    tag: Tag
    sure: bool
    score: float = 0.0
    target: StoredRule | None = None
    also: tuple[StoredRule, ...] = ()
    reason: str = ""
    merged: str = ""
    winner: Literal["", "lesson", "rule"] = ""
    winner_reason: str = ""
    gates: tuple[Gate, ...] = ()
    closest: tuple[StoredRule, ...] = ()
    overruled: bool = False


class StoredEdit(Struct):
    action: Action
    path: str
    text: str = ""
    section: tuple[str, ...] = ()
    old: str = ""


class StoredTeammate(Struct):
    name: str
    email: str
    start: str
    tip: str


class StoredLesson(Struct):
    """Of any stage. The fields of a stage that it has not reached keep their defaults."""

    id: str
    lesson: str
    what_happened: str = ""
    why: str = ""
    how_to_apply: str = ""
    cost_of_skipping: str = ""
    category: Category = "preference-uncovered"
    confidence: Confidence = "solid"
    severity: Severity = "medium"
    area: Area = "agent instructions"
    basis: Literal["checked", "hypothesis"] = "checked"
    check: StoredCheck | None = None
    evidence: tuple[StoredEvidence, ...] = ()
    cost: StoredCost = StoredCost()
    source: str = "builtin"
    learning: bool = False
    untrusted: bool = False
    avoid: str = ""
    prefer: str = ""
    before: str = ""
    folder: str = ""
    project: str = ""
    elsewhere: str = ""
    skill: str = ""
    steps: tuple[str, ...] = ()
    destination: Destination = "project-rule"
    chosen: bool = False

    verdict: StoredVerdict | None = None
    rivals: tuple[str, ...] = ()
    cause: Cause = "unsaid"
    cause_reason: str = ""
    repo: str = ""
    edits: tuple[StoredEdit, ...] = ()
    notes: tuple[str, ...] = ()
    stalled: bool = False

    status: Status = "reported"
    branch: str | None = None
    teammate: StoredTeammate | None = None


def to_stored(lesson: Lesson) -> StoredLesson:
    fields = dict(vars(lesson))
    if fields.get("verdict") is NOT_JUDGED:
        fields["verdict"] = None
    return convert(fields, StoredLesson, from_attributes=True)


def load_lesson(stored: StoredLesson) -> Lesson:
    return _load(stored, Lesson)


def load_judged(stored: StoredLesson) -> JudgedLesson:
    return _load(stored, JudgedLesson)


def load_proposal(stored: StoredLesson) -> Proposal:
    return _load(stored, Proposal)


def _load(stored: StoredLesson, stage: type[AnyLesson]) -> AnyLesson:
    fields = structs.asdict(stored)
    # convert passes a Verdict on as it is, so `is NOT_JUDGED` still holds afterwards.
    fields["verdict"] = stored.verdict or NOT_JUDGED
    return convert(fields, stage, from_attributes=True)
