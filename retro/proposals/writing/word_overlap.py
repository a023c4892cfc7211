"""Compare two texts by their words and by the names, commands and numbers in them, in any language."""

import re

from retro.core.text import split_words

LIST_NUMBER = re.compile(r"^[ \t>#]*\d+[.)](?=\s)", re.MULTILINE)
ADDRESS = re.compile(r"(?:\b[a-z][a-z+]*://|\bwww\.)[^\s<>()\[\]`\"']*[\w/]", re.IGNORECASE | re.ASCII)
FACT = re.compile(
    r"""`[^`\n]+`                  # a code span
    | (?<![\w-])--?[A-Za-z][\w-]*  # a flag
    | \w+(?:[./_]\w\w+)+           # a path, a version or a dotted name
    | \w*\d\w*                     # a number
    | \b\w*[a-z][A-Z]\w*           # camelCase
    | (?<=[a-z,]\ )[A-Z][a-z]+\b   # a name inside a sentence
    """,
    re.VERBOSE | re.ASCII,
)


def words_in(text: str) -> list[str]:
    """In lower case. The number of a step is no word, since a new step changes it."""
    return split_words(LIST_NUMBER.sub("", text))


def facts_in(text: str) -> list[str]:
    facts = (fact.strip("`") for fact in FACT.findall(LIST_NUMBER.sub("", text)))
    return [fact for fact in dict.fromkeys(facts) if words_in(fact)]


def share_in(part: str, text: str) -> float:
    """How much of `part` is in `text`, word by word, from 0 to 1."""
    words = set(words_in(part))
    return len(words.intersection(words_in(text))) / len(words) if words else 1.0
