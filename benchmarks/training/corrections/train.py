"""Train the correction detector, and write `retro/sessions/moments/weights.bin`.

    python -m benchmarks.training.corrections.train --data FOLDER

The folder holds messages.tar.xz and transcripts.tar.xz. `docs/figures.md` credits their sources.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from benchmarks.harness import options, unpacked
from benchmarks.training.corrections.data import (
    OWN,
    Example,
    message_examples,
    own_examples,
    transcript_examples,
)
from retro.sessions.moments.corrections import WEIGHTS_FILE, Weights, packed
from retro.sessions.moments.features import features

# A feature of one session alone teaches nothing general, and its hash would say something about that text.
MIN_SESSIONS = 2
PENALTIES = (12.0, 2.0, 8.0)  # L2, for correction, preference and lasting
BORDERLINE_WEIGHT = 0.6
OWN_WEIGHT = 0.8
STEPS = 250


def fit(examples: Sequence[Example]) -> Weights:
    seen = [[(key, bag.value) for bag in features(e.turn) for key in sorted(bag.hashes())] for e in examples]
    sessions = defaultdict(set)
    for example, found in zip(examples, seen, strict=True):
        for key, _ in found:
            sessions[key].add(example.session)
    column = {
        key: at for at, key in enumerate(k for k in sorted(sessions) if len(sessions[k]) >= MIN_SESSIONS)
    }
    cells = [
        (row, column[key], value) for row, found in enumerate(seen) for key, value in found if key in column
    ]
    matrix = [np.array(part) for part in zip(*cells, strict=True)]
    trust = np.array(
        [OWN_WEIGHT if e.group == OWN else BORDERLINE_WEIGHT if e.borderline else 1 for e in examples]
    )
    labels = np.array([(e.label == "correction", e.label == "preference", e.lasting) for e in examples])
    heads = [_logistic(*matrix, labels[:, head], trust, penalty) for head, penalty in enumerate(PENALTIES)]
    return {key: tuple(float(head[at]) for head in heads) for key, at in column.items()}


def _logistic(rows, columns, values, labels, trust, penalty):
    """Accelerated gradient descent on a sparse matrix, with a step for each column that cannot overshoot."""
    curvature = np.bincount(columns, values * (np.bincount(rows, values) * trust)[rows]) / 4 + penalty
    weights = ahead = np.zeros(len(curvature))
    for step in range(STEPS):
        chance = 1 / (1 + np.exp(-np.bincount(rows, values * ahead[columns])))
        gradient = np.bincount(columns, values * (trust * (chance - labels))[rows]) + penalty * ahead
        weights, previous = ahead - gradient / curvature, weights
        ahead = weights + step / (step + 3) * (weights - previous)
    return weights


def main() -> None:
    data = options(__doc__).parse_args().data
    with unpacked(data, "messages") as messages, unpacked(data, "transcripts") as transcripts:
        if messages and transcripts:
            examples = [*message_examples(messages), *transcript_examples(transcripts), *own_examples()]
            weights = fit(examples)
            WEIGHTS_FILE.write_bytes(packed(weights))
            print(f"{len(weights)} features from {len(examples)} examples")


if __name__ == "__main__":
    main()
