"""DeBERTa-v3 in PyTorch for training on a CPU: frozen lower layers, and low-rank updates above them."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch.nn import functional

from retro.confront.models.deberta import SAME_POSITION, PairTokenizer, Tokens
from retro.confront.models.layers import HEAD_WIDTH

PROJECTIONS = ("attention.self.query", "attention.self.key", "attention.self.value")
ADAPTED = (*PROJECTIONS, "attention.output.dense", "intermediate.dense", "output.dense")
LAYERS = 24
BATCH = 16
PAIRS_A_FILE = 256

Pair = tuple[str, str]


class Network(torch.nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.tokenize = PairTokenizer(folder)
        self.weights = {
            name.removeprefix("deberta.")
            .removeprefix("encoder.")
            .removeprefix("layer.")
            .replace("_proj", ""): (tensor.bfloat16())
            for name, tensor in load_file(folder / "model.safetensors").items()
        }
        self.changes: dict[str, torch.Tensor] = {}
        table = self._normalised(self.weights["rel_embeddings.weight"], "LayerNorm")[None]
        self.distances = [
            [_heads(self._linear(table, f"{number}.{name}"))[:, 0] for name in PROJECTIONS[:2]]
            for number in range(LAYERS)
        ]

    def adapt(self, layers: range, rank: int) -> None:
        """Start low-rank updates, at zero."""
        for name in (f"{number}.{name}" for number in layers for name in ADAPTED):
            rows, columns = self.weights[f"{name}.weight"].shape
            self.changes[f"{name}.up"] = torch.zeros(rows, rank, requires_grad=True)
            self.changes[f"{name}.down"] = (torch.randn(rank, columns) / columns**0.5).requires_grad_()

    @torch.no_grad()
    def lower_states(self, pairs: list[Pair], depth: int, folder: Path) -> dict[Pair, torch.Tensor]:
        """Each pair's token states after `depth` layers, computed once and kept in `folder`."""
        folder.mkdir(parents=True, exist_ok=True)
        known = {pair: states for file in folder.glob("*.pt") for pair, states in torch.load(file).items()}
        missing = sorted(set(pairs) - known.keys(), key=lambda pair: (len(self.tokenize(*pair).ids), pair))
        for some in chunks(missing, PAIRS_A_FILE):
            found = {
                pair: states for batch in chunks(some, BATCH) for pair, states in self._lower(batch, depth)
            }
            torch.save(found, folder / f"{hashlib.sha256(ascii(some).encode()).hexdigest()[:16]}.pt")
            known |= found
        return known

    def _lower(self, pairs: list[Pair], depth: int) -> Iterator[tuple[Pair, torch.Tensor]]:
        tokens = [self.tokenize(*pair) for pair in pairs]
        ids = padded([torch.tensor(each.ids) for each in tokens])
        states = self._normalised(
            self.weights["embeddings.word_embeddings.weight"][ids], "embeddings.LayerNorm"
        )
        for number in range(depth):
            states = self._layer(states, _sides(tokens).any(1), number)
        for pair, each, row in zip(pairs, tokens, states, strict=True):
            yield pair, row[: len(each.ids)].clone()

    def pooled(self, pairs: list[Pair], lower: dict[Pair, torch.Tensor], layers: range) -> torch.Tensor:
        """Both sentences' mean states after each of `layers`: (pairs, layers, 2, width)."""
        sides = _sides([self.tokenize(*pair) for pair in pairs])
        states, means = padded([lower[pair] for pair in pairs]), []
        for number in layers:
            states = self._layer(states, sides.any(1), number)
            means.append((sides / sides.sum(-1, keepdim=True)) @ states.float())
        return torch.stack(means, 1)

    def _layer(self, states: torch.Tensor, real: torch.Tensor, number: int) -> torch.Tensor:
        query, key, value = (_heads(self._linear(states, f"{number}.{name}")) for name in PROJECTIONS)
        scores = query @ key.mT + _distance_scores(query, key, *self.distances[number])
        shares = (scores / (3 * HEAD_WIDTH) ** 0.5 - 1e4 * ~real[None, :, None]).softmax(-1)
        mixed = (shares @ value).permute(1, 2, 0, 3).flatten(2).bfloat16()
        states = states + self._linear(mixed, f"{number}.attention.output.dense")
        states = self._normalised(states, f"{number}.attention.output.LayerNorm")
        inner = functional.gelu(self._linear(states, f"{number}.intermediate.dense"))
        return self._normalised(
            states + self._linear(inner, f"{number}.output.dense"), f"{number}.output.LayerNorm"
        )

    def _linear(self, states: torch.Tensor, name: str) -> torch.Tensor:
        result = functional.linear(states, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])
        if f"{name}.up" not in self.changes:
            return result
        down, up = (self.changes[f"{name}.{part}"].bfloat16() for part in ("down", "up"))
        return result + states @ down.T @ up.T

    def _normalised(self, states: torch.Tensor, name: str) -> torch.Tensor:
        scale, shift = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return functional.layer_norm(states, states.shape[-1:], scale, shift, 1e-7)


def _heads(states: torch.Tensor) -> torch.Tensor:
    """(pairs, tokens, width) as (heads, pairs, tokens, head width)."""
    return states.unflatten(-1, (-1, HEAD_WIDTH)).permute(2, 0, 1, 3).contiguous().float()


def _distance_scores(
    query: torch.Tensor, key: torch.Tensor, distance_queries: torch.Tensor, distance_keys: torch.Tensor
) -> torch.Tensor:
    heads, pairs, length, _ = query.shape
    near = slice(SAME_POSITION - length + 1, SAME_POSITION + length)
    distance = torch.arange(length)[:, None] - torch.arange(length) + length - 1

    def picked(content: torch.Tensor, table: torch.Tensor, index: torch.Tensor) -> torch.Tensor:
        scores = (content.flatten(1, 2) @ table[:, near].mT).view(heads, pairs, length, -1)
        return scores.gather(-1, index.expand(heads, pairs, -1, -1))

    return picked(query, distance_keys, distance) + picked(key, distance_queries, distance.T).mT


def _sides(tokens: list[Tokens]) -> torch.Tensor:
    """Which tokens belong to the first sentence, and which to the second: (pairs, 2, tokens)."""
    places = [torch.arange(len(each.ids)) for each in tokens]
    masks = [
        torch.stack([at < each.second, at >= each.second], 1) for at, each in zip(places, tokens, strict=True)
    ]
    return padded(masks).mT


def padded(rows: list[torch.Tensor]) -> torch.Tensor:
    return torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)


def chunks(items: list, size: int) -> list[list]:
    return [items[start : start + size] for start in range(0, len(items), size)]
