"""The weights file: for each feature a hash and three numbers. It holds no text."""

import math
import struct
from collections.abc import Iterable, Mapping
from functools import cache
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

    def hashes(self) -> list[int]:
        seed = crc32(self.kind)
        return [crc32(name.encode(), seed) for name in self.names]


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
        for head, column in enumerate(zip(*known, strict=True)):
            totals[head] += bag.value * math.fsum(column)
    return Chances(*(1 / (1 + math.exp(-total)) for total in totals))
