"""Propose the fixes of an audit's findings, each as a branch."""

from collections.abc import Sequence
from dataclasses import replace

from retro.core.errors import RetroError
from retro.core.lessons import new_id, one_line
from retro.core.records.lesson import Destination
from retro.core.records.proposal import JudgedLesson
from retro.core.records.rule import Rule, Verdict
from retro.effect.audit.finding import Finding, Fix, Subject, overlap
from retro.effect.cost import counted
from retro.memory.ownership import Ownership
from retro.proposals.enforcing.enforce import enforce
from retro.proposals.process import Processed, submit
from retro.proposals.writing.write import write_edits


def propose_fixes(subject: Subject, findings: Sequence[Finding], client: str | None) -> Processed:
    ws = subject.ws
    ownership = Ownership(ws, subject.memory)
    ready: list[JudgedLesson] = []
    for_model: list[JudgedLesson] = []
    for finding, fix in _one_fix_a_place(findings):
        lesson = _as_lesson(subject, finding, fix)
        if fix.by_model:
            for_model.append(replace(lesson, destination=_destination(subject, finding)))
        elif fix.edits:
            ready.append(_with_edits(ownership, lesson, finding, fix))
        elif check := enforce(ws, subject.memory, replace(lesson, cause="ignored")):
            ready.append(check)
    if client and for_model:
        try:
            ready += write_edits(ws, client, for_model)
        except RetroError as error:
            ws.notify(f"{client} wrote no fixes. {error.message}. {error.hint}")
    needed = [lesson for lesson in ready if lesson.edits or not _is_fixed_by(lesson, ready)]
    if len(needed) < len(ready):
        ws.notify(f"The fix of {counted(len(ready) - len(needed), 'finding')} is part of another's.")
    return submit(ws, needed)


def _is_fixed_by(lesson: JudgedLesson, others: Sequence[JudgedLesson]) -> bool:
    """A model may mend several findings in the edit of one."""
    rule = lesson.verdict.target
    if rule is None or not rule.text:
        return False
    wrong = " ".join(rule.text.split())
    for edit in (edit for other in others for edit in other.edits if edit.path == rule.path):
        if wrong in " ".join(edit.old.split()) and wrong not in " ".join(edit.text.split()):
            return True
    return False


def _one_fix_a_place(findings: Sequence[Finding]) -> list[tuple[Finding, Fix]]:
    """A second fix of a rule would edit what the first has taken away."""
    chosen = []
    edited: list[Rule] = []
    for finding in findings:
        if finding.fix is None:
            continue
        if finding.kind in ("conflict", "stale", "duplicate"):
            if any(overlap(finding.rule, rule) for rule in edited):
                continue
            edited.append(finding.rule)
        chosen.append((finding, finding.fix))
    return chosen


def _destination(subject: Subject, finding: Finding) -> Destination:
    file = subject.memory.file(finding.rule.path)
    if file and file.kind == "skill":
        return "skill-update"
    return "personal-rule" if file and file.origin == "personal" else "project-rule"


def _with_edits(ownership: Ownership, lesson: JudgedLesson, finding: Finding, fix: Fix) -> JudgedLesson:
    """A fix of generated or managed text is only reported, with where to make it."""
    rule = finding.rule
    for edit in fix.edits:
        lines = (rule.line, rule.end_line) if edit.path == rule.path and edit.old else (0, 0)
        refusal = (
            ownership.refusal(edit.path, *lines) if edit.old and not _is_pointer(ownership, edit.path) else ""
        )
        if refusal:
            return replace(lesson, notes=(refusal,))
    edits = ownership.with_copies(fix.edits)
    return replace(lesson, edits=tuple(edits), notes=tuple(ownership.notes(edits)))


def _is_pointer(ownership: Ownership, path: str) -> bool:
    """Such a file takes no rule, but its own imports are mended there."""
    file, instead = ownership.file(path), ownership.of(path).edit_instead
    return bool(file and instead and set(instead) <= {*file.imports, *file.pointers})


def _as_lesson(subject: Subject, finding: Finding, fix: Fix) -> JudgedLesson:
    sentence = one_line(fix.sentence)[:400]
    return JudgedLesson(
        id=new_id(f"{sentence} ({finding.kind} in {finding.rule.path})"),
        lesson=sentence,
        why=f"{finding.reason} {finding.proof}".strip(),
        category="mistake-correction",
        severity="low" if finding.kind == "duplicate" else "medium",
        source="audit",
        verdict=_verdict(finding),
        cause="not-loaded" if finding.kind in ("unloaded", "over-budget") else "contradicted",
        repo=str(subject.ws.repo.root),
    )


def _verdict(finding: Finding) -> Verdict:
    """Each has a tag or a gate that keeps `--apply` from changing a team's rules unasked."""
    if finding.kind in ("duplicate", "ignored"):
        return Verdict("REDUNDANT", True, 1.0, finding.rule, reason=finding.reason)
    if finding.kind not in ("conflict", "stale"):
        return Verdict("EXTENDS", True, 1.0, finding.rule, reason=finding.reason, gates=("policy",))
    verdict = Verdict("CONFLICTS", True, 1.0, finding.rule, reason=finding.reason, gates=("conflict",))
    return replace(verdict, winner="lesson", winner_reason=finding.proof or finding.reason)
