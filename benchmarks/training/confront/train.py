"""Make retro/confront/judge.npz. Without bfloat16 instructions in the CPU it is slow.

The ranker and the top layers learn from our own cases only; the head, from the data set too.
"""

import argparse
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path

import torch

from benchmarks.training.confront.data import HEAD_ONLY, outside_problems, own_problems
from benchmarks.training.confront.export import export
from benchmarks.training.confront.finetune import BATCHES_A_STEP, RANK, TUNED_LAYERS, finetune, top_states
from benchmarks.training.confront.head import States, fit_head
from benchmarks.training.confront.items import Item, make_items
from benchmarks.training.confront.network import Network
from benchmarks.training.confront.ranker import fit_ranker
from retro.confront.models.cache import ResultCache
from retro.confront.models.hub import EMBEDDER, PAIR_MODEL
from retro.confront.models.minilm import MiniLM
from retro.confront.models.similarity import Similarity
from retro.confront.pair_model import TUNED_WEIGHTS

EPOCHS = 2
HEAD_START_EVERY = 3  # the head that tuning starts from is fitted on one case in so many


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, help="folder that holds both models")
    parser.add_argument("work", type=Path, help="folder for what a second run need not compute again")
    parser.add_argument("--data", type=Path, help="the unpacked confront data set")
    parser.add_argument("--out", type=Path, default=TUNED_WEIGHTS)
    return parser.parse_args()


def tune(network: Network, own: list[Item], lower: States, saved: Path, pool: Executor) -> None:
    if not saved.exists():
        some = own[::HEAD_START_EVERY]
        head = fit_head(some, top_states(network, some, lower, pool))
        network.adapt(TUNED_LAYERS, RANK)
        finetune(network, head, own, lower, EPOCHS, pool)
        torch.save(network.changes, saved)
    network.changes = torch.load(saved)


def tuned_states(network: Network, items: list[Item], work: Path) -> States:
    saved = work / "top.pt"
    states: States = torch.load(saved) if saved.exists() else {}
    if missing := [item for item in items if any(pair not in states for pair in item.pairs)]:
        pairs = [pair for item in items for pair in item.pairs]
        lower = network.lower_states(pairs, TUNED_LAYERS.start, work / "lower")
        with ThreadPoolExecutor(BATCHES_A_STEP) as pool:
            tune(network, [item for item in items if item.is_tuned_on], lower, work / "changes.pt", pool)
            states |= top_states(network, missing, lower, pool)
        torch.save(states, saved)
    network.changes = torch.load(work / "changes.pt")
    return states


def main() -> None:
    args = arguments()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    cache = ResultCache(args.work / "results.sqlite")
    similarity = Similarity(MiniLM(args.models / EMBEDDER.name), cache, lambda task, done, total: None)
    problems = own_problems()
    ranker = fit_ranker([each for each in problems if not each.name.startswith(HEAD_ONLY)], similarity)
    own = make_items(problems, similarity, ranker)
    outside = make_items(outside_problems(args.data), similarity, ranker) if args.data else []
    network = Network(args.models / PAIR_MODEL.name)
    states = tuned_states(network, own + outside, args.work)
    export(args.out, ranker, network, fit_head(own + outside, states))


if __name__ == "__main__":
    main()
