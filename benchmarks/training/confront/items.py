"""Labelled lessons as the judge meets them: each with the rules that search puts before the pair model."""

import zlib
from typing import NamedTuple

import numpy as np

from benchmarks.training.confront.data import HEAD_ONLY, Example, Problem
from benchmarks.training.confront.ranker import shortlists
from retro.confront.context import statement
from retro.confront.models.similarity import Similarity
from retro.confront.premise import GAP, Reading, premise, readings
from retro.confront.question import as_rule
from retro.confront.search import Candidate
from retro.core.records.rule import Rule

TRAINING_GAP = 2.5
FAR_RULE_EVERY = 6  # one lesson in so many also meets a rule that has little to do with it


class Item(NamedTuple):
    group: str
    source: str
    example: Example
    lesson: str
    readings: list[Reading]
    found: int  # how many of the readings the judge may read; the others are for training only

    @property
    def is_tuned_on(self) -> bool:
        return self.source == "own" and not self.group.startswith(HEAD_ONLY)

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return [(reading.text, self.lesson) for reading in self.readings]

    @property
    def right(self) -> list[bool]:
        return [not self.example.targets.isdisjoint(reading.covers) for reading in self.readings]


def make_items(problems: list[Problem], similarity: Similarity, ranker: np.ndarray) -> list[Item]:
    return [
        _item(problem, example, shortlist)
        for problem in problems
        for example, shortlist in zip(problem.examples, shortlists(problem, similarity, ranker), strict=True)
        if shortlist
    ]


def _item(problem: Problem, example: Example, shortlist: list[Candidate]) -> Item:
    lesson = statement(as_rule(example.lesson))
    found = readings(lesson, problem.rules, shortlist, TRAINING_GAP)
    covered = set().union(*(reading.covers for reading in found))
    rest = [candidate for candidate in shortlist if candidate.place not in covered]
    extra = [] if covered & example.targets else [each for each in rest if each.place in example.targets][:1]
    if zlib.crc32(lesson.encode()) % FAR_RULE_EVERY == 0:
        extra += [each for each in rest if each.place not in example.targets][-1:]
    more = [_alone(lesson, problem.rules, candidate) for candidate in extra]
    judged = readings(lesson, problem.rules, shortlist, GAP)  # the start of `found`
    return Item(problem.name, problem.source, example, lesson, found + more, len(judged))


def _alone(lesson: str, rules: list[Rule], candidate: Candidate) -> Reading:
    return Reading(candidate, *premise(lesson, rules, candidate.place, ()))
