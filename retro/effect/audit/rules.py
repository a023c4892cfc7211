"""Rules that repeat another word for word, and bans that keep being broken."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from retro.core.git.history import list_commits
from retro.core.records.lesson import Lesson
from retro.core.records.rule import Rule
from retro.core.text import split_words
from retro.effect.audit.finding import Finding, Fix, Subject, removal
from retro.effect.step_index import StepIndex
from retro.extract.traces.trace import Trace, runs_of
from retro.memory.checks.check import Check
from retro.memory.checks.commits import checks_folder, in_message
from retro.memory.checks.derive import derive, stands_alone
from retro.memory.checks.files import read_checks

# Shorter text is often repeated on purpose.
FEWEST_WORDS = 3
# Below the title and its sections, a heading usually says which of several things a rule is about.
GENERAL_HEADINGS = 2

KEEPS_BEING_BROKEN = 3
MOST_COMMITS = 200


def find_duplicates(subject: Subject) -> Iterator[Finding]:
    copies: dict[tuple[object, ...], list[Rule]] = defaultdict(list)
    topic = Rule("", "", 0, 0)  # the paragraph above a list says what its items are about
    for rule in subject.rules:
        is_under_topic = rule.kind == "item" and (topic.path, topic.section) == (rule.path, rule.section)
        context = rule.lead_in or (topic.text if is_under_topic and len(rule.section) != 1 else "")
        if rule.kind == "sentence":
            topic = rule
        is_whole = rule.kind in ("item", "sentence") and rule.block in ("", rule.text)
        if is_whole and len(split_words(rule.text)) >= FEWEST_WORDS and not rule.step and removal(rule):
            text = " ".join(rule.text.casefold().replace("**", "").split()).rstrip(".")
            copies[text, context, rule.section[GENERAL_HEADINGS:]].append(rule)
    for rules in copies.values():
        kept: list[Rule] = []
        for rule in sorted(rules, key=lambda rule: -len(_readers(subject, rule))):
            original = next((each for each in kept if _covers(subject, each, rule)), None)
            if original is None:
                kept.append(rule)
            else:
                fix = Fix(f"Drop a repeat of: {original.text}", removal(rule))
                yield Finding("duplicate", rule, "The other rule says it already.", original, fix)


def _covers(subject: Subject, original: Rule, copy: Rule) -> bool:
    if original.path == copy.path:
        return True
    readers = _readers(subject, original)
    file = subject.memory.file(copy.path)
    needed_by = {load.agent for load in file.loads} if file else set()
    return original.origin != "personal" and bool(needed_by) and needed_by <= readers


def _readers(subject: Subject, rule: Rule) -> set[str]:
    """The agents that load its file at the start."""
    file = subject.memory.file(rule.path)
    return {load.agent for load in file.loads if load.when == "start"} if file else set()


def find_ignored(subject: Subject, traces: Sequence[Trace]) -> Iterator[Finding]:
    repo = subject.ws.repo
    commits = list_commits(repo, ["HEAD"], most=MOST_COMMITS, merges=False) if repo.commit_of("HEAD") else []
    enforced = {(check.kind, check.subject) for check in read_checks(checks_folder(subject.ws)).checks}
    index = StepIndex(traces)
    proposed = set()  # two wordings of a ban need one check
    for rule, check in _bans(subject.rules):
        ban = (check.kind, check.subject)
        if ban in enforced:
            continue
        since = subject.written(rule)
        if check.kind == "command":
            count = sum(trace.started >= since for trace in runs_of(check.subject, index.traces_for(check)))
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
    for rule in filter(stands_alone, rules):
        check = derive(Lesson("audit", rule.text), lambda command: False)
        if check and check.kind in ("command", "commit-message"):
            yield rule, check
