"""From the pair model's scores to a tag, and when that tag is sure."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from retro.confront.contrast import contrast
from retro.confront.features import TAGS, swaps_tool
from retro.confront.nn.layers import softmax
from retro.confront.nn.weights import Array
from retro.confront.premise import Reading
from retro.core.records.rule import Tag

GAP = 1.5  # how far below the best rule's relevance another is still read
SETTLED = 0.8  # with a tag this likely from the best rule, the others are not read
SURE = 0.75
# A wrong REDUNDANT loses a lesson, so it has to be this many times as likely as NEW, EXTENDS
# and CONFLICTS. Taking an extension for a repeat loses only a detail.
REDUNDANT_MARGINS = np.array([3, 2, 3])
CHANGED_NUMBER_MARGIN = 8


class Scored(NamedTuple):
    reading: Reading
    scores: Array

    def chance(self, tag: Tag) -> float:
        """Of this tag, were this rule the only one."""
        return float(chances([self])[TAGS.index(tag)])


class Decision(NamedTuple):
    tag: Tag
    chance: float
    sure: bool
    best: Reading | None  # None for NEW


def scored(lesson: str, reading: Reading, scores: Array) -> Scored:
    """To the model, rival tools look alike. What would be a repeat but for such a tool is a conflict."""
    if contrast(lesson, reading.text).rivals:
        extends, conflicts, repeats = scores
        scores = np.array([extends, np.logaddexp(conflicts, repeats), -np.inf])
    return Scored(reading, scores)


def chances(read: Sequence[Scored]) -> Array:
    """Of each of TAGS."""
    return softmax(np.array([0.0, *np.logaddexp.reduce([each.scores for each in read])]))


def is_settled(read: Sequence[Scored]) -> bool:
    """NEW never is: the next rule may be the one."""
    return bool(chances(read)[1:].max() >= SETTLED)


def decide(lesson: str, read: Sequence[Scored]) -> Decision:
    likely = chances(read)
    seen = contrast(lesson, _best(read, "REDUNDANT").text)
    # Another number may be the same rule, in another unit.
    margins = CHANGED_NUMBER_MARGIN if seen.numbers else REDUNDANT_MARGINS
    others, repeats = likely[:-1], likely[-1]
    at = TAGS.index("REDUNDANT") if (repeats > others * margins).all() else int(others.argmax())
    tag, chance = TAGS[at], float(likely[at])
    if tag == "NEW":
        return Decision(tag, chance, chance >= SURE, None)
    best = _best(read, tag)
    if tag == "CONFLICTS" and swaps_tool(lesson, best.text):
        return Decision(tag, chance, True, best)  # the words and the model agree
    return Decision(tag, chance, chance >= SURE and not (tag == "REDUNDANT" and seen.numbers), best)


def _best(read: Sequence[Scored], tag: Tag) -> Reading:
    return max(read, key=lambda each: each.scores[TAGS.index(tag) - 1]).reading
