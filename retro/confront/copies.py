"""Rules that are word for word the same. No model is needed for them, and models miss some."""

from collections import defaultdict
from collections.abc import Sequence

from retro.confront.context import is_forbidden
from retro.confront.question import Question
from retro.confront.words import copy_key
from retro.core.records.rule import Rule


class Copies:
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
