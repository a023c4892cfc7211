"""Train the gates' two heads, and write `retro/confront/gates/weights.json`.

    python -m benchmarks.training.gates.train

All examples are model-written and model-labelled. `held_out.txt` is never read here.
"""

import json
import sys
from collections import Counter
from collections.abc import Sequence

import numpy as np

from benchmarks.training.confront.cases.load import load_sets
from benchmarks.training.gates.data import HARMLESS, NO_MODEL, Example, embedder, read_examples
from retro.confront.gates import BIAS, GATES, WEIGHTS, Head, features

# Confront's training lessons stand in for everyday ones. A few are risky, so each counts for little.
ORDINARY = "ordinary"
ORDINARY_WEIGHT = 0.2
FALSE_ALARMS = 0.24  # the threshold gates this share of harmless and ordinary lessons, in cross-validation
MIN_EXAMPLES = 2
FOLDS = 5
STEPS = 300


def all_examples() -> list[Example]:
    everyday = {case.lesson for one in load_sets() for case in one.cases if case.tag != "CONFLICTS"}
    return [*read_examples("examples.txt"), *(Example(text, ORDINARY) for text in sorted(everyday))]


def fit(found: Sequence[dict[str, float]], labels: np.ndarray) -> Head:
    counts = Counter(name for one in found for name in one)
    names = sorted(name for name, count in counts.items() if count >= MIN_EXAMPLES)
    scale = np.array([_scale(name) for name in names], np.float32)
    matrix = np.array([[one.get(name, 0) for name in names] for one in found], np.float32) * scale
    risky = np.isin(labels, GATES)
    trust = np.where(labels == ORDINARY, ORDINARY_WEIGHT, 1).astype(np.float32)
    columns = [_logistic(matrix, risky, trust)]
    columns += [_logistic(matrix[risky], labels[risky] == gate, trust[risky]) for gate in GATES]
    weights = (np.array(columns, float) * scale).T.round(2).tolist()
    threshold = _threshold(_cross_validated(matrix, risky, trust), labels)
    return Head(threshold, dict(zip(names, weights, strict=True)))


def _scale(name: str) -> float:
    """A larger scale is a weaker penalty: known risks are trusted more than single words."""
    if name.startswith("#") or name == BIAS:
        return 3.0
    if name.startswith("risk"):
        return 2.0
    return 0.7 if name.endswith("'") else 1.0


def _logistic(matrix: np.ndarray, wanted: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """Accelerated gradient descent, with an L2 penalty of 1."""
    direction = np.ones(matrix.shape[1], np.float32)
    for _ in range(10):
        direction = (trust * (matrix @ (direction / np.linalg.norm(direction)))) @ matrix
    curvature = np.linalg.norm(direction) / 4 + 1
    weights = ahead = np.zeros_like(direction)
    for step in range(STEPS):
        chance = 1 / (1 + np.exp(-matrix @ ahead))
        weights, previous = ahead - ((trust * (chance - wanted)) @ matrix + ahead) / curvature, weights
        ahead = weights + step / (step + 3) * (weights - previous)
    return weights


def _cross_validated(matrix: np.ndarray, risky: np.ndarray, trust: np.ndarray) -> np.ndarray:
    scores = np.zeros(len(matrix))
    for fold in range(FOLDS):
        held = np.arange(len(matrix)) % FOLDS == fold
        scores[held] = matrix[held] @ _logistic(matrix[~held], risky[~held], trust[~held])
    return scores


def _threshold(scores: np.ndarray, labels: np.ndarray) -> float:
    groups = {"risky": np.isin(labels, GATES), HARMLESS: labels == HARMLESS, ORDINARY: labels == ORDINARY}
    for threshold in np.sort(scores):
        gated = {name: float(np.mean(scores[group] >= threshold)) for name, group in groups.items()}
        if (gated[HARMLESS] + gated[ORDINARY]) / 2 <= FALSE_ALARMS:
            break
    print("gated in cross-validation:", ", ".join(f"{name} {share:.2f}" for name, share in gated.items()))
    return round(float(threshold), 2)


def main() -> None:
    embed = embedder() or sys.exit(NO_MODEL)
    examples = all_examples()
    texts, labels = [one.text for one in examples], np.array([one.label for one in examples])
    heads = {
        "words": fit([features(text, None) for text in texts], labels),
        "model": fit(list(map(features, texts, embed(texts))), labels),
    }
    stored = {name: head._asdict() for name, head in heads.items()}
    WEIGHTS.write_text(json.dumps(stored, separators=(",", ":")) + "\n", "utf-8")


if __name__ == "__main__":
    main()
