"""The linear head over pooled states and side features."""

from dataclasses import dataclass

import torch

from benchmarks.training.confront.items import Item
from benchmarks.training.confront.objective import Targets

RIDGE = 0.1
SIDE_RIDGE = 0.3
OWN_WEIGHT = 0.25  # the top layers have seen these cases, so they look easier than they are
GAIN = 10  # only helps the optimiser

States = dict[tuple[str, str], torch.Tensor]


@dataclass
class Head:
    centre: torch.Tensor
    scale: torch.Tensor
    readout: torch.Tensor
    side: torch.Tensor

    def standard(self, states: torch.Tensor) -> torch.Tensor:
        return (states - self.centre) * self.scale

    def scores(self, standard: torch.Tensor, targets: Targets) -> torch.Tensor:
        return (self.readout @ standard.T).T[targets.index] + targets.side @ self.side


def stacked(states: States, targets: Targets) -> torch.Tensor:
    return torch.stack([states[pair].flatten() for pair in targets.pairs]).float()


def fit_head(items: list[Item], states: States, ridge: float = RIDGE) -> Head:
    targets = Targets(items)
    features = stacked(states, targets)
    width, sides = features.shape[1], targets.side.shape[-1]
    readout, side = torch.zeros(3, width, requires_grad=True), torch.zeros(sides, 3, requires_grad=True)
    head = Head(features.mean(0), GAIN / features.std(0) / width**0.5, readout, side)
    standard = head.standard(features)
    weights = torch.tensor([OWN_WEIGHT if item.is_tuned_on else 1.0 for item in items])
    optimiser = torch.optim.LBFGS(
        [readout, side], max_iter=60, history_size=15, line_search_fn="strong_wolfe"
    )

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        penalty = ridge * GAIN**2 * readout.square().sum() + SIDE_RIDGE * side.square().sum()
        total = (targets.losses(head.scores(standard, targets)) @ weights + penalty) / 100
        total.backward()
        return total

    optimiser.step(loss)
    return head
