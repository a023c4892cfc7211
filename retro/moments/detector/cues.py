"""Tokens, and the groups in `cues.txt` that they belong to."""

import re
from functools import cache
from pathlib import Path

_TOKEN = re.compile(r"[\u2e80-\ud7af]|[^\W\u2e80-\ud7af]+(?:'[a-z]+)?|[?!]")
_PLAIN = str.maketrans("’？！", "'?!")

Phrase = tuple[tuple[str, ...], str]


def tokens(text: str) -> list[str]:
    """Words, `?` and `!`. In Chinese, Japanese and Korean each character is a token."""
    return _TOKEN.findall((text if text.isascii() else text.translate(_PLAIN)).lower())


@cache
def _phrases() -> dict[str, list[Phrase]]:
    """Phrases and their groups by first token, longest first."""
    by_start: dict[str, list[Phrase]] = {}
    group = ""
    for line in Path(__file__).with_name("cues.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            group = line.strip("[]")
        elif line and not line.startswith("#"):
            for phrase in map(tokens, line.split(",")):
                by_start.setdefault(phrase[0], []).append((tuple(phrase), group))
    for phrases in by_start.values():
        phrases.sort(key=lambda entry: -len(entry[0]))
    return by_start


def cues(words: list[str]) -> list[tuple[int, str]]:
    """The position and group of each phrase among `words`."""
    known, found, free = _phrases(), [], 0
    for at, word in enumerate(words):
        if word in known and at >= free:
            for phrase, group in known[word]:
                if len(phrase) == 1 or tuple(words[at : at + len(phrase)]) == phrase:
                    found.append((at, group))
                    free = at + len(phrase)
                    break
    return found
