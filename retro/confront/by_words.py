"""Find the closest rules by the terms that they share with a lesson. It needs no model."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from retro.confront.context import claim
from retro.confront.decision import Findings
from retro.confront.question import MOST_SHOWN, Question
from retro.confront.rivals import ROLE_OF
from retro.confront.words import terms
from retro.core.records.rule import Rule

RELATED = 0.25  # the least search score of a rule on the same subject
SATURATION = 1.2
LENGTH_WEIGHT = 0.5


def find_by_words(questions: Sequence[Question], rules: Sequence[Rule]) -> list[Findings]:
    index = TermIndex([claim(rule) for rule in rules])
    found = []
    for question in questions:
        scores = index.scores(claim(question.subject))
        ranked = sorted(scores, key=lambda place: -scores[place])
        related = [place for place in ranked if scores[place] >= RELATED]
        closest = [rules[place] for place in related if question.meets(place, rules[place])]
        found.append(Findings(question.subject, closest=closest[:MOST_SHOWN]))
    return found


class TermIndex:
    """BM25."""

    def __init__(self, texts: Sequence[str]) -> None:
        counts = [Counter(_search_terms(text)) for text in texts]
        self._size = len(texts)
        usual_length = max(1.0, sum(count.total() for count in counts) / max(1, len(counts)))
        self._postings: dict[str, list[tuple[int, float]]] = defaultdict(list)
        for index, count in enumerate(counts):
            damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * count.total() / usual_length)
            for term, times in count.items():
                self._postings[term].append((index, times * (SATURATION + 1) / (times + damping)))

    def rarity(self, term: str) -> float:
        # A memory of three rules says little about which words are common, so it counts as larger.
        holders = len(self._postings.get(term, ()))
        return math.log(1 + (max(self._size, 30) - holders + 0.5) / (holders + 0.5))

    def scores(self, text: str) -> dict[int, float]:
        """By the index of each rule that shares a term; about 1 for one that has them all."""
        rarities = {term: self.rarity(term) for term in _search_terms(text)}
        total = sum(rarities.values())
        found: dict[int, float] = defaultdict(float)
        for term, rarity in rarities.items():
            for index, weight in self._postings.get(term, ()):
                found[index] += weight * rarity / total
        return found


def _search_terms(text: str) -> list[str]:
    """A tool's role is a term too, so that a lesson about yarn finds the rule about pnpm."""
    found = terms(text)
    return found + sorted({f"role:{ROLE_OF[term]}" for term in found if term in ROLE_OF})
