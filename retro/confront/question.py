"""What a judge is asked, and the answers that need no judge: rules in the very same words."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from retro.confront.context import is_forbidden
from retro.confront.scope import scopes_disjoint
from retro.confront.words import copy_key
from retro.core.records.rule import Rule

MOST_SHOWN = 3  # closest rules, beside an unsure verdict


class Question(NamedTuple):
    """One statement, to be compared with those rules whose index `admits` accepts."""

    subject: Rule
    admits: Callable[[int], bool] = lambda index: True
    least_relevance: float = -math.inf  # a rule that search ranks lower is not read
    typed: bool = False  # the person wrote it, with `learn`

    def meets(self, index: int, rule: Rule) -> bool:
        return self.admits(index) and not scopes_disjoint(self.subject.scope, rule.scope)


def as_rule(sentence: str, line: int = 0) -> Rule:
    return Rule(sentence, "", line, line, kind="sentence", origin="lesson")


def against_earlier(rules: Sequence[Rule], place: int) -> Question:
    """One of the rules against those before it, but for the ones that it is read together with."""
    return Question(rules[place], lambda other: other < place and not together(rules[place], rules[other]))


def together(one: Rule, other: Rule) -> bool:
    """Sentences of one paragraph, or an item and its lead-in, qualify each other by design."""
    if not one.path or one.path != other.path or one.section != other.section:
        return False
    return (
        bool(one.block and one.block == other.block) or one.text == other.lead_in or other.text == one.lead_in
    )


class Copies:
    """Finds rules that are word for word the same, some of which the models would miss."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules
        self._places: dict[tuple[str, bool], list[int]] = defaultdict(list)
        for index, rule in enumerate(rules):
            for text in {rule.text, rule.block} - {""}:
                self._places[copy_key(text), is_forbidden(rule)].append(index)

    def of(self, rule: Rule, question: Question) -> list[Rule]:
        """The copies of `rule` among the rules that the question meets."""
        places = self._places.get((copy_key(rule.text), is_forbidden(rule)), [])
        return [
            self._rules[index] for index in dict.fromkeys(places) if question.meets(index, self._rules[index])
        ]
