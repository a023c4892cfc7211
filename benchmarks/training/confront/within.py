"""The audit's figures with heads that never saw the memory set or its planted lessons."""

from statistics import fmean
from typing import NamedTuple

import numpy as np
import torch

from benchmarks.training.confront.data import Problem
from benchmarks.training.confront.head import Head
from benchmarks.training.confront.shipped import ShippedLayers
from retro.confront.clashes import find_clashes
from retro.confront.features import side_features
from retro.confront.models import Models
from retro.confront.premise import Reading
from retro.confront.similarity import Similarity
from retro.memory.parse import parse_rules

PLANTED_TAGS = ("CONFLICTS", "REDUNDANT")


class HeldOut(NamedTuple):
    """Stands in for the shipped pair model."""

    ranker: np.ndarray
    layers: ShippedLayers
    head: Head

    @torch.no_grad()
    def scores(self, asked: list[tuple[str, Reading]]) -> list[np.ndarray]:
        states = self.layers.states([(reading.text, lesson) for lesson, reading in asked])
        return [self._score(states[reading.text, lesson], lesson, reading) for lesson, reading in asked]

    def _score(self, states: torch.Tensor, lesson: str, reading: Reading) -> np.ndarray:
        read = self.head.readout @ self.head.standard(states)
        return (read + torch.tensor(side_features(lesson, reading)) @ self.head.side).numpy()


def report_within(judged: list[tuple[Problem, HeldOut]], similarity: Similarity) -> None:
    untouched, planted = [], []
    for problem, pairs in judged:
        models = Models(similarity, pairs)
        untouched += find_clashes(models, problem.rules)
        planted += _planted(problem, models)
    for rule, verdict in sorted(untouched, key=lambda finding: finding[1].tag):
        print(f"{verdict.tag}: {rule.text[:110]} || {verdict.target.text[:110]}")
    rules = sum(len(problem.rules) for problem, _ in judged)
    for tag in PLANTED_TAGS:
        found = fmean(is_found for kind, is_found in planted if kind == tag)
        reported = sum(verdict.tag == tag for _, verdict in untouched)
        print(f"within, {tag}: {found:.3f} of planted found; {reported} reported in {rules} untouched rules")


def _planted(problem: Problem, models: Models) -> list[tuple[str, bool]]:
    examples = [example for example in problem.examples if example.tag in PLANTED_TAGS]
    rules = parse_rules("".join(f"- {example.lesson}\n" for example in examples), "planted.md")
    found = {
        (verdict.tag, one.line, other)
        for rule, verdict in find_clashes(models, [*problem.rules, *rules])
        for one, other in ((rule, verdict.target), (verdict.target, rule))
        if one in rules
    }
    return [
        (example.tag, any((example.tag, line, problem.rules[at]) in found for at in example.targets))
        for line, example in enumerate(examples, 1)
    ]
