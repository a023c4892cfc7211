"""How alike texts are in meaning, whole and token by token."""

from collections.abc import Iterator, Sequence

import numpy as np

from retro.confront.models.cache import ResultCache
from retro.confront.models.minilm import WIDTH, Encoded, MiniLM
from retro.confront.models.weights import Array
from retro.core.records.user import Progress

TASK = "Comparing sentences"
TEXTS_AT_ONCE = 64  # few enough for the progress bar to keep moving
TEXTS_KEPT = 3000  # their token states take about 130 MB
FIRST_WORD_ID = 1996  # the vocabulary lists marks and letters, then words from the commonest down

Pair = tuple[str, str]


class Similarity:
    def __init__(self, model: MiniLM, cache: ResultCache, progress: Progress) -> None:
        self.model = model
        self.cache = cache
        self._progress = progress
        self._recent: dict[str, Encoded] = {}

    def vectors(self, texts: Sequence[str]) -> Array:
        """A unit vector for each text."""
        found = self.cache.get("vector 1", texts, self._embed)
        return np.array(found, np.float32).reshape(len(texts), WIDTH)

    def alignments(self, pairs: Sequence[Pair]) -> Array:
        """For each pair, how well each side's tokens find a match in the other side."""
        return np.array(self.cache.get("alignment 1", pairs, self._align), np.float32).reshape(len(pairs), 2)

    def _embed(self, texts: list[str]) -> Iterator[list[Array]]:
        for start in range(0, len(texts), TEXTS_AT_ONCE):
            self._progress(TASK, start, len(texts))
            some = texts[start : start + TEXTS_AT_ONCE]
            encoded = self._encoded(some)
            yield [_unit(encoded[text].states.mean(0)) for text in some]
        self._progress(TASK, len(texts), len(texts))

    def _align(self, pairs: list[Pair]) -> Iterator[list[Array]]:
        for start in range(0, len(pairs), TEXTS_AT_ONCE):
            some = pairs[start : start + TEXTS_AT_ONCE]
            encoded = self._encoded([text for pair in some for text in pair])
            yield [_alignment(encoded[first], encoded[second]) for first, second in some]

    def _encoded(self, texts: list[str]) -> dict[str, Encoded]:
        """Token states are too large to store, but a small memory's are still at hand from indexing."""
        if len(self._recent) > TEXTS_KEPT:
            self._recent = {text: self._recent[text] for text in texts if text in self._recent}
        if missing := [text for text in dict.fromkeys(texts) if text not in self._recent]:
            self._recent.update(zip(missing, self.model.encode(missing), strict=True))
        return self._recent


def _alignment(first: Encoded, second: Encoded) -> Array:
    cosines = _unit(first.states) @ _unit(second.states).T
    return np.array(
        [
            np.average(cosines.max(1), weights=_rarity(first)),
            np.average(cosines.max(0), weights=_rarity(second)),
        ]
    )


def _rarity(text: Encoded) -> Array:
    weights: Array = np.log(np.maximum(np.array(text.ids) - FIRST_WORD_ID, 0) / 20 + 1.1)
    return weights


def _unit(vectors: Array) -> Array:
    unit: Array = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return unit
