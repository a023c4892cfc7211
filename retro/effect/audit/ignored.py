"""Bans on a command or on words in a commit message that keep being broken."""

import re
from collections.abc import Iterator, Sequence

from retro.core.git.history import list_commits
from retro.core.records.lesson import Lesson
from retro.core.records.rule import Rule
from retro.effect.audit.finding import Finding, Fix, Subject
from retro.extract.traces.trace import Trace, runs_of
from retro.memory.checks.bans import is_conditional
from retro.memory.checks.check import Check
from retro.memory.checks.commits import in_message
from retro.memory.checks.derive import derive
from retro.memory.checks.enforcement import checks_folder
from retro.memory.checks.files import read_checks

KEEPS_BEING_BROKEN = 3
MOST_COMMITS = 200
ASIDE = re.compile(r" \([^()]*\)")


def find_ignored(subject: Subject, traces: Sequence[Trace]) -> Iterator[Finding]:
    repo = subject.ws.repo
    commits = list_commits(repo, ["HEAD"], most=MOST_COMMITS, merges=False) if repo.commit_of("HEAD") else []
    enforced = {(check.kind, check.subject) for check in read_checks(checks_folder(subject.ws)).checks}
    proposed = set()  # two wordings of a ban need one check
    for rule, check in _bans(subject.rules):
        ban = (check.kind, check.subject)
        if ban in enforced:
            continue
        since = subject.written(rule)
        if check.kind == "command":
            count = sum(trace.started >= since for trace in runs_of(check.subject, traces))
            reason = f"`{check.subject}` was run {count} times since it was written."
        else:
            broken = [
                each for each in commits if each.time >= since and any(in_message([check], each.message))
            ]
            count, named = len(broken), ", ".join(each.sha[:7] for each in broken[:KEEPS_BEING_BROKEN])
            reason = f"{count} commits broke it since it was written, among them {named}."
        if count < KEEPS_BEING_BROKEN:
            continue
        fix = None
        if rule.origin != "personal" and ban not in proposed:
            proposed.add(ban)
            fix = Fix(rule.text.replace("**", ""))
        yield Finding("ignored", rule, reason, fix=fix)


def _bans(rules: Sequence[Rule]) -> Iterator[tuple[Rule, Check]]:
    """Not those of one folder: nothing says which folder a command or a message is about."""
    for rule in rules:
        if rule.scope or rule.kind == "command" or is_conditional(rule.lead_in):
            continue
        check = derive(Lesson("audit", ASIDE.sub("", rule.text)), lambda command: False)
        if check and check.kind in ("command", "commit-message"):
            yield rule, check
