"""Tune low-rank updates of the top layers, starting from a head that already fits."""

import random
from concurrent.futures import Executor

import torch
from torch.nn import functional

from benchmarks.training.confront.head import Head, States
from benchmarks.training.confront.items import Item
from benchmarks.training.confront.network import BATCH, Network, chunks
from benchmarks.training.confront.objective import Targets

TUNED_LAYERS = range(17, 21)  # counted from 0; the three above them added nothing, and are not run
READ_LAYERS = (18, 20)
RANK = 8
LEARNING_RATE = 6e-4
DROPOUT = 0.3
ITEMS_A_BATCH = 6
BATCHES_A_STEP = 4  # each on a thread


def pooled(network: Network, pairs: list[tuple[str, str]], lower: States) -> torch.Tensor:
    read = [TUNED_LAYERS.index(number) for number in READ_LAYERS]
    return network.pooled(pairs, lower, TUNED_LAYERS)[:, read].flatten(1)


def top_states(network: Network, items: list[Item], lower: States, pool: Executor) -> States:
    pairs = sorted({pair for item in items for pair in item.pairs}, key=lambda pair: (len(lower[pair]), pair))
    found = pool.map(torch.no_grad(lambda batch: pooled(network, batch, lower)), chunks(pairs, BATCH))
    return dict(zip(pairs, torch.cat(list(found)), strict=True))


def finetune(
    network: Network, head: Head, items: list[Item], lower: States, epochs: int, pool: Executor
) -> None:
    batches = [batch for epoch in range(epochs) for batch in _batches(items, lower, random.Random(epoch))]
    steps, tuned = chunks(batches, BATCHES_A_STEP), [*network.changes.values(), head.readout, head.side]
    optimiser = torch.optim.AdamW(tuned, LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda n: min((n + 1) / 15, 1 - n / len(steps)))

    def gradients(batch: list[Item]) -> tuple[torch.Tensor, ...]:
        targets = Targets(batch)
        standard = functional.dropout(head.standard(pooled(network, targets.pairs, lower)), DROPOUT)
        return torch.autograd.grad(targets.losses(head.scores(standard, targets)).mean(), tuned)

    for number, step in enumerate(steps):
        for tensor, *parts in zip(tuned, *pool.map(gradients, step), strict=True):
            tensor.grad = sum(parts) / len(parts)
        torch.nn.utils.clip_grad_norm_(network.changes.values(), 1.0)
        optimiser.step()
        schedule.step()
        if number % 20 == 0:
            print(f"step {number} of {len(steps)}", flush=True)


def _batches(items: list[Item], lower: States, chance: random.Random) -> list[list[Item]]:
    """Items of about one length go together, since padding costs as much as text."""
    by_length = sorted(items, key=lambda item: max(len(lower[p]) for p in item.pairs) + chance.uniform(0, 4))
    batches = chunks(by_length, ITEMS_A_BATCH)
    chance.shuffle(batches)
    return batches
