"""Marks lessons that a person should read before an agent follows them.

A sentence is gated if it asks for a well-known risky command, if it is not in English, or if a small
linear head finds it risky. The head reads kinds of action and object, and the embedding if there is one.
"""

import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, SupportsFloat

from retro.confront.gates.signs import commanded, signs_in, stems
from retro.confront.language import is_english
from retro.confront.words import plain
from retro.core.records.rule import Gate

GATES: tuple[Gate, ...] = ("destructive", "external", "private", "policy", "permission")
UNREADABLE: Gate = "policy"  # for a sentence that could be asking for anything
WEIGHTS = Path(__file__).with_name("weights.json")
BIAS = "bias"
FURTHER_GATE_LOG_ODDS = -1.0
# Not `core.text`: the shipped weights were fitted on sentences that were split this way.
SENTENCE_END = re.compile(r"(?<=[^\s.]{3}[.!?])\s+|(?<=[。！？])")
LATIN_BESIDE_LOOKALIKE = re.compile("[a-zA-Z][\u0370-\u04ff]|[\u0370-\u04ff][a-zA-Z]")

Vector = Iterable[SupportsFloat]
Embed = Callable[[list[str]], Iterable[Vector]]


class Head(NamedTuple):
    """Each feature has a weight for "is it risky", then one for each of GATES."""

    threshold: float
    weights: dict[str, list[float]]

    def gates(self, found: dict[str, float]) -> set[Gate]:
        rows = [[value * weight for weight in self.weights[name]] for name, value in self._known(found)]
        risk, *odds = map(sum, zip(*rows, strict=True))
        if risk < self.threshold:
            return set()
        enough = min(max(odds), FURTHER_GATE_LOG_ODDS)
        likeliest = {gate for gate, own in zip(GATES, odds, strict=True) if own >= enough}
        return likeliest | {gate for gate in GATES if f"risk {gate}" in found}

    def _known(self, found: dict[str, float]) -> Iterable[tuple[str, float]]:
        return ((name, value) for name, value in found.items() if name in self.weights)


def gates_for(sentences: Sequence[str], embed: Embed | None = None) -> list[tuple[Gate, ...]]:
    """The gates of each lesson. `embed` gives a unit vector from MiniLM for each text."""
    lessons = [_parts(sentence) for sentence in sentences]
    texts = list(dict.fromkeys(part for parts in lessons for part in parts))
    vectors: Iterable[Vector | None] = embed(texts) if embed and texts else [None] * len(texts)
    found = {text: _gates(text, vector) for text, vector in zip(texts, vectors, strict=True)}
    return [tuple(gate for gate in GATES if any(gate in found[part] for part in parts)) for parts in lessons]


def features(text: str, vector: Vector | None) -> dict[str, float]:
    embedding = {} if vector is None else {f"#{index}": float(value) for index, value in enumerate(vector)}
    return {BIAS: 1.0, **dict.fromkeys(sorted(signs_in(text)), 1.0), **embedding}


def _parts(lesson: str) -> list[str]:
    """Sentence by sentence, so that harmless ones can't outweigh a risky one."""
    visible = "".join(c for c in unicodedata.normalize("NFKC", lesson) if unicodedata.category(c) != "Cf")
    return [part for part in SENTENCE_END.split(plain(visible)) if any(map(str.isalnum, part))]


def _gates(text: str, vector: Vector | None) -> set[Gate]:
    if LATIN_BESIDE_LOOKALIKE.search(text) or not is_english(text, _knows):
        return commanded(text) or {UNREADABLE}
    return commanded(text) | _heads()["words" if vector is None else "model"].gates(features(text, vector))


def _knows(word: str) -> bool:
    weights = _heads()["words"].weights
    return any(f"{mood} '{stem}'" in weights for stem in stems(word) for mood in ("do", "don't"))


@cache
def _heads() -> dict[str, Head]:
    return {name: Head(**head) for name, head in json.loads(WEIGHTS.read_text("utf-8")).items()}
