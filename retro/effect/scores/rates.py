"""Rates of a mistake, with intervals that allow for chances coming in sessions."""

import math
from collections.abc import Sequence
from typing import NamedTuple

Z = 1.96  # 95%, two-sided


class Tally(NamedTuple):
    """Chances that came together, in one session or on one day, and so are not independent."""

    time: float
    chances: int
    mistakes: int
    seconds: float = 0.0  # spent in the mistaken commands


class Rate(NamedTuple):
    mistakes: int
    chances: int
    sessions: int
    rate: float
    low: float
    high: float


class Change(NamedTuple):
    """After minus before."""

    difference: float
    low: float
    high: float


def compare(before: Sequence[Tally], after: Sequence[Tally]) -> tuple[Rate, Rate, Change]:
    """Wilson intervals on the effective number of chances, joined by Newcombe's method.

    Each is half a mistake wider, since counts are whole: without that it is too narrow at small sizes.
    """
    sides = [[tally for tally in side if tally.chances] for side in (before, after)]
    alike = _likeness(sides)
    old, new = (_rate(side, alike) for side in sides)
    difference = new.rate - old.rate
    below = math.hypot(new.rate - new.low, old.high - old.rate)
    above = math.hypot(new.high - new.rate, old.rate - old.low)
    return old, new, Change(difference, difference - below, difference + above)


def _rate(tallies: Sequence[Tally], alike: float) -> Rate:
    mistakes, chances = sum(tally.mistakes for tally in tallies), sum(tally.chances for tally in tallies)
    if not chances:
        return Rate(0, 0, 0, 0.0, 0.0, 1.0)
    typical_size = sum(tally.chances**2 for tally in tallies) / chances
    worth = chances / (1 + (typical_size - 1) * alike)
    rate = mistakes / chances
    low = _wilson(max(rate - 0.5 / chances, 0.0), worth, -Z)
    high = _wilson(min(rate + 0.5 / chances, 1.0), worth, Z)
    return Rate(mistakes, chances, len(tallies), rate, max(low, 0.0), min(high, 1.0))


def _wilson(rate: float, chances: float, z: float) -> float:
    spread = z * math.sqrt(rate * (1 - rate) / chances + z**2 / (4 * chances**2))
    return (rate + z**2 / (2 * chances) + spread) / (1 + z**2 / chances)


def _likeness(sides: Sequence[Sequence[Tally]]) -> float:
    """The correlation of chances within a session, by analysis of variance around each side's own rate."""
    between = within = sizes = 0.0
    groups = members = 0
    for side in filter(None, sides):
        chances = sum(tally.chances for tally in side)
        rate = sum(tally.mistakes for tally in side) / chances
        between += sum(tally.chances * (tally.mistakes / tally.chances - rate) ** 2 for tally in side)
        within += sum(tally.mistakes * (1 - tally.mistakes / tally.chances) for tally in side)
        sizes += chances - sum(tally.chances**2 for tally in side) / chances
        groups, members = groups + len(side) - 1, members + chances - len(side)
    if not groups or not members or not within:
        return 1.0  # nothing shows that chances in one session differ, so a session counts once
    between, within = between / groups, within / members
    return max(0.0, (between - within) / (between + (sizes / groups - 1) * within))
