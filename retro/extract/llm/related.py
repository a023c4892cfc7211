"""Choose the rules that bear on some texts, where a whole memory would not fit in a prompt."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from retro.agents.exchange import estimate_tokens
from retro.core.records.rule import Rule
from retro.core.text import stems

TOKENS_AROUND_A_RULE = 6


def size(rule: Rule) -> int:
    return estimate_tokens(rule.text) + TOKENS_AROUND_A_RULE


class RuleIndex:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self.rules = rules
        self.holders: dict[str, list[int]] = defaultdict(list)
        for number, rule in enumerate(rules):
            for term in set(stems(" ".join((rule.text, rule.lead_in, *rule.section[-1:])))):
                self.holders[term].append(number)

    def related(self, texts: Sequence[str], tokens: int) -> list[Rule]:
        """As many as fit in `tokens`, in memory's order. The texts take turns to pick."""
        chosen: set[int] = set()
        for number in self._in_turn(texts):
            if number not in chosen and (needed := size(self.rules[number])) <= tokens:
                chosen.add(number)
                tokens -= needed
        return [self.rules[number] for number in sorted(chosen)]

    def _in_turn(self, texts: Sequence[str]) -> Iterator[int]:
        for row in zip_longest(*map(self._ranked, texts)):
            yield from (number for number in row if number is not None)

    def _ranked(self, text: str) -> list[int]:
        scores: Counter[int] = Counter()
        for term in sorted(self.holders.keys() & stems(text)):
            rarity = round(100 * math.log(1 + len(self.rules) / len(self.holders[term])))
            scores.update(dict.fromkeys(self.holders[term], rarity))
        return [number for number, _ in scores.most_common()]
