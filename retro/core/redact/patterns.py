"""The configured regular expressions, run under a time limit."""

import math
import re
import time
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from retro.core.errors import Exit, RetroError
from retro.core.redact.match import Match

SECONDS_PER_TEXT = 2.0
SECONDS_PER_MEGABYTE = 1.0
# The engine unrolls counted repeats while compiling, where no time limit applies.
MAX_UNROLLED = 100_000


class SlowPattern(RetroError):
    """A configured pattern did not finish, so the text is unchecked."""


class Patterns:
    def __init__(self, configured: Mapping[str, Sequence[str]]) -> None:
        self._patterns = [(key, pattern) for key, patterns in configured.items() for pattern in patterns]

    def find(self, text: str) -> list[Match]:
        matches: list[Match] = []
        deadline = time.process_time() + SECONDS_PER_TEXT + SECONDS_PER_MEGABYTE * len(text) / 1e6
        for key, pattern in self._patterns:
            if _leading_literal(pattern) not in text:
                continue  # which spares most commits the engine's import
            try:
                results = _compile(key, pattern).finditer(
                    text, timeout=max(deadline - time.process_time(), 0.001)
                )
                matches += (Match(found.start(), found.end(), "config", key) for found in results if found[0])
            except (TimeoutError, MemoryError):
                raise SlowPattern(
                    f"The pattern `guard.patterns.{key}` ran out of time",
                    "Rewrite it without nested or overlapping repeats, such as `(a+)+`.",
                    Exit.UNCHECKED,
                ) from None
        return matches


def _leading_literal(pattern: str) -> str:
    """Plain text that every match starts with; empty where that is not plain to see."""
    literal = re.match(r"(?:\\b|\^)?([\w -]+)(?![?*{])", pattern)
    return literal[1] if literal and "|" not in pattern else ""


@cache
def _compile(key: str, pattern: str) -> Any:
    import regex  # unlike `re`, it can stop a match that runs too long

    problem = f"its counted repeats multiply to over {MAX_UNROLLED:,}"
    if _unrolled(pattern) <= MAX_UNROLLED:
        try:
            return regex.compile(pattern, regex.MULTILINE)
        except (regex.error, RecursionError, ValueError) as error:
            problem = str(error)
    raise RetroError(f"The pattern `guard.patterns.{key}` is unusable: {problem}", "Simplify it.", Exit.USAGE)


def _unrolled(pattern: str) -> int:
    """An upper bound: as if every repeated group held all the others."""
    groups = [int(count) or 1 for count in re.findall(r"\)\s*\{(\d+)", pattern)]
    singles = [int(count) for count in re.findall(r"(?<!\))\{(\d+)", pattern)]
    return math.prod(groups) * max([1, *singles])
