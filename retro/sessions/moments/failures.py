"""Calls that failed, were refused or were tried again."""

import re
from collections.abc import Iterator

from retro.core.records.session import Event
from retro.sessions.moments.timeline import Found, Step, Timeline
from retro.sessions.recorder import HOOK_TOOL

REFUSALS = ("user-rejected", "rule", "automode-blocked", "automode-unavailable")
RETRY_WITHIN_STEPS = 5
BLIND_ATTEMPTS = 3  # where a log holds no results, this many of one call suggest that it failed
# These answer "no" by failing, and then print nothing.
QUESTIONS = frozenset({"grep", "egrep", "rg", "ag", "test", "[", "[[", "which", "pgrep", "command"})
COMPARISONS = frozenset({"diff", "cmp", "git diff"})  # these fail where there is a difference
TROUBLE = re.compile(r"^(?:fatal|error|diff|cmp|usage): ", re.MULTILINE)
NO_OUTPUT = re.compile(
    r"\s*(?:(?:Exit [Cc]ode:? 1|Command exited with code 1|(?:Output: )?\((?:no output|empty)\)"
    r"|Process Group PGID: \d+|<[^<>\n]*exit code 1>)\s*)*"
)
CAUSE = re.compile(
    r"error|fail|fatal|denied|not found|no such|cannot|can't|invalid|unknown|panic", re.IGNORECASE
)
CANCELLED = re.compile("Sibling tool call errored|Cancelled: parallel tool call")
WRAPPING = re.compile(r"^Exit code \d+\n|</?tool_use_error>")
ENTERING = re.compile(r"^cd \S+ && ")
SEARCHED_CHARS = 1500


def failures(timeline: Timeline) -> Iterator[Found]:
    for step in timeline.steps:
        outcome = step.event.outcome
        if outcome in REFUSALS:
            kind, how = "refusal", str(outcome)
        elif outcome == "hook":
            kind, how = "block", ""
        elif failed(step):
            kind, how = "error", ""
        else:
            continue
        cost, subject = timeline.cost(step.at, step.at), subject_of(timeline, step)
        cause = "" if outcome == "user-rejected" else _cause(step.event)
        yield Found(kind, step.at, shown(timeline, step), cost, subject, how, then=cause)
    for at, event in enumerate(timeline.events):
        if event.tool == HOOK_TOOL:
            yield Found("block", at, event.text, timeline.cost(at, at))


def retries(timeline: Timeline) -> Iterator[Found]:
    """One moment for all the attempts at one thing, at the second of them."""
    steps, taken = timeline.steps, set[int]()
    for first, step in enumerate(steps):
        if step.event.outcome == "ok" or first in taken or not _may_have_failed(step):
            continue
        attempts = _attempts(steps, first)
        taken.update(attempts)
        if _is_friction(steps, attempts):
            last = steps[attempts[-1]]
            same = last.target == step.target if step.commands else last.event.input == step.event.input
            how = "unchanged" if same else "changed"
            cost, subject = timeline.cost(step.at, last.at), subject_of(timeline, last)
            yield Found(
                "retry", steps[attempts[1]].at, shown(timeline, last), cost, subject, how, len(attempts)
            )


def failed(step: Step) -> bool:
    """Whether something went wrong. A search that finds nothing has not, nor a diff that finds something."""
    event = step.event
    if event.outcome != "error" or CANCELLED.search(event.text[:60]):
        return False
    if step.name in COMPARISONS and step.looks_up:
        return bool(TROUBLE.search(event.text[:SEARCHED_CHARS]))
    asked = any(command.program in QUESTIONS for command in step.commands)
    return not (asked and (step.looks_up or step.name in QUESTIONS) and NO_OUTPUT.fullmatch(event.text))


def subject_of(timeline: Timeline, step: Step) -> str:
    return timeline.short_path(step.event.path) if step.event.action in ("read", "edit") else step.name


def shown(timeline: Timeline, step: Step) -> str:
    """A call as an excerpt shows it."""
    event = step.event
    if event.action == "shell":
        return ENTERING.sub("", event.command)
    return f"{event.tool} {event.command or timeline.short_path(event.path)}".strip()


def _cause(event: Event) -> str:
    """The output from the first line that names a cause."""
    text = WRAPPING.sub("", event.text[:SEARCHED_CHARS])
    found = CAUSE.search(text)
    start = text.rfind("\n", 0, found.start()) + 1 if found else 0
    return text[start:].strip() or "failed"


def _may_have_failed(step: Step) -> bool:
    if step.event.outcome == "unknown":
        return step.event.action == "shell"
    return step.event.outcome in ("rule", "hook") or failed(step)


def _attempts(steps: list[Step], first: int) -> list[int]:
    """The indexes of a failed step and of those that took it up again, until one worked."""
    attempts, at = [first], first + 1
    while at < len(steps) and at - attempts[-1] <= RETRY_WITHIN_STEPS and steps[at].turn == steps[first].turn:
        if _same_target(steps[first], steps[at]):
            attempts.append(at)
            if not _may_have_failed(steps[at]):
                break
        at += 1
    return attempts


def _same_target(first: Step, later: Step) -> bool:
    if first.name != later.name:
        return False
    if first.event.outcome == "unknown":
        return first.target == later.target
    if first.event.action == "shell":
        return not first.looks_up or bool(_file_names(first) & _file_names(later))
    same_file = re.split(r"[/\\]", first.event.path)[-1] == re.split(r"[/\\]", later.event.path)[-1]
    return same_file if first.event.action != "search" else first.event.command == later.event.command


def _file_names(step: Step) -> set[str]:
    last_words = (command.words[-1] for command in step.commands if command.program != "cd")
    return {word.rpartition("/")[2] for word in last_words if not word.startswith("-")}


def _is_friction(steps: list[Step], attempts: list[int]) -> bool:
    """False for a command that failed once and passed after an edit, which is ordinary work."""
    first, last = steps[attempts[0]].event, steps[attempts[-1]].event
    if first.outcome == "unknown":
        return len(attempts) >= BLIND_ATTEMPTS
    if len(attempts) != 2:
        return len(attempts) > 2
    edited = any(step.event.action == "edit" for step in steps[attempts[0] + 1 : attempts[1]])
    return not (edited and first.action == "shell" and last.outcome == "ok" and first.command == last.command)
