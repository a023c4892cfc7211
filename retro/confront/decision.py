"""From the pair model's scores to a tag, and when that tag is sure."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from retro.confront.contrast import contrast
from retro.confront.features import TAGS
from retro.confront.nn.layers import softmax
from retro.confront.nn.weights import Array
from retro.confront.premise import Reading
from retro.model.rule import Tag

GAP = 2.5  # how far below the best rule's relevance another is still read
SETTLED = 0.9  # with a tag this likely from the best rule, the others are not read
SURE = 0.75
# A wrong REDUNDANT loses a lesson, so it has to be this many times as likely as the next tag.
REDUNDANT_MARGIN = 1.5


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


def chances(read: Sequence[Scored]) -> Array:
    """Of each of TAGS."""
    return softmax(np.array([0.0, *np.logaddexp.reduce([each.scores for each in read])]))


def is_settled(read: Sequence[Scored]) -> bool:
    """NEW never is: the next rule may be the one."""
    return bool(chances(read)[1:].max() >= SETTLED)


def decide(lesson: str, read: Sequence[Scored]) -> Decision:
    likely = chances(read)
    at = int((likely / [REDUNDANT_MARGIN if tag == "REDUNDANT" else 1 for tag in TAGS]).argmax())
    tag, chance = TAGS[at], float(likely[at])
    if tag == "NEW":
        return Decision(tag, chance, chance >= SURE, None)
    best = max(read, key=lambda each: each.scores[at - 1]).reading
    seen = contrast(lesson, best.text)
    doubtful = tag == "REDUNDANT" and bool(seen.rivals or seen.numbers)
    return Decision(tag, chance, chance >= SURE and not doubtful, best)
