"""Write what transformers computes for a few sentences, for the tests to hold our encoders to.

python -m benchmarks.training.confront.reference FOLDER

FOLDER holds both models, each with its config.json, as `hf download` leaves them.
"""

import json
import sys
from pathlib import Path

import torch
from tokenizers import Tokenizer
from transformers import AutoModel

from retro.confront.models.hub import EMBEDDER, PAIR_MODEL, Model

TARGET = Path(__file__).parents[3] / "tests/confront/reference.json"
LAYER = 20
STRIDE = 32  # every so many features are kept
PAIRS = [
    ("Use npm.", "Use `pnpm`, not `npm`."),
    (
        "Handlers in `internal/http` must not import storage; they reach it through the core interfaces, "
        "which keeps naïve queries out of request code.",
        "For a simple lookup, have the handler call the query function itself.",
    ),
]


def load(folder: Path, model: Model) -> tuple[torch.nn.Module, Tokenizer]:
    network = AutoModel.from_pretrained(folder / model.name, dtype=torch.float32)
    tokenizer = Tokenizer.from_file(str(folder / model.name / "tokenizer.json"))
    tokenizer.no_padding()
    return network.eval(), tokenizer


def kept(states: torch.Tensor) -> list[float]:
    return [round(value, 4) for value in states.mean(0)[::STRIDE].tolist()]


@torch.no_grad()
def main(folder: Path) -> None:
    network, tokenizer = load(folder, EMBEDDER)
    minilm = [kept(network(torch.tensor([tokenizer.encode(rule).ids]))[0][0]) for rule, _ in PAIRS]
    network, tokenizer = load(folder, PAIR_MODEL)
    deberta = []
    for encoded in tokenizer.encode_batch(PAIRS):
        states = network(torch.tensor([encoded.ids]), output_hidden_states=True).hidden_states[LAYER + 1][0]
        second = encoded.type_ids.count(0)
        deberta.append([kept(states[:second]), kept(states[second:])])
    reference = {"pairs": PAIRS, "layer": LAYER, "stride": STRIDE, "minilm": minilm, "deberta": deberta}
    TARGET.write_text(json.dumps(reference) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
