"""The weights file: for each feature a hash and three numbers. It holds no text."""

import math
import struct
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import repeat
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

PATH = Path(__file__).with_name("weights.bin")
ENTRY = struct.Struct("<I3e")

Weights = Mapping[int, tuple[float, ...]]


class Chances(NamedTuple):
    correction: float
    preference: float
    lasting: float


class Bag(NamedTuple):
    """Features of one kind, which all have the same value."""

    kind: bytes
    names: set[str]
    value: float

    def hashes(self) -> Iterator[int]:
        return map(crc32, map(str.encode, self.names), repeat(crc32(self.kind)))


@cache
def shipped() -> Weights:
    return {entry[0]: entry[1:] for entry in ENTRY.iter_unpack(PATH.read_bytes())}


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
