"""The text that the pair model reads for a rule: the rule, and the neighbour that completes it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from retro.confront.context import statement
from retro.confront.scope import named_folders
from retro.confront.search import Candidate
from retro.confront.words import plain
from retro.core.records.rule import Rule

ABOUT_ORDER = re.compile(
    r"\b(?:before|after|afterwards|first|then|last|until|once|ahead|prior)\b", re.IGNORECASE
)
GAP = 1.5  # how far below the best rule's relevance another is still read
NEAR_RANKS = 4  # a neighbour is read too if search ranks it this high
MAX_JOINED_WORDS = 50
INTRODUCED_WORDS = 14
MAX_LIST_LINES = 30
MOST_READ = 3


class Reading(NamedTuple):
    candidate: Candidate
    text: str
    covers: set[int]  # the indexes of the rules in the text


def premise(lesson: str, rules: Sequence[Rule], place: int, ranked: Sequence[int]) -> tuple[str, set[int]]:
    """The text for the rule at `place`, and the rules that it covers. `ranked` is the lesson's shortlist."""
    text, covers = _with_neighbour(lesson, rules, place, ranked)
    # The model can't see where a rule's file lies, and would take the lesson's folder for an addition.
    if rules[place].scope and (folders := named_folders(lesson)) and folders[0] not in text:
        text = f"In `{folders[0]}/`: {text}"
    return text, covers


def _with_neighbour(
    lesson: str, rules: Sequence[Rule], place: int, ranked: Sequence[int]
) -> tuple[str, set[int]]:
    rule = rules[place]
    for other in ranked[:NEAR_RANKS]:
        first, second = (rules[index] for index in sorted((place, other)))
        if joint := other != place and _joint(lesson, first, second, abs(place - other)):
            text = f"{statement(first).rstrip('.')}{joint}{plain(second.text)}"
            if len(text.split()) <= MAX_JOINED_WORDS:
                return text, {place, other}
    return f"{statement(rule)} {_introduced(rules, place)}".strip(), {place}


def _joint(lesson: str, first: Rule, second: Rule, distance: int) -> str:
    """What joins two steps of one list, or two sentences in a row; empty for other rules."""
    if (first.path, first.section) != (second.path, second.section):
        return ""
    in_one_list = 0 < first.step < second.step and second.line - first.line <= MAX_LIST_LINES
    if in_one_list and ABOUT_ORDER.search(lesson):
        return ". After that: "
    return ". " if distance == 1 and first.block and first.block == second.block else ""


def _introduced(rules: Sequence[Rule], place: int) -> str:
    """The start of what follows a rule that ends in a colon."""
    text = rules[place].text
    if not text.rstrip("*_").endswith(":"):
        return ""
    items = [plain(rule.text) for rule in rules[place + 1 : place + 4] if rule.lead_in == text]
    return " ".join("; ".join(items).split()[:INTRODUCED_WORDS])


def readings(lesson: str, rules: Sequence[Rule], shortlist: Sequence[Candidate], gap: float) -> list[Reading]:
    """The best few candidates, down to `gap` below the first, with none read twice."""
    ranked = [candidate.place for candidate in shortlist]
    found: list[Reading] = []
    for candidate in shortlist:
        if len(found) == MOST_READ or candidate.relevance < shortlist[0].relevance - gap:
            break
        if not any(candidate.place in reading.covers for reading in found):
            found.append(Reading(candidate, *premise(lesson, rules, candidate.place, ranked)))
    return found
