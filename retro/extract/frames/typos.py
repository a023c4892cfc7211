"""Slips of the keyboard in the words that a rule hangs on: "shuold", "alwyas", "conosle"."""

import re
from collections.abc import Iterator
from functools import cache

from retro.extract.frames.grammar import entries, read_table

LONG_WORD = 6  # a shorter word with a letter lost is too often another word
_WORD = re.compile(r"(?<![\w./'-])[A-Za-z]{2,}(?![\w/'-]|\.\w)")


def _slips(word: str) -> Iterator[str]:
    for at in range(len(word) - 1):
        yield word[:at] + word[at + 1] + word[at] + word[at + 2 :]
        if len(word) >= LONG_WORD and at:
            yield word[:at] + word[at + 1 :]
            yield word[:at] + word[at] + word[at:]


@cache
def _intended(language: str) -> dict[str, str]:
    table = read_table(language).get("typos", {})
    words, real = entries(table.get("mended", "")), entries(table.get("real", ""))
    return {slip: word for word in words for slip in _slips(word) if slip not in (*words, *real)}


def mended(sentence: str, language: str) -> str:
    intended = _intended(language)
    return _WORD.sub(lambda word: intended.get(word[0].lower(), word[0]), sentence)
