"""Where a rule holds. Rules for different folders, systems or languages never meet."""

import re
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from retro.confront.context import heading
from retro.confront.words import plain
from retro.core.records.rule import Rule

_SITUATIONS = {
    "system": "windows macos linux ios android",
    "language": "python go rust java kotlin ruby php swift javascript sql yaml markdown makefile shell css",
    "stage": "production staging development",
    "side": "frontend backend",
    "place": "ci local",
}
_SAME = {"typescript": "javascript", "makefiles": "makefile", "locally": "local", "bash": "shell"}
KIND_OF = {name: kind for kind, names in _SITUATIONS.items() for name in names.split()}
VAGUE_AS_HEADING = frozenset({"development", "local", "ci", "go", "shell"})

LIMITER = r"\b(?:in|inside|under|within|for|on)\s+(?:the\s+)?"
FOLDER = re.compile(
    LIMITER + r"`?(?:\./)?([\w.@-]+(?:/[\w.@-]+)*)(?:/`?(?![\w*{<])|`? (?:folder|directory))", re.I
)
SITUATION = re.compile(
    LIMITER + r"(\w+)(?:,? (?:and|or) (\w+))?|\b(\w+) (?:files|code)\b|\b(locally)\b", re.I
)
# After these verbs a folder or language is what the rule prescribes, and no limit on it.
PLACING = re.compile(
    r"\b(?:put|place|keep|store|save|live|land|sit|go|belong|add|create|generate|write|written|define"
    r"|declare|document|register|implement|move|is|are|look|find|search)(?:s|d|es|ed)?\b",
    re.IGNORECASE,
)


class Scope(NamedTuple):
    paths: tuple[str, ...]
    situations: frozenset[str]


def apart(one: Rule, other: Rule) -> bool:
    """Do the two hold in places that don't overlap? A rule with no limit overlaps all."""
    first, second = scope_of(one), scope_of(other)
    if first.paths and second.paths and not any(_overlap(a, b) for a in first.paths for b in second.paths):
        return True
    shared = {KIND_OF[name] for name in first.situations & second.situations}
    kinds = [{KIND_OF[name] for name in scope.situations} for scope in (first, second)]
    return bool((kinds[0] & kinds[1]) - shared)


@lru_cache(maxsize=1 << 14)
def scope_of(rule: Rule) -> Scope:
    texts = [_limiting_part(text) for text in (rule.text * (rule.kind != "command"), rule.lead_in)]
    named = tuple(folder for text in texts for folder in FOLDER.findall(text))
    words = [word for text in texts for groups in SITUATION.findall(text) for word in groups]
    titled = _situations(re.findall(r"\w+", heading(rule))[:2])
    return Scope(rule.scope or named, _situations(words) or titled - VAGUE_AS_HEADING)


def named_folders(text: str) -> list[str]:
    """Those to which a sentence limits itself."""
    return FOLDER.findall(_limiting_part(text))


def _limiting_part(text: str) -> str:
    text = plain(text)
    placing = PLACING.search(text.replace(" Go ", " go_ "))
    return text[: placing.start()] if placing else text


def _situations(words: list[str]) -> frozenset[str]:
    names = (_SAME.get(word.lower(), word.lower()) for word in words)
    return frozenset(name for name in names if name in KIND_OF)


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
    open_ended = (at for at, part in enumerate(parts) if part.startswith("*") or "{" in part)
    return parts[: next(open_ended, len(parts))]


def _runs_into(outer: list[str], inner: list[str]) -> bool:
    return any(
        all(fnmatchcase(b, a) for a, b in zip(outer[start:], inner, strict=False))
        for start in range(len(outer))
    )
