"""Which of the person's messages correct the agent or state a preference, by a small trained model."""

import math
import struct
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from retro.core.records.session import Event, Session
from retro.sessions.moments.features import Bag, Turn, features, turns

# For each feature a hash and three numbers. It holds no text.
WEIGHTS_FILE = Path(__file__).with_name("weights.bin")
ENTRY = struct.Struct("<I3e")

Weights = Mapping[int, tuple[float, ...]]

# About half the best F1, which is where a calibrated model's F1 peaks.
CORRECTION_THRESHOLD = 0.36
PREFERENCE_THRESHOLD = 0.3
EITHER_THRESHOLD = 0.45


class Chances(NamedTuple):
    correction: float
    preference: float
    lasting: float


@cache
def shipped() -> Weights:
    return {entry[0]: entry[1:] for entry in ENTRY.iter_unpack(WEIGHTS_FILE.read_bytes())}


def packed(weights: Weights) -> bytes:
    return b"".join(ENTRY.pack(key, *weights[key]) for key in sorted(weights))


def chances(bags: Iterable[Bag], weights: Weights) -> Chances:
    """Three logistic regressions over the same features."""
    totals = [0.0, 0.0, 0.0]
    for bag in bags:
        known = filter(None, map(weights.get, bag.hashes()))
        # Half-precision numbers add up exactly, so the order of a set cannot change the result.
        for head, column in enumerate(zip(*known, strict=True)):
            totals[head] += bag.value * sum(column)
    return Chances(*(1 / (1 + math.exp(-total)) for total in totals))


class Judgement(NamedTuple):
    kind: Literal["correction", "preference", "other"]
    score: float  # the chance that it is a preference, where that is its kind, or else a correction
    lasting: float  # the chance that a later session would gain from it


def judge_messages(session: Session) -> dict[int, Judgement]:
    """By the index of each message among the session's events."""
    opening = opening_message(session.events)
    return {
        index: decide(chances(features(turn), shipped()), opening=index == opening)
        for index, turn in turns(session.events)
    }


def decide(chance: Chances, opening: bool = False) -> Judgement:
    correction = 0.0 if opening else chance.correction  # there is no work to fault yet
    lasting = round(chance.lasting, 3)
    # "Never push to main" splits its chances between the two kinds, and must not fall short of both.
    split = correction < CORRECTION_THRESHOLD and correction + chance.preference >= EITHER_THRESHOLD
    if split or chance.preference >= max(PREFERENCE_THRESHOLD, correction):
        return Judgement("preference", round(chance.preference, 3), lasting)
    kind: Literal["correction", "other"] = "correction" if correction >= CORRECTION_THRESHOLD else "other"
    return Judgement(kind, round(correction, 3), lasting)


def opening_message(events: Sequence[Event]) -> int | None:
    """The index of the message that sets the task, unless the agent was at work before it."""
    for index, event in enumerate(events):
        if event.kind in ("human", "assistant", "call", "interruption"):
            return index if event.kind == "human" else None
    return None


def chance_of_lasting(sentence: str) -> float:
    """The chance that a later session would gain from one sentence, read alone."""
    return round(chances(features(Turn(sentence)), shipped()).lasting, 3)
