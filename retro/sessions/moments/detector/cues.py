"""Tokens, and the groups in `cues.txt` that they belong to."""

import re
from bisect import insort
from functools import cache
from itertools import compress, count
from pathlib import Path

_WIDE = re.compile(r"[^\x00-\x7f]+")
# Bytes that are no part of a word become spaces, which is several times faster than a pattern.
_SEPARATORS = bytes(b if b > 127 or chr(b).isalnum() or chr(b) in "'_?!" else 32 for b in range(256))

# For a first token: its group as a phrase of its own, and by second token the longer phrases, longest first.
Entry = tuple[list[str], dict[str, list[tuple[list[str], str]]]]


def tokens(text: str) -> list[str]:
    """Words, `?` and `!`. In Chinese, Japanese and Korean each character is a token."""
    if not text.isascii():
        text = _WIDE.sub(_spaced, text)
    plain = text.lower().encode().translate(_SEPARATORS).decode()
    return plain.replace("?", " ? ").replace("!", " ! ").replace(" '", " ").replace("' ", " ").split()


def _spaced(run: re.Match[str]) -> str:
    return "".join(map(_wide_character, run[0]))


@cache
def _wide_character(character: str) -> str:
    if not character.isalnum():
        return {"’": "'", "？": "?", "！": "!"}.get(character, " ")
    return f" {character} " if "\u2e80" <= character <= "\ud7af" else character


@cache
def _phrases() -> dict[str, Entry]:
    known: dict[str, Entry] = {}
    group = ""
    for line in Path(__file__).with_name("cues.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            group = line.strip("[]")
        elif line and not line.startswith("#"):
            for phrase in map(tokens, line.split(",")):
                alone, longer = known.setdefault(phrase[0], ([], {}))
                if len(phrase) == 1:
                    alone.append(group)
                else:
                    insort(longer.setdefault(phrase[1], []), (phrase, group), key=lambda one: -len(one[0]))
    return known


def cues(words: list[str]) -> list[tuple[int, str]]:
    """The position and group of each phrase among `words`."""
    known, found, free = _phrases(), [], 0
    following = [*words[1:], ""]
    for at in compress(count(), map(known.__contains__, words)):
        if at < free:
            continue
        alone, longer = known[words[at]]
        for phrase, group in longer.get(following[at], ()):
            if words[at : at + len(phrase)] == phrase:
                found.append((at, group))
                free = at + len(phrase)
                break
        else:
            if alone:
                found.append((at, alone[0]))
    return found
