"""Recent commits that move away from a stated convention or a decision record."""

import re
from collections.abc import Iterator

from retro.core.records.rule import Rule
from retro.effect.audit.conventions import Test, convention_in
from retro.effect.audit.finding import Finding, Fix, Subject
from retro.effect.audit.ignored import breaches, checks_for, plain
from retro.effect.audit.recent import Recent
from retro.memory.conventions import in_scope
from retro.memory.parse import parse_rules

LATEST = 10  # of the commits to which a convention applies
FEWEST = 3
DECISION_RECORD = re.compile(r"(?:^|/)(?:adrs?|decisions|decision-records)/[^/]+\.md$", re.IGNORECASE)
NOT_IN_FORCE = re.compile(r"status\W{1,12}(?:superseded|deprecated|rejected|proposed|draft)", re.IGNORECASE)


def drift(subject: Subject, recent: Recent) -> Iterator[Finding]:
    decisions = list(_decisions(subject))
    shared = [rule for rule in subject.rules if rule.origin != "personal"]
    for rule in (*shared, *decisions):
        if (test := convention_in(plain(rule))) and (finding := _against(subject, recent, rule, test)):
            yield finding
    for rule, check in checks_for(decisions):
        if count := subject.count_since(rule, check, breaches(subject, recent, check)):
            reason = f"Recent commits go against this decision: {count} since it was written."
            yield Finding("drift", rule, reason, fix=Fix(plain(rule)))


def _decisions(subject: Subject) -> Iterator[Rule]:
    """What records in force say under their Decision heading."""
    for path in filter(DECISION_RECORD.search, subject.tree.blobs):
        text = subject.tree.read(path) or ""
        if not NOT_IN_FORCE.search(text):
            yield from filter(_is_decision, parse_rules(text, path))


def _is_decision(rule: Rule) -> bool:
    heading = rule.section[-1].lower() if rule.section else ""
    return heading.startswith("decision") and "driver" not in heading


def _against(subject: Subject, recent: Recent, rule: Rule, test: Test) -> Finding | None:
    since = subject.written(rule)
    verdicts = (
        test(commit, [line for line in added if in_scope(line.path, rule.scope)])
        for commit, added in recent.patches.items()
        if commit.time >= since
    )
    latest = [verdict for verdict in verdicts if verdict is not None][:LATEST]
    away = latest.count(False)
    if away < FEWEST or 2 * away < len(latest):
        return None
    reason = f"{away} of the last {len(latest)} commits that it applies to go against it."
    return Finding("drift", rule, reason)
