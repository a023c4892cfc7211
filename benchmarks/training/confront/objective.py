"""One softmax over NEW and every (rule, tag), as the judge decides."""

import torch
from torch.nn import functional

from benchmarks.training.confront.items import Item
from benchmarks.training.confront.network import padded
from retro.confront.decision import TAGS
from retro.confront.pair_model import side_features

# A rule that is not a lesson's target is mostly, but not always, unrelated to it.
OTHER_RULE_WEIGHT = 0.3
NEVER = -1e4


class Targets:
    """The labels of some items, as tensors with a row an item and a column a reading."""

    def __init__(self, items: list[Item]) -> None:
        self.pairs = list(dict.fromkeys(pair for item in items for pair in item.pairs))
        places = {pair: at for at, pair in enumerate(self.pairs)}
        self.index = padded([torch.tensor([places[pair] for pair in item.pairs]) for item in items])
        self.present = padded([torch.ones(len(item.readings), dtype=torch.bool) for item in items])
        self.right = padded([torch.tensor(item.right) for item in items])
        self.tags = torch.tensor([TAGS.index(item.example.tag) for item in items])
        self.side = padded(
            [
                torch.tensor([side_features(item.lesson, reading) for reading in item.readings])
                for item in items
            ]
        )

    def losses(self, scores: torch.Tensor) -> torch.Tensor:
        """For each item, from scores of the shape (items, readings, 3); NEW scores 0."""
        scores = scores.masked_fill(~self.present[..., None], NEVER)
        is_new = self.tags == 0
        total = functional.softplus(scores.flatten(1).logsumexp(1))
        of_tag = scores[torch.arange(len(scores)), :, (self.tags - 1).clamp(min=0)]
        wanted = of_tag.masked_fill(~self.right, NEVER).logsumexp(1)
        listwise = torch.where(is_new, total, torch.where(self.right.any(1), total - wanted, 0))
        others = self.present & ~self.right & ~is_new[:, None]
        return listwise + OTHER_RULE_WEIGHT * (functional.softplus(scores.logsumexp(2)) * others).sum(1)
