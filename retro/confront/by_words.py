"""Finding the closest rules with no model."""

from collections.abc import Sequence

from retro.confront.context import claim
from retro.confront.decision import Findings
from retro.confront.lexical import TermIndex
from retro.confront.question import MOST_SHOWN, Question
from retro.core.records.rule import Rule

RELATED = 0.25  # the least search score of a rule on the same subject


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
