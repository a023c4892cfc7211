"""Memory as git had it at an earlier time."""

import re
from collections.abc import Iterable
from functools import lru_cache

from retro.core.git.history import list_commits, root_commits
from retro.core.git.refs import reflog
from retro.core.git.repo import Repo
from retro.core.records.rule import Rule
from retro.core.text import words_of

SAME_RULE_OVERLAP = 0.7
# A rewording keeps these; a change of meaning seldom does.
SPECIFICS = re.compile(r"`[^`]+`|\d+|\b(?:not|never|no|avoid)\b|n't\b", re.IGNORECASE)


@lru_cache(maxsize=256)
def commit_at(repo: Repo, branch: str, time: float) -> tuple[str, bool]:
    """Where `branch` stood then. False where history starts later, and its first commit stands in."""
    # The reflog knows when a commit arrived here; the commit's own date only says when it was made.
    for move in reflog(repo, branch):
        if move.time <= time:
            return move.commit, True
    earlier = list_commits(repo, [branch], most=1, until=time, first_parent=True)
    if earlier:
        return earlier[0].sha, True
    return root_commits(repo, branch, first_parent=True)[0], False


def earlier_forms(wanted: Iterable[Rule], rules: Iterable[Rule]) -> list[Rule]:
    """Those of `rules` that are one of `wanted`, though moved or slightly reworded since."""
    shapes = [_shape(rule) for rule in wanted]
    return [rule for rule in rules if any(_alike(_shape(rule), shape) for shape in shapes)]


@lru_cache(maxsize=16_384)
def _shape(rule: Rule) -> tuple[frozenset[str], frozenset[str]]:
    return frozenset(words_of(rule.text).split()), frozenset(SPECIFICS.findall(rule.text.casefold()))


def _alike(one: tuple[frozenset[str], frozenset[str]], other: tuple[frozenset[str], frozenset[str]]) -> bool:
    (words, specifics), (other_words, other_specifics) = one, other
    close = specifics == other_specifics and len(words & other_words) >= SAME_RULE_OVERLAP * len(
        words | other_words
    )
    return close or words == other_words
