"""Rules that keep being broken, in commits or in sessions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from retro.audit.finding import Finding, Fix, Subject
from retro.audit.recent import Recent
from retro.checks.check import Check, covers
from retro.checks.commits import in_lines, in_message
from retro.checks.derive import derive
from retro.checks.enforcement import exempt_paths
from retro.extract.typed import typed_lesson
from retro.model.rule import Rule
from retro.shell import commands
from retro.traces import Trace, disguised

KEEPS_BEING_BROKEN = 3


def checks_for(rules: Sequence[Rule]) -> Iterator[tuple[Rule, Check]]:
    """Each rule that forbids one definite thing, with the check that would enforce it."""
    blank = typed_lesson("Audit.")
    for rule in rules:
        check = derive(replace(blank, lesson=plain(rule)), lambda command: False)
        # Nothing says in which folder a command ran.
        if check and rule.kind != "command" and not (rule.scope and check.kind == "command"):
            yield rule, check._replace(paths=rule.scope)


def plain(rule: Rule) -> str:
    return rule.text.replace("**", "")


def ignored(subject: Subject, recent: Recent, traces: Sequence[Trace]) -> Iterator[Finding]:
    for rule, check in checks_for(subject.rules):
        times = breaches(subject, recent, check) if check.kind != "command" else _commands_run(check, traces)
        since = subject.written(rule) if len(times) >= KEEPS_BEING_BROKEN else 0
        if (count := sum(time >= since for time in times)) >= KEEPS_BEING_BROKEN:
            where = "commands" if check.kind == "command" else "commits"
            fix = Fix(plain(rule)) if rule.origin != "personal" else None
            yield Finding(
                "ignored",
                rule,
                f"{count} {where} broke it since it was written; a check would stop that.",
                fix=fix,
            )


def breaches(subject: Subject, recent: Recent, check: Check) -> list[float]:
    """The times of the commits that the check would have stopped."""
    if check.kind == "commit-message":
        return [commit.time for commit in recent.commits if any(in_message([check], commit.message))]
    patches = recent.patches.items() if check.kind == "added-lines" else ()
    exempt = (*exempt_paths(subject.ws), "*.md")
    return [commit.time for commit, added in patches if any(in_lines([check], added, exempt))]


def _commands_run(check: Check, traces: Sequence[Trace]) -> list[float]:
    forbidden = disguised(commands(check.subject)[0])
    return [trace.started for trace in traces for step in trace.steps if covers(forbidden, step.shape)]
