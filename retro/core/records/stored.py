"""A lesson as lessons.json, hints.json, paid answers and the cache of records hold it.

These structs are a file format, which released versions wrote too: add fields with defaults, and rename
none. The records that the code works with can change freely, as long as the functions here follow.
"""

from typing import Literal

from msgspec import Struct

from retro.core.records.lesson import Area, Category, Confidence, Destination, Experiment, Lesson, Severity
from retro.core.records.proposal import (
    NOT_JUDGED,
    Action,
    Cause,
    Edit,
    JudgedLesson,
    Proposal,
    Status,
    Teammate,
)
from retro.core.records.rule import Gate, Origin, Rule, Tag, Verdict
from retro.core.records.session import Cost, Evidence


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


def load_lesson(stored: StoredLesson) -> Lesson:
    check, cost = stored.check, stored.cost
    evidence = tuple(
        Evidence(cited.session, cited.line, cited.record, cited.time, cited.path, cited.agent)
        for cited in stored.evidence
    )
    return Lesson(
        id=stored.id,
        lesson=stored.lesson,
        what_happened=stored.what_happened,
        why=stored.why,
        how_to_apply=stored.how_to_apply,
        cost_of_skipping=stored.cost_of_skipping,
        category=stored.category,
        confidence=stored.confidence,
        severity=stored.severity,
        area=stored.area,
        basis=stored.basis,
        check=Experiment(check.steps, check.who, check.duration) if check else None,
        evidence=evidence,
        cost=Cost(cost.seconds, cost.calls, cost.tokens),
        source=stored.source,
        learning=stored.learning,
        untrusted=stored.untrusted,
        avoid=stored.avoid,
        prefer=stored.prefer,
        before=stored.before,
        folder=stored.folder,
        project=stored.project,
        elsewhere=stored.elsewhere,
        skill=stored.skill,
        steps=stored.steps,
        destination=stored.destination,
        chosen=stored.chosen,
    )


def load_judged(stored: StoredLesson) -> JudgedLesson:
    return JudgedLesson(
        **vars(load_lesson(stored)),
        verdict=_load_verdict(stored.verdict) if stored.verdict else NOT_JUDGED,
        rivals=stored.rivals,
        cause=stored.cause,
        cause_reason=stored.cause_reason,
        repo=stored.repo,
        edits=tuple(Edit(edit.action, edit.path, edit.text, edit.section, edit.old) for edit in stored.edits),
        notes=stored.notes,
        stalled=stored.stalled,
    )


def load_proposal(stored: StoredLesson) -> Proposal:
    author = stored.teammate
    teammate = Teammate(author.name, author.email, author.start, author.tip) if author else None
    return Proposal(
        **vars(load_judged(stored)), status=stored.status, branch=stored.branch, teammate=teammate
    )


def to_stored(lesson: Lesson) -> StoredLesson:
    stored = _store_found(lesson)
    if isinstance(lesson, JudgedLesson):
        stored.verdict = None if lesson.verdict is NOT_JUDGED else _store_verdict(lesson.verdict)
        stored.rivals = lesson.rivals
        stored.cause = lesson.cause
        stored.cause_reason = lesson.cause_reason
        stored.repo = lesson.repo
        stored.edits = tuple(
            StoredEdit(edit.action, edit.path, edit.text, edit.section, edit.old) for edit in lesson.edits
        )
        stored.notes = lesson.notes
        stored.stalled = lesson.stalled
    if isinstance(lesson, Proposal):
        author = lesson.teammate
        stored.status = lesson.status
        stored.branch = lesson.branch
        stored.teammate = (
            StoredTeammate(author.name, author.email, author.start, author.tip) if author else None
        )
    return stored


def _store_found(lesson: Lesson) -> StoredLesson:
    check, cost = lesson.check, lesson.cost
    evidence = tuple(
        StoredEvidence(cited.session, cited.line, cited.record, cited.time, cited.path, cited.agent)
        for cited in lesson.evidence
    )
    return StoredLesson(
        id=lesson.id,
        lesson=lesson.lesson,
        what_happened=lesson.what_happened,
        why=lesson.why,
        how_to_apply=lesson.how_to_apply,
        cost_of_skipping=lesson.cost_of_skipping,
        category=lesson.category,
        confidence=lesson.confidence,
        severity=lesson.severity,
        area=lesson.area,
        basis=lesson.basis,
        check=StoredCheck(check.steps, check.who, check.duration) if check else None,
        evidence=evidence,
        cost=StoredCost(cost.seconds, cost.calls, cost.tokens),
        source=lesson.source,
        learning=lesson.learning,
        untrusted=lesson.untrusted,
        avoid=lesson.avoid,
        prefer=lesson.prefer,
        before=lesson.before,
        folder=lesson.folder,
        project=lesson.project,
        elsewhere=lesson.elsewhere,
        skill=lesson.skill,
        steps=lesson.steps,
        destination=lesson.destination,
        chosen=lesson.chosen,
    )


def _load_verdict(stored: StoredVerdict) -> Verdict:
    return Verdict(
        tag=stored.tag,
        sure=stored.sure,
        score=stored.score,
        target=_load_rule(stored.target) if stored.target else None,
        also=tuple(map(_load_rule, stored.also)),
        reason=stored.reason,
        merged=stored.merged,
        winner=stored.winner,
        winner_reason=stored.winner_reason,
        gates=stored.gates,
        closest=tuple(map(_load_rule, stored.closest)),
        overruled=stored.overruled,
    )


def _store_verdict(verdict: Verdict) -> StoredVerdict:
    return StoredVerdict(
        tag=verdict.tag,
        sure=verdict.sure,
        score=verdict.score,
        target=_store_rule(verdict.target) if verdict.target else None,
        also=tuple(map(_store_rule, verdict.also)),
        reason=verdict.reason,
        merged=verdict.merged,
        winner=verdict.winner,
        winner_reason=verdict.winner_reason,
        gates=verdict.gates,
        closest=tuple(map(_store_rule, verdict.closest)),
        overruled=verdict.overruled,
    )


def _load_rule(stored: StoredRule) -> Rule:
    return Rule(
        text=stored.text,
        path=stored.path,
        line=stored.line,
        end_line=stored.end_line,
        kind=stored.kind,
        section=stored.section,
        lead_in=stored.lead_in,
        block=stored.block,
        step=stored.step,
        scope=stored.scope,
        origin=stored.origin,
        lesson_id=stored.lesson_id,
    )


def _store_rule(rule: Rule) -> StoredRule:
    return StoredRule(
        text=rule.text,
        path=rule.path,
        line=rule.line,
        end_line=rule.end_line,
        kind=rule.kind,
        section=rule.section,
        lead_in=rule.lead_in,
        block=rule.block,
        step=rule.step,
        scope=rule.scope,
        origin=rule.origin,
        lesson_id=rule.lesson_id,
    )
