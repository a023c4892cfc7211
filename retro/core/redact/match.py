"""A private stretch of text. It holds a position, never the text."""

from typing import Literal, NamedTuple

Kind = Literal["transcript", "config", "path", "user", "secret", "unsure"]


class Match(NamedTuple):
    start: int
    end: int
    kind: Kind
    key: str


def outermost(matches: list[Match]) -> list[Match]:
    """In order, without those that lie inside another of their kind. The first of equals is kept."""
    kept = []
    reach: dict[Kind, int] = {}
    for match in sorted(matches, key=lambda match: (match.start, -match.end)):
        if match.end > reach.get(match.kind, 0):
            reach[match.kind] = match.end
            kept.append(match)
    return kept
