"""Find the pairs of rules in one memory that contradict or repeat each other, with the local models."""

import re
from collections.abc import Sequence
from dataclasses import replace
from heapq import nlargest
from typing import NamedTuple

from retro.confront.context import claim, says_something
from retro.confront.decision import Match, decide_pair
from retro.confront.language import is_english
from retro.confront.load_models import Models
from retro.confront.premise import Reading
from retro.confront.question import Question, together
from retro.confront.reasons import reason_for
from retro.confront.search import Candidate, Search
from retro.confront.words import contrast, plain, terms, wording
from retro.core.records.rule import Rule, Verdict

LEAST_RELEVANCE = 7.0
SECOND_WITHIN = 1.0  # a rule's second neighbour is read only if it is nearly as close as its first
FEWEST_PAIRS = 120
PAIRS_A_RULE = 0.4
SUSPECT = 0.5  # from here on, the pair is read the other way round too
LABEL = re.compile(r"((?:`[^`]+`|[^`:]){1,40}?)(?::| [-–—]| ->| →) ")


class Pair(NamedTuple):
    subject: int
    other: Candidate

    def turned(self) -> "Pair":
        return Pair(self.other.place, self.other.turned()._replace(place=self.subject))


def find_clashes(models: Models, rules: Sequence[Rule]) -> list[tuple[Rule, Verdict]]:
    rules = [rule for rule in rules if is_english(rule.text, models.similarity.model.knows)]
    search = Search(rules, models.similarity, models.pairs.ranker)
    pairs = _neighbours(search)
    suspects = {
        pair: read
        for pair, read in zip(pairs, _read(models, search, pairs), strict=True)
        if max(read.chance("CONFLICTS"), read.chance("REDUNDANT")) >= SUSPECT
    }
    turned = _read(models, search, [pair.turned() for pair in suspects])
    found = []
    for forth, back in zip(suspects.values(), turned, strict=True):
        if decided := decide_pair(forth, back):
            rule, verdict = decided
            found.append((rule, replace(verdict, reason=reason_for(rule, verdict))))
    return found


def _neighbours(search: Search) -> list[Pair]:
    """Each rule with the one or two most like it; the later of the two is the subject."""
    rules = search.rules
    subjects = [index for index, rule in enumerate(rules) if says_something(rule)]
    shortlists = search.shortlists([_against_others(rules, index) for index in subjects])
    pairs: dict[tuple[int, int], Pair] = {}
    for index, shortlist in zip(subjects, shortlists, strict=True):
        for other in shortlist[:2]:
            close = other.relevance >= max(LEAST_RELEVANCE, shortlist[0].relevance - SECOND_WITHIN)
            if close and _comparable(rules[index], rules[other.place]):
                pair = Pair(index, other) if other.place < index else Pair(index, other).turned()
                pairs[pair.subject, pair.other.place] = pair
    # The larger a memory, the more rules are close by chance, so only the closest pairs are read.
    most = FEWEST_PAIRS + int(PAIRS_A_RULE * len(rules))
    return nlargest(most, pairs.values(), key=lambda pair: pair.other.relevance)


def _against_others(rules: Sequence[Rule], index: int) -> Question:
    return Question(rules[index], lambda other: other != index and not together(rules[index], rules[other]))


def _read(models: Models, search: Search, pairs: list[Pair]) -> list[Match]:
    rules, texts = search.rules, search.statements
    asked = [
        (claim(rules[subject]), Reading(other, texts[other.place], {other.place})) for subject, other in pairs
    ]
    scores = zip(pairs, models.pairs.scores(asked), strict=True)
    return [Match(rules[other.place], other.relevance, *odds) for (_, other), odds in scores]


def _comparable(one: Rule, other: Rule) -> bool:
    """Not an override, nor two entries with different labels, as in "Parser: `a/`" and "Binder: `b/`"."""
    if _overrides(one, other):
        return False
    labels = [LABEL.match(plain(rule.text)) for rule in (one, other)]
    if not (labels[0] and labels[1]) or wording(one.text).roles & wording(other.text).roles:
        return True
    first, second = set(terms(labels[0][1])), set(terms(labels[1][1]))
    return first <= second or second <= first


def _overrides(one: Rule, other: Rule) -> bool:
    """A folder's file may pick another tool or number than the files above it."""
    if one.scope == other.scope:
        return False
    seen = contrast(one.text, other.text)
    return bool(seen.rivals or seen.numbers)
