"""The folders in which a rule holds."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from retro.confront.words import plain
from retro.core.records.rule import Rule

LIMITER = r"\b(?:in|inside|under|within|for|on)\s+(?:the\s+)?"
FOLDER = re.compile(
    LIMITER + r"`?(?:\./)?([\w.@-]+(?:/[\w.@-]+)*)(?:/`?(?![\w*{<])|`? (?:folder|directory))", re.I
)
# After these verbs a folder or language is what the rule prescribes, and no limit on it.
PLACING = re.compile(
    r"\b(?:put|place|keep|store|save|live|land|sit|go|belong|add|create|generate|write|written|define"
    r"|declare|document|register|implement|move|is|are|look|find|search)(?:s|d|es|ed)?\b",
    re.IGNORECASE,
)


def scopes_disjoint(one: Sequence[str], other: Sequence[str]) -> bool:
    """Whether two lists of folders or globs share no file. An empty list stands for all files."""
    return bool(one and other) and not any(_overlap(first, second) for first in one for second in other)


def names_another_folder(sentence: str, rule: Rule) -> bool:
    """Whether the sentence limits itself to a folder in which the rule's file is not loaded."""
    return scopes_disjoint(named_folders(sentence), rule.scope)


def named_folders(text: str) -> list[str]:
    """Those to which a sentence limits itself."""
    text = plain(text)
    placing = PLACING.search(text.replace(" Go ", " go_ "))
    return FOLDER.findall(text[: placing.start()] if placing else text)


def _overlap(one: str, other: str) -> bool:
    suffixes = [re.search(r"\*(\.\w+)$", path) for path in (one, other)]
    if suffixes[0] and suffixes[1] and suffixes[0][1] != suffixes[1][1]:
        return False
    first, second = _folders(one), _folders(other)
    # A sentence may name a folder by its last parts only, so either may start inside the other.
    return not first or not second or _runs_into(first, second) or _runs_into(second, first)


def _folders(path: str) -> list[str]:
    """The leading parts of a folder or glob, up to the first that could be anything."""
    parts = [part for part in path.split("/") if part not in ("", ".")]
    open_ended = (index for index, part in enumerate(parts) if part.startswith("*") or "{" in part)
    return parts[: next(open_ended, len(parts))]


def _runs_into(outer: list[str], inner: list[str]) -> bool:
    return any(
        all(fnmatchcase(b, a) for a, b in zip(outer[start:], inner, strict=False))
        for start in range(len(outer))
    )
