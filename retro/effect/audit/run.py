"""Run the checks of a scope, and propose their fixes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from retro.core.lessons import new_id, one_line
from retro.core.records.lesson import Lesson
from retro.core.records.rule import Verdict
from retro.core.workspace import Workspace
from retro.effect.audit import skills
from retro.effect.audit.clashes import clashes
from retro.effect.audit.drift import drift
from retro.effect.audit.finding import Finding, Fix, Scope, Subject
from retro.effect.audit.ignored import ignored
from retro.effect.audit.reach import over_budget, unloaded
from retro.effect.audit.recent import Recent
from retro.effect.audit.stale import stale
from retro.extract.traces.store import all_traces
from retro.memory.load import load_memory
from retro.memory.loading import agents_in_use
from retro.memory.skills import skills_in
from retro.proposals.homes.enforce import enforce
from retro.proposals.pipeline.process import Processed, submit
from retro.sessions.select import Selection, select

SKIPPING = {
    "conflict": "The agent follows one of the two rules, by chance.",
    "duplicate": "Tokens in every session, and copies that grow apart.",
    "stale": "The agent looks for something that is gone.",
    "unloaded": "An agent works without these rules.",
    "over-budget": "An agent works without the rules past the limit.",
    "invalid": "Agents may refuse to load the skill.",
}


def audit(ws: Workspace, scope: Scope) -> tuple[Subject, list[Finding]]:
    subject = Subject(ws, load_memory(ws, personal=scope != "repo"), scope)
    found = list(_of_skills(subject))
    if scope != "skill":
        found += _of_rules(subject)
    return subject, sorted(found, key=lambda finding: (finding.at.path, finding.at.line))


def _of_skills(subject: Subject) -> Iterator[Finding]:
    chosen = [x for x in skills_in(subject.memory) if subject.scope == "skill" or not x.file.outside]
    yield from skills.invalid(subject, chosen)
    yield from skills.overlap(chosen)
    if subject.scope != "repo":
        yield from skills.unused(subject, chosen)


def _of_rules(subject: Subject) -> Iterator[Finding]:
    ws, recent, with_sessions = subject.ws, Recent(subject.ws.repo), subject.scope == "project"
    seen = {ref.agent for ref in select(ws, Selection(since="30d")).refs} if with_sessions else set()
    agents = agents_in_use(subject.memory, seen)
    yield from clashes(subject)
    yield from stale(subject)
    yield from unloaded(subject, agents)
    yield from over_budget(subject, agents)
    yield from ignored(subject, recent, all_traces(ws) if with_sessions else ())
    yield from drift(subject, recent)


def propose_fixes(subject: Subject, findings: Sequence[Finding]) -> Processed:
    """One fix a rule: a second one would edit what the first has taken away."""
    ws = subject.ws
    ws.repo.require_ready()
    ws.require_base()
    lessons = []
    edited: set[tuple[str, tuple[str, ...], str]] = set()
    for finding in findings:
        lesson = _as_lesson(subject, finding, finding.fix) if finding.fix else None
        if lesson is None:
            continue
        rules = {(edit.path, edit.section, edit.old) for edit in lesson.edits if edit.old}
        if edited.isdisjoint(rules):
            lessons.append(lesson)
            edited |= rules
    return submit(ws, lessons)


def _as_lesson(subject: Subject, finding: Finding, fix: Fix) -> Lesson | None:
    at, sentence = finding.at, one_line(fix.sentence)[:400]
    lesson = Lesson(
        id=new_id(f"{sentence} ({finding.kind} in {at.path})"),
        lesson=sentence,
        what_happened=f"An audit of {at.path} found this: {finding.kind}.",
        why=finding.reason,
        how_to_apply=f"Merge the change to {fix.edits[0].path}." if fix.edits else "Let the check stop it.",
        cost_of_skipping=SKIPPING.get(finding.kind, "The rule goes on being broken."),
        category="mistake-correction",
        confidence="solid",
        severity="low" if finding.kind == "duplicate" else "medium",
        area="agent instructions",
        source="audit",
        verdict=_verdict(finding, fix),
        cause="not-loaded" if finding.kind in ("unloaded", "over-budget") else "contradicted",
        repo=str(subject.ws.repo.root),
        edits=fix.edits,
    )
    if fix.edits:
        return lesson
    folder = at.scope[0] if len(at.scope) == 1 and "*" not in at.scope[0] else ""
    return enforce(subject.ws, subject.memory, replace(lesson, cause="ignored", folder=folder))


def _verdict(finding: Finding, fix: Fix) -> Verdict:
    """Never NEW or EXTENDS: `--apply` must not take a team's rules away unasked."""
    sides = [rule for rule in (finding.at, finding.other) if rule]
    target = next((rule for rule in sides if any(edit.old == rule.text for edit in fix.edits)), finding.at)
    if finding.kind not in ("conflict", "stale"):
        return Verdict("REDUNDANT", True, 1.0, target, reason=finding.reason)
    why = "The later of the two is likelier to be meant." if finding.kind == "conflict" else finding.reason
    verdict = Verdict("CONFLICTS", True, 1.0, target, reason=finding.reason, gates=("conflict",))
    return replace(verdict, winner="lesson", winner_reason=why)
