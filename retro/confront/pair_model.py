"""Scores for how a lesson stands to one rule, from an NLI model that was tuned for the job."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from retro.confront.models.cache import ResultCache
from retro.confront.models.deberta import Deberta, PairTokenizer
from retro.confront.models.weights import Array
from retro.confront.premise import Reading
from retro.confront.rivals import ROLE_OF
from retro.confront.words import contrast, wording
from retro.core.records.user import Progress

TUNED_WEIGHTS = Path(__file__).with_name("judge.npz")  # made by benchmarks/training/confront/train.py
PAIRS_AT_ONCE = 128  # their states take about 25 MB
TASK = "Confronting"


class Odds(NamedTuple):
    """The log-odds against NEW of EXTENDS, CONFLICTS and REDUNDANT."""

    full: list[float]
    unaided: list[float]  # without the list of rival tools


class PairModel:
    def __init__(self, folder: Path, cache: ResultCache, progress: Progress) -> None:
        with np.load(TUNED_WEIGHTS) as stored:
            self._tuned = {name: stored[name].astype(np.float32) for name in stored.files}
        self.ranker = self._tuned["ranker"]
        self._kind = hashlib.sha256(TUNED_WEIGHTS.read_bytes()).hexdigest()
        self._folder = folder
        self._cache = cache
        self._progress = progress

    def scores(self, asked: Sequence[tuple[str, Reading]]) -> list[Odds]:
        read = self._cache.get(self._kind, [(reading.text, lesson) for lesson, reading in asked], self._read)
        found = []
        for scores, (lesson, reading) in zip(read, asked, strict=True):
            features = [side_features(lesson, reading), side_features(lesson, reading, rivals=False)]
            found.append(Odds(*(scores + np.array(features) @ self._tuned["side"]).tolist()))
        return found

    @cached_property
    def _tokenize(self) -> PairTokenizer:
        return PairTokenizer(self._folder)

    def _read(self, pairs: list[tuple[str, str]]) -> Iterator[list[Array]]:
        for start in range(0, len(pairs), PAIRS_AT_ONCE):
            yield self._read_some(pairs[start : start + PAIRS_AT_ONCE], start, len(pairs))
        self._progress(TASK, 1, 1)

    def _read_some(self, pairs: list[tuple[str, str]], done: int, total: int) -> list[Array]:
        def report(share: float) -> None:
            self._progress(TASK, round(100 * (done + share * len(pairs))), 100 * total)

        report(0)  # the tokenizer takes a while to load
        tokens = [self._tokenize(*pair) for pair in pairs]
        layers = [int(number) for number in self._tuned["layers"]]
        states = Deberta(self._folder, self._tuned).pooled_states(tokens, layers, report)
        return list((states.reshape(len(pairs), -1) - self._tuned["centre"]) @ self._tuned["readout"])


def side_features(lesson: str, reading: Reading, rivals: bool = True) -> list[float]:
    seen, clues = contrast(lesson, reading.text), reading.candidate.clues
    if not rivals:
        seen = seen._replace(rivals=None)
    overlap = min(seen.lesson_covered, seen.rule_covered)
    rest_covered = rest_share(lesson, reading.text)
    return [
        1.0,
        min(reading.candidate.relevance, 16) / 4,
        clues.cosine * 3,
        clues.lesson_aligned * 3,
        clues.rule_aligned * 3,
        seen.lesson_covered * 2,
        seen.rule_covered * 2,
        bool(seen.opposed) * overlap * 2,
        bool(seen.rivals),
        bool(seen.numbers),
        bool(seen.new_code),
        bool(seen.rivals) * rest_covered * 2,
        bool(seen.numbers) * rest_covered * 2,
        bool(seen.opposed & ROLE_OF.keys()) * 2,
        (seen.lesson_covered == 1 and not seen.differs) * 2,
    ]


def rest_share(lesson: str, rule: str) -> float:
    """The share of the lesson's terms that the rule has too, tools and numbers aside."""
    rest = {term for term in wording(lesson).terms if term not in ROLE_OF and not term[0].isdigit()}
    return len(rest & wording(rule).terms) / len(rest) if rest else 1.0
