"""Rules that contradict or repeat each other."""

from collections.abc import Iterator

from retro.confront.pairs import within
from retro.core.records.rule import Rule
from retro.effect.audit.finding import Finding, Fix, Subject, removal
from retro.memory.checks.bans import CODE_SPAN


def clashes(subject: Subject) -> Iterator[Finding]:
    for rule, verdict in within(subject.ws, subject.rules):
        if verdict.target and verdict.tag == "CONFLICTS":
            fix = _keep_newer(subject, rule, verdict.target)
            yield Finding("conflict", rule, "Nobody can follow both rules.", verdict.target, fix)
        elif verdict.target:
            fix = _keep_wider(subject, rule, verdict.target)
            yield Finding("duplicate", rule, "The other rule says it already.", verdict.target, fix)


def _keep_newer(subject: Subject, one: Rule, other: Rule) -> Fix | None:
    # A team's rule is not overturned by one person's, nor the whole repository's by one folder's.
    if "personal" in (one.origin, other.origin) or one.scope != other.scope:
        return None
    older, newer = sorted((other, one), key=subject.written)
    if subject.written(older) == subject.written(newer):
        return _dropping(older, f"Drop the first of two conflicting rules of one age, and keep: {newer.text}")
    return _dropping(older, f"Drop the older of two conflicting rules, and keep: {newer.text}")


def _keep_wider(subject: Subject, copy: Rule, original: Rule) -> Fix | None:
    """Only where nothing is lost: no name or context of the copy's, and no agent that read it."""
    names = {name for name in CODE_SPAN.findall(copy.text) if name not in original.text}
    # "Do not edit it" says something else under each lead-in.
    in_other_context = (copy.lead_in, copy.block) not in (("", ""), (original.lead_in, original.block))
    if names or in_other_context or original.origin == "personal":
        return None
    readers = _readers(subject, original)
    if copy.path != original.path and not (readers and _readers(subject, copy) <= readers):
        return None
    return _dropping(copy, f"Drop a repeat of: {original.text}")


def _readers(subject: Subject, rule: Rule) -> set[str]:
    """The agents that load its file at the start."""
    file = subject.memory.file(rule.path)
    return {load.agent for load in file.loads if load.when == "start"} if file else set()


def _dropping(rule: Rule, sentence: str) -> Fix | None:
    return Fix(sentence, edits) if (edits := removal(rule)) else None
