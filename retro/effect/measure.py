"""The effect of each accepted lesson, and what to do next."""

import time
from collections.abc import Sequence
from typing import Literal, NamedTuple

from retro.checks.check import Check
from retro.effect.chances import DAY, Chances, chances_of
from retro.effect.rates import Change, Rate, compare
from retro.model.lesson import Lesson
from retro.pipeline.recurrence import accepted_at
from retro.proposals import ledger
from retro.traces import Trace
from retro.workspace import Workspace

FEWEST_CHANCES = 5  # on each side
FEWEST_SESSIONS = 3
STILL_BROKEN = 3  # mistakes since the merge
TOLERATED_RATE = 0.1
IDLE_SESSIONS = 30  # without one chance, over IDLE_DAYS
IDLE_DAYS = 30

Result = Literal["improved", "no improvement shown", "too little data", "not measurable"]


class Effect(NamedTuple):
    lesson: Lesson
    result: Result
    merged: int | None = None
    chance: str = ""
    before: Rate | None = None
    after: Rate | None = None
    change: Change | None = None
    seconds_saved: float | None = None
    next_step: Literal["keep", "check", "retire"] = "keep"
    check: Check | None = None
    idle_sessions: int = 0


def measure(ws: Workspace, traces: Sequence[Trace]) -> list[Effect]:
    accepted = [lesson for lesson in ledger.load(ws) if lesson.status == "accepted"]
    # A lesson that retires or tidies a rule has no mistake of its own.
    accepted = [x for x in accepted if x.source not in ("audit", "effect") or x.destination == "checkpoint"]
    effects = []
    for done, lesson in enumerate(accepted, 1):
        merged = accepted_at(ws, lesson)
        chances = chances_of(ws, lesson, traces) if merged else None
        effects.append(
            _effect(lesson, merged, chances)
            if merged and chances
            else Effect(lesson, "not measurable", merged)
        )
        ws.progress("Measuring lessons", done, len(accepted))
    return effects


def _effect(lesson: Lesson, merged: int, chances: Chances) -> Effect:
    later = [tally for tally in chances.tallies if tally.time >= merged]
    before, after, change = compare([tally for tally in chances.tallies if tally.time < merged], later)
    enough = all(
        side.chances >= FEWEST_CHANCES and side.sessions >= FEWEST_SESSIONS for side in (before, after)
    )
    result: Result = (
        "too little data" if not enough else "improved" if change.high < 0 else "no improvement shown"
    )
    saved = (
        -change.difference * after.chances * _seconds_each(lesson, chances) if result == "improved" else None
    )
    effect = Effect(lesson, result, merged, chances.meaning, before, after, change if enough else None, saved)
    # A rule that is ignored is not thereby a harmful one: it gets a check, and is never retired for it.
    if after.mistakes >= STILL_BROKEN and (result != "improved" or after.low > TOLERATED_RATE):
        enforceable = chances.check and lesson.destination not in ("checkpoint", "harness-artefact")
        return effect._replace(next_step="check", check=chances.check) if enforceable else effect
    if not after.chances and len(later) >= IDLE_SESSIONS and time.time() - merged >= IDLE_DAYS * DAY:
        # A ban that never comes up may be the reason why it does not.
        return effect._replace(next_step="retire", idle_sessions=len(later)) if lesson.prefer else effect
    return effect


def _seconds_each(lesson: Lesson, chances: Chances) -> float:
    """What one mistake cost where the lesson was learned; else, what the mistaken commands took."""
    if lesson.cost.seconds and lesson.evidence:
        return lesson.cost.seconds / len(lesson.evidence)
    return sum(x.seconds for x in chances.tallies) / max(1, sum(x.mistakes for x in chances.tallies))
