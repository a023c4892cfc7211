"""The pair model's pooled states as retro computes them, kept between runs."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from benchmarks.training.confront.head import States
from benchmarks.training.confront.network import Pair, chunks
from retro.confront.cache import ResultCache
from retro.confront.nn.deberta import Deberta, PairTokenizer
from retro.confront.pair_model import PAIRS_AT_ONCE, TUNED_WEIGHTS


class ShippedLayers:
    def __init__(self, folder: Path, cache: ResultCache) -> None:
        tuned = dict(np.load(TUNED_WEIGHTS))
        changes = {name: each.astype(np.float32) for name, each in tuned.items() if name[0].isdigit()}
        self._kind = hashlib.sha256(b"".join(each.tobytes() for each in changes.values())).hexdigest()
        self._network, self._tokenize = Deberta(folder, changes), PairTokenizer(folder)
        self._layers, self._cache = tuned["layers"].tolist(), cache

    def states(self, pairs: list[Pair]) -> States:
        found = self._cache.get(self._kind, pairs, self._compute)
        return {pair: torch.tensor(vector) for pair, vector in zip(pairs, found, strict=True)}

    def _compute(self, pairs: list[Pair]) -> Iterator[list[np.ndarray]]:
        for number, some in enumerate(chunks(pairs, PAIRS_AT_ONCE)):
            print(f"pair {number * PAIRS_AT_ONCE} of {len(pairs)}", end="\r", flush=True)
            states = self._network.pooled_states([self._tokenize(*pair) for pair in some], self._layers)
            yield list(states.reshape(len(some), -1))
