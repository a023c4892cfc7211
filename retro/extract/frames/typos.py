"""Slips of the keyboard in English words: "shuold", "posible", "commited"."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from string import ascii_lowercase

from retro.extract.frames.grammar import entries, grammar_of, read_table

COMMON = 500  # how often the spell checker has counted a word that a slip may be mended to
SHORT_WORD = 5  # below this, a slip is too often a name or an abbreviation
LONG_WORD = 6  # and below this, so is a word with a letter lost
VOWELS = "aeiou"
# A capital marks a name, except at the start of a sentence.
_WORD = re.compile(r"(?<![\w./'@-])(?:^[A-Z]|[a-z])[a-z]{1,19}(?![\w/'(-]|\.\w)")


def _swaps(word: str) -> Iterator[str]:
    return (word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(len(word) - 1))


def _repairs(word: str) -> Iterator[str]:
    """What may have been meant: two letters swapped, one doubled or lost, or the wrong vowel."""
    yield from _swaps(word)
    for at in range(1, len(word) if len(word) >= LONG_WORD else 0):
        ahead, letter, behind = word[:at], word[at], word[at + 1 :]
        yield from (ahead + lost + letter + behind for lost in ascii_lowercase)
        if letter == ahead[-1]:
            yield ahead + behind
        if letter in VOWELS and behind and len(word) > LONG_WORD:
            yield from (ahead + vowel + behind for vowel in VOWELS)


@cache
def _dictionary() -> tuple[frozenset[str], frozenset[str]]:
    """The words that a slip is mended to, and all that are right as they are."""
    from spellchecker import SpellChecker

    counts = SpellChecker().word_frequency.dictionary
    common = (word for word, count in counts.items() if count >= COMMON)
    table = read_table("en")["typos"]
    meant = frozenset((*common, *entries(table["trade"]), *grammar_of("en").verbs.forms))
    return meant, meant.union(counts, entries(table["names"]))


@cache
def _likeliest() -> dict[str, str]:
    return {slip: word for word in entries(read_table("en")["typos"]["likeliest"]) for slip in _swaps(word)}


@lru_cache(maxsize=4096)
def _readings(word: str) -> frozenset[str]:
    """Empty for a word that is right, or that is like no other."""
    meant, known = _dictionary()
    if word in known:
        return frozenset()
    if word in _likeliest():
        return frozenset([_likeliest()[word]])
    return meant.intersection(_repairs(word) if len(word) >= SHORT_WORD else ())


def mended(sentence: str) -> str:
    def mend(word: re.Match[str]) -> str:
        readings = _readings(word[0].lower())
        return min(readings) if len(readings) == 1 else word[0]

    return _WORD.sub(mend, sentence)


def is_everyday(word: str) -> bool:
    return word.lower() in _dictionary()[0]


def has_slip(text: str) -> bool:
    return any(_readings(word.lower()) for word in _WORD.findall(text))
