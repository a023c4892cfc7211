"""Find the few rules that a statement may be about."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from retro.confront.by_words import TermIndex
from retro.confront.context import claim, statement, surroundings
from retro.confront.models.similarity import Similarity
from retro.confront.models.weights import Array
from retro.confront.question import Question
from retro.confront.words import wording
from retro.core.records.rule import Rule

SHORTLIST = 8
CONTEXT_WEIGHT = 0.5


class Clues(NamedTuple):
    """What the ranker weighs."""

    cosine: float
    words: float
    words_around: float
    lesson_aligned: float
    rule_aligned: float
    same_role: float
    is_command: float
    length: float


class Candidate(NamedTuple):
    place: int  # among the rules
    clues: Clues
    relevance: float

    def turned(self) -> "Candidate":
        """With the lesson and the rule in each other's place."""
        clues = self.clues
        swapped = clues._replace(lesson_aligned=clues.rule_aligned, rule_aligned=clues.lesson_aligned)
        return self._replace(clues=swapped)


def _ranked(question: Question, found: list[Candidate]) -> list[Candidate]:
    near = (each for each in found if each.relevance >= question.least_relevance or each.clues.same_role)
    return sorted(near, key=lambda candidate: -candidate.relevance)


class Search:
    def __init__(self, rules: Sequence[Rule], similarity: Similarity, ranker: Array) -> None:
        self.rules = rules
        self.statements = [statement(rule) for rule in rules]
        self.vectors = similarity.vectors(self.statements)
        self._words = TermIndex(self.statements)
        self._around = TermIndex([surroundings(rule) for rule in rules])
        self._similarity = similarity
        self._ranker = ranker

    def shortlists(self, questions: Sequence[Question]) -> list[list[Candidate]]:
        """For each question, the likeliest rules that it meets, best first."""
        texts = [claim(question.subject) for question in questions]
        vectors = self._similarity.vectors(texts)
        rough = [self._rough(*each) for each in zip(questions, texts, vectors, strict=True)]
        pairs = []
        for text, found in zip(texts, rough, strict=True):
            pairs += [(text, self.statements[place]) for place in found]
        aligned = iter(self._similarity.alignments(pairs).tolist())
        shortlists = []
        for question, text, found in zip(questions, texts, rough, strict=True):
            candidates = []
            for place, scores in found.items():
                candidates.append(self._candidate(text, place, [*scores, *next(aligned)]))
            shortlists.append(_ranked(question, candidates))
        return shortlists

    def _rough(self, question: Question, text: str, vector: Array) -> dict[int, list[float]]:
        """The best rules by the scores that cost nothing for each rule, with those scores."""
        scores = np.zeros((3, len(self.rules)))
        scores[0] = self.vectors @ vector
        for row, index in ((1, self._words), (2, self._around)):
            found = index.scores(text)
            scores[row, list(found)] = list(found.values())
        order = np.argsort(-(scores[0] + scores[1] + CONTEXT_WEIGHT * scores[2]), kind="stable").tolist()
        return {
            place: scores[:, place].tolist() for place in islice(self._distinct(question, order), SHORTLIST)
        }

    def _distinct(self, question: Question, order: list[int]) -> Iterator[int]:
        seen = set()
        for place in order:
            if self.statements[place] not in seen and question.meets(place, self.rules[place]):
                seen.add(self.statements[place])
                yield place

    def _candidate(self, text: str, place: int, scores: list[float]) -> Candidate:
        same_role = bool(wording(text).roles & wording(self.statements[place]).roles)
        shape = same_role, self.rules[place].kind == "command", math.log(1 + len(self.statements[place])) / 10
        clues = Clues._make([*scores, *shape])
        return Candidate(place, clues, float(self._ranker @ clues))
