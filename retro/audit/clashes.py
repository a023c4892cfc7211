"""Rules that contradict or repeat each other."""

from collections.abc import Iterator

from retro.audit.finding import Finding, Fix, Subject, removal
from retro.confront.pairs import within
from retro.model.rule import Rule


def clashes(subject: Subject) -> Iterator[Finding]:
    for rule, verdict in within(subject.ws, subject.rules):
        if verdict.target and verdict.tag == "CONFLICTS":
            fix = _keep_newer(subject, rule, verdict.target)
            yield Finding("conflict", rule, "Nobody can follow both rules.", verdict.target, fix)
        elif verdict.target:
            fix = _keep_wider(subject, rule, verdict.target)
            yield Finding("duplicate", rule, "The other rule says it already.", verdict.target, fix)


def _keep_newer(subject: Subject, one: Rule, other: Rule) -> Fix | None:
    # A team's rule is not overturned by one person's.
    if "personal" in (one.origin, other.origin):
        return None
    older, newer = sorted((other, one), key=subject.written)
    return _dropping(older, f"Drop the older of two conflicting rules, and keep: {newer.text}")


def _keep_wider(subject: Subject, copy: Rule, original: Rule) -> Fix | None:
    """Only where every agent that read the copy reads the original."""
    files = [subject.memory.file(rule.path) for rule in (copy, original)]
    readers = [
        {load.agent for load in file.loads if load.when == "start"} if file else set() for file in files
    ]
    covered = copy.path == original.path or (readers[1] and readers[0] <= readers[1])
    shared = original.origin != "personal"
    return _dropping(copy, f"Drop a repeat of: {original.text}") if covered and shared else None


def _dropping(rule: Rule, sentence: str) -> Fix | None:
    return Fix(sentence, edits) if (edits := removal(rule)) else None
