"""DeBERTa-v3 over pairs of sentences, one layer in memory at a time."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from retro.confront.models.layers import (
    HEAD_WIDTH,
    batches,
    encoder_layer,
    linear,
    normalised,
    spans,
    split_heads,
    workers,
)
from retro.confront.models.weights import Array, Tensors, WeightFile

MAX_TOKENS = 128  # up to this distance the model's relative positions need no buckets
SAME_POSITION = 256  # the row of distance 0 in the table of relative positions


class Tokens(NamedTuple):
    ids: list[int]
    second: int  # where the second sentence starts


class PairTokenizer:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)

    def __call__(self, first: str, second: str) -> Tokens:
        encoded = self._tokenizer.encode(first, second)
        return Tokens(encoded.ids, encoded.type_ids.count(0))


class Deberta:
    def __init__(self, folder: Path, changes: Mapping[str, Array]) -> None:
        """`changes` holds low-rank updates, as `LAYER.NAME.up` and `.down`, to add to the weights."""
        self._file = WeightFile(folder / "model.safetensors")
        self._changes = changes
        self._last_layer: Tensors = {}

    def pooled_states(
        self,
        pairs: Sequence[Tokens],
        layers: Sequence[int],
        report: Callable[[float], None] = lambda share: None,
    ) -> Array:
        """Both sentences' mean states after each of `layers`, counted from 0: (pairs, layers, 2, width)."""
        lengths = [len(pair.ids) for pair in pairs]
        runs, depth = batches(lengths), max(layers) + 1
        states = [self._embedded(pairs[run]) for run in runs]
        distances, pooled = self._distances(max(lengths)), []
        with workers() as pool:
            for number in range(depth):
                report(number / depth)
                states = list(
                    pool.map(self._layer(number, distances), states, [lengths[run] for run in runs])
                )
                if number in layers:
                    pooled.append(_pooled(pairs, states))
        return np.stack(pooled, 1)

    def _embedded(self, pairs: Sequence[Tokens]) -> Array:
        ids = np.concatenate([pair.ids for pair in pairs])
        states = self._file.rows("deberta.embeddings.word_embeddings.weight", ids)
        return normalised(states, self._file.group("deberta.embeddings.Layer"), "Norm")

    def _distances(self, longest: int) -> Array:
        """The embeddings of the distances from 1 - longest to longest - 1."""
        rows = range(SAME_POSITION - longest + 1, SAME_POSITION + longest)
        table = self._file.rows("deberta.encoder.rel_embeddings.weight", rows)
        return normalised(table, self._file.group("deberta.encoder.Layer"), "Norm")

    def _layer(self, number: int, distances: Array) -> Callable[[Array, Sequence[int]], Array]:
        stored = self._last_layer = self._file.group(f"deberta.encoder.layer.{number}.", self._last_layer)
        weights = {name.replace("_proj", ""): tensor for name, tensor in stored.items()}
        # Distances go through the weights as published, as they did in training.
        queries, keys = (
            split_heads(linear(distances, weights, f"attention.self.{name}"), HEAD_WIDTH)
            for name in ("query", "key")
        )
        for name, tensor in weights.items():
            if (change := f"{number}.{name.removesuffix('.weight')}") + ".up" in self._changes:
                tensor += self._changes[f"{change}.up"] @ self._changes[f"{change}.down"]
        return partial(encoder_layer, weights=weights, score=partial(_scores, queries, keys))


def _scores(distance_queries: Array, distance_keys: Array, query: Array, key: Array) -> Array:
    """Content to content, content to distance, and distance to content."""
    length, middle = query.shape[1], distance_keys.shape[1] // 2
    near = slice(middle - length + 1, middle + length)
    rows, columns = np.ogrid[:length, :length]
    distance = rows - columns + length - 1
    scores: Array = query @ key.mT
    scores += (query @ distance_keys[:, near].mT)[:, rows, distance]
    scores += (key @ distance_queries[:, near].mT)[:, columns, distance]
    scores *= (3 * HEAD_WIDTH) ** -0.5
    return scores


def _pooled(pairs: Sequence[Tokens], batched: list[Array]) -> Array:
    states = np.concatenate(batched)
    sequences = (states[span] for span in spans([len(pair.ids) for pair in pairs]))
    return np.array(
        [
            (tokens[: pair.second].mean(0), tokens[pair.second :].mean(0))
            for pair, tokens in zip(pairs, sequences, strict=True)
        ]
    )
