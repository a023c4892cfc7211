"""Run the checks of a scope: those that retro is sure of, and then a model's."""

from collections.abc import Iterator
from typing import NamedTuple

from retro.core.workspace import Workspace
from retro.effect.audit.by_model import audit_by_model
from retro.effect.audit.finding import Finding, Fix, Scope, Subject, overlap
from retro.effect.audit.reach import find_dead_imports, find_over_budget, find_unloaded
from retro.effect.audit.rules import find_duplicates, find_ignored
from retro.effect.audit.skills import find_invalid, find_overlap, find_unused
from retro.effect.audit.stale import find_stale
from retro.extract.traces.store import all_traces
from retro.memory.load import load_memory
from retro.memory.skills import skills_in
from retro.memory.who_loads import agents_in_use
from retro.sessions.select import Selection, select


class Audit(NamedTuple):
    subject: Subject
    findings: list[Finding]
    unverified: int  # a model's findings that were dropped for a wrong citation
    unread: str  # why the model did not read all of memory
    client: str | None


def audit(ws: Workspace, scope: Scope, judge: str) -> Audit:
    subject = Subject(ws, load_memory(ws, personal=scope != "repo"), scope)
    findings = list(_check_skills(subject))
    if scope != "skill":
        findings += _check_rules(subject)
    client, by_model = audit_by_model(subject, judge)
    findings = _merge(findings, by_model.findings)
    findings.sort(key=lambda finding: (finding.rule.path, finding.rule.line))
    return Audit(subject, findings, by_model.unverified, by_model.unread, client)


def _check_skills(subject: Subject) -> Iterator[Finding]:
    skills = [skill for skill in skills_in(subject.memory) if skill.file in subject.files]
    yield from find_invalid(subject, skills)
    yield from find_overlap(skills)
    if subject.scope != "repo":
        yield from find_unused(subject, skills)


def _check_rules(subject: Subject) -> Iterator[Finding]:
    ws, with_sessions = subject.ws, subject.scope == "project"
    seen = {ref.agent for ref in select(ws, Selection(since="30d")).refs} if with_sessions else set()
    agents = agents_in_use(subject.memory, seen)
    stale = list(find_stale(subject))
    yield from stale
    for finding in find_dead_imports(subject):
        if not any(overlap(finding.rule, known.rule) for known in stale):
            yield finding
    yield from find_duplicates(subject)
    yield from find_unloaded(subject, agents)
    yield from find_over_budget(subject, agents)
    yield from find_ignored(subject, all_traces(ws) if with_sessions else ())


def _merge(own: list[Finding], by_model: list[Finding]) -> list[Finding]:
    """Where both found a fault, retro's account stands. The model's fix replaces a mere deletion."""
    merged = list(own)
    for finding in by_model:
        index = next((index for index, known in enumerate(own) if finding.repeats(known)), None)
        if index is None:
            merged.append(finding)
        elif finding.fix and not _keeps_the_rule(merged[index].fix):
            merged[index] = merged[index]._replace(fix=finding.fix)
    return merged


def _keeps_the_rule(fix: Fix | None) -> bool:
    return fix is not None and all(edit.action != "remove" for edit in fix.edits)


def find_unsure(subject: Subject) -> list[Finding]:
    """The local model's conflicts and reworded repeats. Many are false, so none has a fix."""
    from retro.confront.verdicts import confront_memory
    from retro.confront.words import contrast

    unsure = []
    for rule, verdict in confront_memory(subject.ws, subject.rules):
        # The model takes two orders that differ only in their tool for one order.
        if verdict.tag == "CONFLICTS" or (verdict.target and contrast(rule.text, verdict.target.text).rivals):
            unsure.append(Finding("conflict", rule, "The two rules may conflict.", verdict.target))
        elif verdict.target and verdict.target.text != rule.text:
            unsure.append(Finding("duplicate", rule, "The other rule may say it already.", verdict.target))
    return unsure
