"""Figures from memory sets that were held out, without training the top layers again.

The shipped ranker and top layers learnt from our own cases only, so they are used as they are. The head
is fitted anew for each fold, without that fold's memory sets.
"""

import argparse
from pathlib import Path

import numpy as np
import torch

from benchmarks.training.confront.data import outside_problems, own_problems
from benchmarks.training.confront.evaluate import folds, outcomes, report
from benchmarks.training.confront.head import fit_head
from benchmarks.training.confront.items import make_items
from benchmarks.training.confront.shipped import ShippedLayers
from benchmarks.training.confront.within import HeldOut, report_within
from retro.confront.cache import ResultCache
from retro.confront.hub import EMBEDDER, PAIR_MODEL
from retro.confront.nn.minilm import MiniLM
from retro.confront.pair_model import TUNED_WEIGHTS
from retro.confront.similarity import Similarity

FOLDS = 4
OWN_EVERY = 5  # of the cases that the top layers were tuned on, the head gets one in so many, for time


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, help="folder that holds both models")
    parser.add_argument("work", type=Path, help="folder for what a second run need not compute again")
    parser.add_argument("data", type=Path, help="the unpacked confront data set")
    parser.add_argument("--within", action="store_true", help="measure a memory against itself too")
    return parser.parse_args()


def main() -> None:
    args = arguments()
    torch.set_num_threads(1)
    cache = ResultCache(args.work / "results.sqlite")
    similarity = Similarity(MiniLM(args.models / EMBEDDER.name), cache, lambda task, done, total: None)
    layers, ranker = ShippedLayers(args.models / PAIR_MODEL.name, cache), np.load(TUNED_WEIGHTS)["ranker"]
    data = outside_problems(args.data)
    own = make_items(own_problems(), similarity, ranker)
    items = [item for at, item in enumerate(own) if at % OWN_EVERY == 0 or not item.is_tuned_on]
    items += make_items(data, similarity, ranker)
    states = layers.states([pair for item in items for pair in item.pairs])
    heads = [(fit_head(rest, states), held) for rest, held in folds(items, FOLDS)]
    report("in folds", [each for head, held in heads for each in outcomes(head, held, states)])
    if args.within:
        head_for = {item.group: head for head, held in heads for item in held}
        real = [problem for problem in data if problem.source == "real"]
        report_within([(each, HeldOut(ranker, layers, head_for[each.name])) for each in real], similarity)


if __name__ == "__main__":
    main()
