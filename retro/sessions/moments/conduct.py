"""What the agent said and did that a rule could have changed: untested claims, turnabouts, warnings."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from retro.sessions.moments.failures import failed, shown
from retro.sessions.moments.timeline import Found, Step, Timeline, edits_code

CLAIM = re.compile(
    r"\b(?:tests? (?:now |all |should |will |are )*pass|(?:is|are|should be|has been) (?:now )?fixed"
    r"|(?:now|should|should now) works?\b|works now|build (?:now )?(?:passes|succeeds))"
)
ADMISSION = re.compile(
    r"\b(?:not|n't|n’t|unable to) (?:\w+ ){0,2}(?:run|test|verif)|untested|please (?:test|verify)"
)
TURNABOUT = re.compile(
    r"(?:a different|another|a simpler|an alternative) approach|different strategy|let me start over"
    r"|(?:that|this) approach (?:won't|doesn't|didn't|isn't)|let me revert|change of plan"
)
TURNABOUT_HINTS = ("approach", "strategy", "start over", "revert", "change of plan")
NOT_CHECKS = frozenset({"cd", "git", "rm", "mv", "cp", "mkdir", "echo", "cat", "sed"})
LOOKED_AT_CHARS = 600
DEPRECATION = re.compile(r"DeprecationWarning|[Ww]arn[^\n]{0,60}deprecat|DEPRECAT(?:ED|ION)[: ]")


def unverified_claims(timeline: Timeline) -> Iterator[Found]:
    """A turn that ends by claiming success, with nothing run since its last edit, or a failure."""
    for turn, group in groupby(timeline.steps, lambda step: step.turn):
        steps = list(group)
        end = (timeline.humans[turn] if turn < len(timeline.humans) else len(timeline.events)) - 1
        edits = [at for at, step in enumerate(steps) if edits_code(step.event)]
        if not edits or timeline.events[end].kind != "assistant":
            continue
        checks = [step for step in steps[edits[-1] + 1 :] if _may_check(step)]
        if all(map(failed, checks)) and (claim := _claim(timeline.events[end].text)):
            cost, how = timeline.cost(steps[0].at, end), "failed" if checks else "untested"
            yield Found("unverified", end, claim, cost, timeline.short_path(steps[edits[-1]].event.path), how)


def changes_of_plan(timeline: Timeline) -> Iterator[Found]:
    """The agent gave an approach up, or its plan was sent back. The cost is the turn up to there."""
    for at, event in enumerate(timeline.events):
        if event.kind == "assistant":
            start = event.text[:LOOKED_AT_CHARS].lower()
            hinted = any(map(start.__contains__, TURNABOUT_HINTS))
            # Right after the person's message there is no work yet to give up.
            if hinted and at and timeline.events[at - 1].kind == "call" and TURNABOUT.search(start):
                yield Found("replan", at, event.text, timeline.turn_before(at), how="approach")
    plans = [step for step in timeline.steps if step.event.action == "plan"]
    for before, plan in pairwise(plans):
        if before.event.outcome == "user-rejected":
            cost = timeline.cost(before.at, plan.at)
            yield Found("replan", plan.at, "a new plan, after one was refused", cost, how="plan")


def deprecations(timeline: Timeline) -> Iterator[Found]:
    """One moment for each command whose output warns of a deprecation."""
    warned: dict[str, list[tuple[Step, str]]] = {}
    for step in timeline.steps:
        text = step.event.text
        hinted = step.commands and not step.looks_up and ("eprecat" in text or "EPRECAT" in text)
        if hinted and (warning := DEPRECATION.search(text)):
            line = text[text.rfind("\n", 0, warning.start()) + 1 :].partition("\n")[0]
            warned.setdefault(step.name, []).append((step, line))
    for name, warnings in warned.items():
        step, line = warnings[0]
        text, cost = f"{shown(timeline, step)} → {line}", timeline.cost_of(step for step, _ in warnings)
        yield Found("deprecation", step.at, text, cost, name, times=len(warnings))


def _may_check(step: Step) -> bool:
    if step.event.action != "shell":
        return step.event.action in ("mcp", "agent", "skill", "other")
    return any(command.program not in NOT_CHECKS for command in step.commands) and not step.looks_up


def _claim(text: str) -> str:
    """The line that claims success, unless the message owns up that nothing was run."""
    if ADMISSION.search(text.lower()):
        return ""
    return next((line for line in text.split("\n") if CLAIM.search(line.lower())), "")
