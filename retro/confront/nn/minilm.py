"""Sentence vectors from all-MiniLM-L6-v2."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from retro.confront.nn.layers import batches, encoder_layer, normalised, spans, workers
from retro.confront.nn.weights import Array, Tensors, WeightFile

LAYERS = 6
WIDTH = 384
HEAD_WIDTH = 32
MAX_TOKENS = 96


class MiniLM:
    def __init__(self, folder: Path) -> None:
        self._file = WeightFile(folder / "model.safetensors")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)

    def knows(self, word: str) -> bool:
        """Is it a whole word of the model's English vocabulary?"""
        return self._tokenizer.token_to_id(word) is not None

    def embed(self, texts: Sequence[str], report: Callable[[int], None] = lambda done: None) -> Array:
        """A unit vector for each text. `report` is told how many are done."""
        sequences = [self._tokenizer.encode(text).ids for text in texts]
        runs = batches([len(ids) for ids in sequences])
        vectors, layers = np.empty((len(texts), WIDTH), np.float32), self._layers
        with workers() as pool:
            results = pool.map(lambda run: self._embed_batch(sequences[run], layers), runs)
            for run, result in zip(runs, results, strict=True):
                vectors[run] = result
                report(run.stop)
        return vectors

    @cached_property
    def _layers(self) -> list[Tensors]:
        return [self._file.group(f"encoder.layer.{number}.") for number in range(LAYERS)]

    def _embed_batch(self, sequences: list[list[int]], layers: list[Tensors]) -> Array:
        lengths = [len(ids) for ids in sequences]
        places = np.concatenate([np.arange(length) for length in lengths])
        states = self._file.rows("embeddings.word_embeddings.weight", np.concatenate(sequences))
        states += self._file.rows("embeddings.position_embeddings.weight", places)
        states += self._file.rows("embeddings.token_type_embeddings.weight", [0])
        states = normalised(states, self._file.group("embeddings.Layer"), "Norm")
        for weights in layers:
            states = encoder_layer(states, lengths, weights, _scores, HEAD_WIDTH)
        means = np.stack([states[span].mean(0) for span in spans(lengths)])
        unit: Array = means / np.linalg.norm(means, axis=1, keepdims=True)
        return unit


def _scores(query: Array, key: Array) -> Array:
    scores: Array = query @ key.mT * HEAD_WIDTH**-0.5
    return scores
