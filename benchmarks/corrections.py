"""How well retro finds corrections, on authors that the detector was not trained on.

python -m benchmarks.corrections --data FOLDER
"""

import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import figure, options, unpacked
from benchmarks.training.corrections.data import (
    Example,
    message_examples,
    own_examples,
    transcript_examples,
)
from benchmarks.training.corrections.train import fit
from retro.extract.builtin.messages import WORTH_ASKING
from retro.sessions.moments import corrections
from retro.sessions.moments.corrections import Weights, chances, shipped
from retro.sessions.moments.features import features

# Owners whose messages were not read while the detector's cues were written.
UNREAD = ("armelhbobdad", "jdx")


class Outcome(NamedTuple):
    group: str
    origin: str
    found: bool
    wanted: bool


def report(name: str, outcomes: Iterable[Outcome], target: str = "") -> None:
    pairs = [(outcome.found, outcome.wanted) for outcome in outcomes]
    hits = sum(found and wanted for found, wanted in pairs)
    found, wanted = sum(pair[0] for pair in pairs), sum(pair[1] for pair in pairs)
    shares = f"P {hits / max(found, 1):.2f} ({hits}/{found})  R {hits / max(wanted, 1):.2f} ({hits}/{wanted})"
    figure(name, f"{shares}  F1 {2 * hits / max(found + wanted, 1):.2f}", target)


def report_splits(name: str, outcomes: Sequence[Outcome], target: str) -> None:
    report(f"{name}, all", outcomes, target)
    report(f"{name}, transcripts", (o for o in outcomes if o.origin == "transcripts"))
    report(f"{name}, messages of the authors read", (o for o in outcomes if _was_read(o)))
    report(f"{name}, messages of the unread authors", (o for o in outcomes if o.group in UNREAD))


def _was_read(outcome: Outcome) -> bool:
    return outcome.origin == "messages" and outcome.group not in UNREAD


def judged(example: Example, weights: Weights) -> Outcome:
    kind = corrections.decide(chances(features(example.turn), weights)).kind
    return Outcome(example.group, example.origin, kind == "correction", example.label == "correction")


def asked_about(example: Example, weights: Weights) -> Outcome:
    """Whether the detector alone, with no sign such as "always", makes it an open question."""
    judgement = corrections.decide(chances(features(example.turn), weights))
    is_asked = judgement.kind != "other" and judgement.lasting >= WORTH_ASKING
    return Outcome(example.group, example.origin, is_asked, example.lasting)


def measure(data: Path | None) -> None:
    with unpacked(data, "messages") as messages, unpacked(data, "transcripts") as transcripts:
        if not (messages and transcripts):
            return
        said, own = list(message_examples(messages)), list(own_examples())
        real = [*said, *transcript_examples(transcripts)]
        groups = sorted({example.group for example in real})
        folds = {group: fit([e for e in (*real, *own) if e.group != group]) for group in groups}
        outcomes = [judged(example, folds[example.group]) for example in real]
        report_splits("corrections", outcomes, "F1 0.65")
        report("open questions that hold a rule", (asked_about(each, folds[each.group]) for each in real))
        for group in groups:
            report(f"  {group}", (outcome for outcome in outcomes if outcome.group == group))
        start = time.process_time()
        for example in real:
            judged(example, shipped())
        figure(
            "detector, CPU microseconds for a message", round((time.process_time() - start) / len(real) * 1e6)
        )


if __name__ == "__main__":
    measure(options(__doc__).parse_args().data)
