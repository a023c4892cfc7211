"""Figures from repositories that a head was not fitted on, decided as the judge decides."""

from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple

import torch

from benchmarks.training.confront.head import Head, States, stacked
from benchmarks.training.confront.items import Item
from benchmarks.training.confront.objective import Targets
from retro.confront.decision import Findings, Match, decide, is_settled
from retro.confront.question import as_rule
from retro.core.records.rule import Verdict


class Outcome(NamedTuple):
    item: Item
    read: list[Match]  # all that search put forward

    @property
    def needed(self) -> list[Match]:
        return self.read[:1] if is_settled(self.read[:1]) else self.read

    @property
    def decision(self) -> Verdict:
        return decide(Findings(as_rule(self.item.lesson), matches=self.needed))


@torch.no_grad()
def outcomes(head: Head, items: list[Item], states: States) -> list[Outcome]:
    targets = Targets(items)
    scores = head.scores(head.standard(stacked(states, targets)), targets).numpy()
    found = []
    for item, rows in zip(items, scores, strict=True):
        matches = []
        for reading, odds in zip(item.readings[: item.found], rows, strict=False):
            # The rule's line stands for its index, which is what an example's targets hold.
            rule = as_rule(reading.text, reading.candidate.place)
            matches.append(Match(rule, reading.candidate.relevance, odds.tolist()))
        found.append(Outcome(item, matches))
    return found


def folds(items: list[Item], count: int) -> list[tuple[list[Item], list[Item]]]:
    """Items to fit on and items to measure on. Each outside memory set is measured in one fold."""
    groups = list(dict.fromkeys(item.group for item in items if item.source != "own"))
    held = [groups[start::count] for start in range(count)]
    return [([x for x in items if x.group not in out], [x for x in items if x.group in out]) for out in held]


def report(title: str, found: list[Outcome]) -> None:
    for source in dict.fromkeys(each.item.source for each in found):
        figures = _figures([each for each in found if each.item.source == source])
        print(
            f"{title}, {source}:",
            ", ".join(f"{name} {value:.3f}" for name, value in figures.items()),
            flush=True,
        )


def _figures(found: list[Outcome]) -> dict[str, float]:
    rows = [(each.item.example, each.decision) for each in found]
    return {
        "accuracy": _share(x.tag == said.tag for x, said in rows),
        "conflict recall": _share(said.tag == x.tag for x, said in rows if x.tag == "CONFLICTS"),
        "precision": _share(said.tag == x.tag for x, said in rows if said.tag == "CONFLICTS"),
        "lost": _share(said.tag == "REDUNDANT" for x, said in rows if x.tag in ("NEW", "CONFLICTS")),
        "right rule": _share(
            said.target.line in x.targets for x, said in rows if said.target and said.tag == x.tag
        ),
        "sure": _share(said.sure for _, said in rows),
        "right when sure": _share(x.tag == said.tag for x, said in rows if said.sure),
        "pairs read": fmean(len(each.needed) for each in found),
    }


def _share(flags: Iterable[bool]) -> float:
    return fmean(list(flags) or [0])
