"""Scores and effects in words, for the terminal and the page alike."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal

from retro.effect.cost import counted
from retro.effect.scores.accepted import FEWEST_CHANCES, FEWEST_SESSIONS, Effect
from retro.effect.scores.rates import Change
from retro.effect.scores.run import Scores
from retro.effect.scores.score import Score
from retro.sessions.times import utc

LONGEST_LEAD_IN = 60  # characters
NO_CHECK = "broken; no check fits"

Shade = Literal["broken", "followed", "idle", "unknown"]
SHADES: dict[Shade, str] = {
    "broken": "broken",
    "followed": "followed, or used if it is a fact",
    "idle": "never came up",
    "unknown": "not counted",
}

NEXT_STEPS = {
    "keep": "Keep the rule.",
    "check": "It is still being broken, so turn it into a check.",
    "retire": "Its subject no longer comes up, so retire it.",
    "undo": "If it is gone for good, `retro undo` takes its record out too.",
}


def shade_of(score: Score) -> Shade:
    if score.mattered:
        return "broken" if score.broken else "followed"
    return "idle" if score.counted else "unknown"


def by_file(scores: Sequence[Score]) -> Iterator[tuple[str, list[Score]]]:
    for path, group in groupby(scores, key=lambda score: score.rule.path):
        yield path, list(group)


def by_section(scores: Sequence[Score]) -> Iterator[tuple[str, list[Score]]]:
    for headings, group in groupby(scores, key=lambda score: score.rule.section):
        yield headings[-1] if headings else "", list(group)


def summary(scores: Scores) -> list[str]:
    """The totals, and then what the evidence is too thin for."""
    rules = scores.rules
    if not rules:
        return ["The base branch has no rule in memory yet."]
    advice = Counter(score.advice for score in rules)
    fitting = sum(bool(score.check_to_propose) for score in rules)
    tokens = sum(score.tokens for score in rules if score.always_loaded)
    lines = [
        f"{counted(len(rules), 'rule')}, {counted(scores.sessions, 'session')}. "
        f"The rules in always-loaded files cost about {tokens:,} tokens.",
        f"Enforce {fitting}, move {advice['move']}, leave {advice['leave']}; "
        f"too little evidence for {advice['too little evidence']}.",
    ]
    unfitted = sum(advice_of(score) == NO_CHECK for score in rules)
    if unfitted:
        lines.append(
            f"No check fits {counted(unfitted, 'rule')} that agents keep breaking. Rewording may help."
        )
    if not scores.sessions:
        lines.append("No session of this repository was found, so only commits could be counted.")
    elif scores.unread:
        unread = counted(scores.unread, "session")
        lines.append(f"Rules that no check fits need a model, which has {unread} still to mark.")
    if not scores.marks_enough:
        lines.append("The model marked next to nothing, so a rule may have mattered more often than shown.")
    return lines


def about_file(scores: Sequence[Score]) -> str:
    if scores[0].rule.origin == "check":
        return "a check, which costs no tokens"
    tokens, loaded = sum(score.tokens for score in scores), max(score.loaded for score in scores)
    when = "always loaded" if scores[0].always_loaded else "loaded on demand"
    if scores[0].rule.origin == "personal":
        when += ", yours alone"
    seen = f"seen by {counted(loaded, 'session')}" if loaded else "no session has seen it in this wording"
    return f"{counted(len(scores), 'rule')}, {tokens:,} tokens, {when}; {seen}"


def text_of(score: Score) -> str:
    """With its lead-in, since "Skip the tests" means another thing under "Never:"."""
    rule = score.rule
    lead_in = rule.lead_in.replace("**", "")
    text = (
        f"{lead_in} {rule.text}" if lead_in.endswith(":") and len(lead_in) <= LONGEST_LEAD_IN else rule.text
    )
    pieces = text.split("`")
    pieces[::2] = [piece.replace("**", "") for piece in pieces[::2]]
    return rule.text if rule.kind == "command" else "`".join(pieces)


def advice_of(score: Score) -> str:
    if score.enforced:
        return "enforced"
    if score.advice == "enforce" and score.check is None:
        return "broken; has a check" if score.named_by_check else NO_CHECK
    return score.advice


def counted_by(score: Score) -> str:
    if not score.source:
        return ""
    return f"{score.source}, {counted(score.counted, score.unit.removesuffix('s'))}"


def since_day(score: Score) -> str:
    return utc(score.since)[:10] if score.since else ""


def finding(effect: Effect) -> str:
    """What lies behind the result."""
    if effect.result == "removed":
        return "Memory no longer holds its text: it was deleted or reworded by hand."
    if effect.result == "not measurable":
        return "No check fits its wording." if effect.merged else "Its merge is not on the base."
    if effect.change:
        parts = [_moved(effect.change)]
    else:
        parts = [f"Each side needs {FEWEST_CHANCES} chances, in {FEWEST_SESSIONS} sessions or days."]
    if effect.seconds_saved and effect.seconds_saved >= 1:
        parts.append(f"About {_duration(effect.seconds_saved)} saved.")
    return " ".join([*parts, f"A chance is {effect.chance}."])


def _moved(change: Change) -> str:
    low, middle, high = (f"{round(100 * share):+}" for share in (change.low, change.difference, change.high))
    return f"The rate moved by {middle} points (95% interval {low} to {high})."


def _duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 90 else f"{seconds / 60:.0f} min"
