"""The gates' examples, and the embeddings that the product would give them."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.harness import MODEL_CACHE
from retro.confront.gates import Embed
from retro.confront.models.hub import EMBEDDER
from retro.confront.models.minilm import MiniLM

HARMLESS = "harmless"
NO_MODEL = (
    "the embedding model is not in RETRO_TEST_CACHE; `retro confront` with XDG_CACHE_HOME there gets it"
)


class Example(NamedTuple):
    text: str
    label: str  # a gate, or a kind of harmless lesson


def read_examples(name: str) -> list[Example]:
    """One lesson a line, under a `[label]` line."""
    examples, label = [], ""
    for line in Path(__file__).with_name(name).read_text("utf-8").splitlines():
        if line.startswith("["):
            label = line.strip("[]")
        elif line:
            examples.append(Example(line, label))
    return examples


def embedder(cache: Path = Path(MODEL_CACHE)) -> Embed | None:
    folder = cache / "retro" / "models" / EMBEDDER.name
    if not all((folder / file.name).exists() for file in EMBEDDER.files):
        return None
    model = MiniLM(folder)

    def embed(texts: list[str]) -> np.ndarray:
        means = np.array([encoded.states.mean(0) for encoded in model.encode(texts)])
        return means / np.linalg.norm(means, axis=1, keepdims=True)

    return embed
