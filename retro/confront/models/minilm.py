"""Token states from all-MiniLM-L6-v2."""

from collections.abc import Sequence
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from retro.confront.models.layers import batches, encoder_layer, normalised, spans, workers
from retro.confront.models.weights import Array, Tensors, WeightFile

LAYERS = 6
WIDTH = 384
HEAD_WIDTH = 32
MAX_TOKENS = 96


class Encoded(NamedTuple):
    ids: list[int]
    states: Array  # a row for each token; their mean is the sentence's vector


class MiniLM:
    def __init__(self, folder: Path) -> None:
        self._file = WeightFile(folder / "model.safetensors")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)

    def knows(self, word: str) -> bool:
        """Is it a whole word of the model's English vocabulary?"""
        return self._tokenizer.token_to_id(word) is not None

    def encode(self, texts: Sequence[str]) -> list[Encoded]:
        sequences = [self._tokenizer.encode(text).ids for text in texts]
        runs, layers = batches([len(ids) for ids in sequences]), self._layers
        with workers() as pool:
            results = pool.map(self._encode_batch, [sequences[run] for run in runs], repeat(layers))
            return [encoded for result in results for encoded in result]

    @cached_property
    def _layers(self) -> list[Tensors]:
        return [self._file.group(f"encoder.layer.{number}.") for number in range(LAYERS)]

    def _encode_batch(self, sequences: list[list[int]], layers: list[Tensors]) -> list[Encoded]:
        lengths = [len(ids) for ids in sequences]
        places = np.concatenate([np.arange(length) for length in lengths])
        states = self._file.rows("embeddings.word_embeddings.weight", np.concatenate(sequences))
        states += self._file.rows("embeddings.position_embeddings.weight", places)
        states += self._file.rows("embeddings.token_type_embeddings.weight", [0])
        states = normalised(states, self._file.group("embeddings.Layer"), "Norm")
        for weights in layers:
            states = encoder_layer(states, lengths, weights, _scores, HEAD_WIDTH)
        return [Encoded(ids, states[span]) for ids, span in zip(sequences, spans(lengths), strict=True)]


def _scores(query: Array, key: Array) -> Array:
    scores: Array = query @ key.mT * HEAD_WIDTH**-0.5
    return scores
