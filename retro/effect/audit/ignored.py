"""Rules that keep being broken, in commits or in sessions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from retro.core.records.lesson import Lesson
from retro.core.records.rule import Rule
from retro.effect.audit.finding import Finding, Fix, Subject
from retro.effect.audit.recent import Recent
from retro.extract.traces.trace import Trace, runs_of
from retro.memory.checks.bans import is_conditional
from retro.memory.checks.check import Check
from retro.memory.checks.commits import in_lines, in_message
from retro.memory.checks.derive import derive
from retro.memory.checks.enforcement import exempt_paths

KEEPS_BEING_BROKEN = 3
BLANK = Lesson("audit", "", "", "", "", "", "mistake-correction", "solid", "medium", "agent instructions")


def checks_for(rules: Sequence[Rule]) -> Iterator[tuple[Rule, Check]]:
    """Each rule that forbids one definite thing, with the check that would enforce it."""
    for rule in rules:
        check = derive(replace(BLANK, lesson=plain(rule)), lambda command: False)
        if check is None or rule.kind == "command" or is_conditional(rule.lead_in):
            continue
        if check.kind == "added-lines":
            yield rule, check._replace(paths=check.paths or rule.scope)
        elif not rule.scope:  # nothing says which folder a command or a message is about
            yield rule, check


def plain(rule: Rule) -> str:
    return rule.text.replace("**", "")


def ignored(subject: Subject, recent: Recent, traces: Sequence[Trace]) -> Iterator[Finding]:
    mended = set()  # two wordings of a ban need one check
    for rule, check in checks_for(subject.rules):
        if check.kind == "command":
            where, times = "commands", [trace.started for trace in runs_of(check.subject, traces)]
        else:
            where, times = "commits", breaches(subject, recent, check)
        if (count := subject.count_since(rule, check, times)) >= KEEPS_BEING_BROKEN:
            reason = f"{count} {where} broke it since it was written; a check would stop that."
            ban, fix = (check.kind, check.subject, check.paths), None
            if rule.origin != "personal" and ban not in mended:
                mended.add(ban)
                fix = Fix(plain(rule))
            yield Finding("ignored", rule, reason, fix=fix)


def breaches(subject: Subject, recent: Recent, check: Check) -> list[float]:
    """The times of the commits that the check would have stopped."""
    if check.kind == "commit-message":
        return [commit.time for commit in recent.commits if any(in_message([check], commit.message))]
    if check.kind != "added-lines":
        return []
    exempt = (*exempt_paths(subject.ws), "*.md")
    return [commit.time for commit, added in recent.patches.items() if any(in_lines([check], added, exempt))]
