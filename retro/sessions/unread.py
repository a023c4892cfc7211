"""Adding up what could not be read."""

from collections import Counter
from collections.abc import Iterable

from retro.core.records.session import Unread


def total(parts: Iterable[Unread]) -> Unread:
    unreadable: dict[str, None] = {}
    types: Counter[str] = Counter()
    shapes: Counter[str] = Counter()
    unparseable = subagents = 0
    for part in parts:
        unreadable |= dict.fromkeys(part.unreadable)
        types.update(part.unknown_types)
        shapes.update(part.unknown_shapes)
        unparseable += part.unparseable
        subagents += part.subagents_not_read
    return Unread(tuple(unreadable), unparseable, dict(types), dict(shapes), subagents)
