"""A measured effect in words, for the terminal and the page alike."""

from retro.effect.accepted.measure import FEWEST_CHANCES, FEWEST_SESSIONS, Effect
from retro.effect.accepted.rates import Change

NEXT_STEPS = {
    "keep": "Keep the rule.",
    "check": "It is still being broken, so turn it into a check.",
    "retire": "Its subject no longer comes up, so retire it.",
    "undo": "If it is gone for good, `retro undo` takes its record out too.",
}


def finding(effect: Effect) -> str:
    """What lies behind the result."""
    if effect.result == "removed":
        return "Memory no longer holds its text: it was deleted or reworded by hand."
    if effect.result == "not measurable":
        return (
            "It names no command or pattern to count." if effect.merged else "Its merge is not on the base."
        )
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
