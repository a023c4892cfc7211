"""The models' part in checking a memory against itself."""

from collections.abc import Sequence
from dataclasses import replace
from heapq import nlargest
from typing import NamedTuple

from retro.confront.context import claim
from retro.confront.contrast import contrast
from retro.confront.decision import Scored, scored
from retro.confront.entries import comparable, says_something
from retro.confront.language import is_english
from retro.confront.models import Models
from retro.confront.premise import Reading
from retro.confront.question import Question, together
from retro.confront.reasons import reason_for
from retro.confront.search import Candidate, Search
from retro.core.records.rule import Rule, Tag, Verdict

LEAST_RELEVANCE = 7.0
SECOND_WITHIN = 1.0  # a rule's second neighbour is read only if it is nearly as close as its first
FEWEST_PAIRS = 120
PAIRS_A_RULE = 0.4
SUSPECT = 0.5  # from here on, the pair is read the other way round too
SURE_CONFLICT = 0.85
AGREEING_CONFLICT = 0.3
SURE_DUPLICATE = 0.9


class Pair(NamedTuple):
    subject: int
    other: Candidate

    def turned(self) -> "Pair":
        clues = self.other.clues
        clues = clues._replace(lesson_aligned=clues.rule_aligned, rule_aligned=clues.lesson_aligned)
        return Pair(self.other.at, Candidate(self.subject, clues, self.other.relevance))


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
    findings = (_finding(search, *each, back) for each, back in zip(suspects.items(), turned, strict=True))
    return list(filter(None, findings))


def _neighbours(search: Search) -> list[Pair]:
    """Each rule with the one or two most like it; the later of the two is the subject."""
    rules = search.rules
    subjects = [at for at, rule in enumerate(rules) if says_something(rule)]
    shortlists = search.shortlists([_against_others(rules, at) for at in subjects])
    pairs: dict[tuple[int, int], Pair] = {}
    for at, shortlist in zip(subjects, shortlists, strict=True):
        for other in shortlist[:2]:
            close = other.relevance >= max(LEAST_RELEVANCE, shortlist[0].relevance - SECOND_WITHIN)
            if close and comparable(rules[at], rules[other.at]):
                pair = Pair(at, other) if other.at < at else Pair(at, other).turned()
                pairs[pair.subject, pair.other.at] = pair
    # The larger a memory, the more rules are close by chance, so only the closest pairs are read.
    most = FEWEST_PAIRS + int(PAIRS_A_RULE * len(rules))
    return nlargest(most, pairs.values(), key=lambda pair: pair.other.relevance)


def _against_others(rules: Sequence[Rule], at: int) -> Question:
    return Question(rules[at], lambda other: other != at and not together(rules[at], rules[other]))


def _read(models: Models, search: Search, pairs: list[Pair]) -> list[Scored]:
    texts = search.statements
    asked = [(claim(search.rules[at]), Reading(other, texts[other.at], {other.at})) for at, other in pairs]
    return [scored(*each, scores) for each, scores in zip(asked, models.pairs.scores(asked), strict=True)]


def _finding(search: Search, pair: Pair, forth: Scored, back: Scored) -> tuple[Rule, Verdict] | None:
    later, earlier = search.rules[pair.subject], search.rules[pair.other.at]
    conflict = sorted(read.chance("CONFLICTS") for read in (forth, back))
    if conflict[1] >= SURE_CONFLICT and conflict[0] >= AGREEING_CONFLICT:
        return _found(later, "CONFLICTS", conflict[1], earlier)
    for rule, read, target in ((later, forth, earlier), (earlier, back, later)):
        if _repeats(rule, read):
            return _found(rule, "REDUNDANT", read.chance("REDUNDANT"), target)
    return None


def _repeats(rule: Rule, read: Scored) -> bool:
    if contrast(rule.text, read.reading.text).numbers or not says_something(rule):
        return False
    return read.chance("REDUNDANT") >= SURE_DUPLICATE


def _found(rule: Rule, tag: Tag, chance: float, target: Rule) -> tuple[Rule, Verdict]:
    verdict = Verdict(tag, True, chance, target)
    return rule, replace(verdict, reason=reason_for(rule, verdict))
