"""Pieces that many formats share: records, content blocks and times."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import msgspec

Count = float | str | None  # an odd count must not cost the record that holds it
Stamp = str | float | None
EPOCH = datetime.fromtimestamp(0, UTC)
LATEST_TIME = 3e10  # seconds; a larger number counts milliseconds


class Record(msgspec.Struct, gc=False):
    """Only the fields that a subclass names are decoded; the rest of a record costs almost nothing."""


class CamelRecord(Record, rename="camel"):
    """A record whose keys are in camelCase."""


class Text(Record):
    text: str | None = None


def name_set(names: str) -> frozenset[str]:
    """A table of names, written with spaces between them."""
    return frozenset(names.split())


def text_of(content: str | Sequence[Text | str] | None) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    pieces = [block if isinstance(block, str) else block.text for block in content]
    return "\n".join(filter(None, pieces))


def sum_counts(*counts: Count) -> float:
    return sum([count for count in counts if type(count) is float])


def seconds(stamp: object) -> float | None:
    """An ISO 8601 time, or a count of seconds or milliseconds, as seconds since the epoch."""
    if isinstance(stamp, str):
        try:
            moment = datetime.fromisoformat(stamp)
        except ValueError:
            return None
        since = ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - EPOCH).total_seconds()
        return since if 0 < since < LATEST_TIME else None
    if not isinstance(stamp, float | int) or not 0 < stamp < LATEST_TIME * 1000:
        return None
    return stamp if stamp < LATEST_TIME else stamp / 1000


def arguments_of(value: object) -> Mapping[str, Any]:
    """A call's arguments, which some agents store as JSON in a string, or as bare text."""
    if isinstance(value, str):
        try:
            decoded = msgspec.json.decode(value) if value.startswith("{") else None
        except (ValueError, RecursionError):
            decoded = None
        return decoded or {"input": value}
    return value if isinstance(value, dict) else {}
