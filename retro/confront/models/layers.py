"""What BERT and DeBERTa share. Sequences lie end to end in one matrix, so no work goes into padding."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import accumulate, pairwise

import numpy as np
from threadpoolctl import threadpool_limits

from retro.confront.models.weights import Array, Tensors

HEAD_WIDTH = 64
BATCH_TOKENS = 768
SMALLEST_BATCH_TOKENS = 96  # below this, reading the weights costs more than multiplying by them
MAX_THREADS = 16


def linear(states: Array, weights: Tensors, name: str) -> Array:
    result: Array = states @ weights[f"{name}.weight"].T
    result += weights[f"{name}.bias"]
    return result


def normalised(states: Array, weights: Tensors, name: str) -> Array:
    centred: Array = states - states.mean(-1, keepdims=True)
    variance = np.einsum("ij,ij->i", centred, centred)[:, None] / states.shape[-1]
    centred /= np.sqrt(variance + 1e-7)
    centred *= weights[f"{name}.weight"]
    centred += weights[f"{name}.bias"]
    return centred


def gelu(values: Array) -> Array:
    """numpy has no erf, so this takes tanh of a fitted polynomial. It is within 0.00003 of the exact one."""
    squares = values * values
    np.minimum(squares, 36, out=squares)  # beyond, the polynomial would turn back
    result: Array = squares * -0.00035152
    result += 0.0370056
    result *= squares
    result += 0.7975079
    result *= values
    np.tanh(result, out=result)
    result += 1
    result *= values
    result *= 0.5
    return result


def softmax(scores: Array) -> Array:
    shares: Array = np.exp(scores - scores.max(-1, keepdims=True))
    shares /= shares.sum(-1, keepdims=True)
    return shares


def split_heads(states: Array, width: int) -> Array:
    """(tokens, features) as (heads, tokens, width)."""
    return states.reshape(len(states), -1, width).transpose(1, 0, 2)


def encoder_layer(
    states: Array,
    lengths: Sequence[int],
    weights: Tensors,
    score: Callable[[Array, Array], Array],
    width: int = HEAD_WIDTH,
) -> Array:
    """One layer. `score` turns one sequence's queries and keys into attention scores."""
    query, key, value = (
        split_heads(linear(states, weights, f"attention.self.{name}"), width)
        for name in ("query", "key", "value")
    )
    mixed = np.empty_like(states)
    for span in spans(lengths):
        split_heads(mixed, width)[:, span] = softmax(score(query[:, span], key[:, span])) @ value[:, span]
    attended = linear(mixed, weights, "attention.output.dense") + states
    attended = normalised(attended, weights, "attention.output.LayerNorm")
    inner = gelu(linear(attended, weights, "intermediate.dense"))
    return normalised(linear(inner, weights, "output.dense") + attended, weights, "output.LayerNorm")


def spans(lengths: Sequence[int]) -> list[slice]:
    return [slice(start, end) for start, end in pairwise([0, *accumulate(lengths)])]


def batches(lengths: Sequence[int]) -> list[slice]:
    """Runs of sequences, of about equal size, and enough of them for every core."""
    total, cores = sum(lengths), core_count()
    wanted = cores * -(-total // (cores * BATCH_TOKENS))
    count = max(1, min(wanted, total // SMALLEST_BATCH_TOKENS))
    cuts = np.searchsorted(np.cumsum(lengths), np.arange(1, count) * total / count).tolist()
    return [slice(start, end) for start, end in pairwise(sorted({0, *cuts, len(lengths)}))]


def core_count() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, MAX_THREADS)


@contextmanager
def workers() -> Iterator[ThreadPoolExecutor]:
    """A thread a core, each with a batch of its own: BLAS's threads would spin while they wait."""
    pool = ThreadPoolExecutor(core_count())
    with threadpool_limits(1):
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)
