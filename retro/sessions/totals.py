"""The counts of a report: what a session holds, and what could not be read."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from retro.core.records.session import Session, SessionRef, Unread
from retro.sessions import catalog
from retro.sessions.recorder import HOOK_TOOL


class Totals(NamedTuple):
    human_messages: int
    tool_calls: int
    tool_errors: int  # calls that failed or were blocked, but not by the person
    user_rejections: int
    interruptions: int


def totals_of(session: Session) -> Totals:
    kinds = [event.kind for event in session.events]
    calls = [event for event in session.events if event.kind == "call" and event.tool != HOOK_TOOL]
    outcomes = [call.outcome for call in calls if call.outcome != "ok"]
    errors = sum(outcome not in ("unknown", "user-rejected", "interrupted") for outcome in outcomes)
    made = len([call for call in calls if call.tool])
    return Totals(
        kinds.count("human"), made, errors, outcomes.count("user-rejected"), kinds.count("interruption")
    )


def count(ref: SessionRef) -> tuple[Session, Totals]:
    """A session without its events, and their counts."""
    session = catalog.read(ref, output_limit=2)
    return replace(session, events=()), totals_of(session)


def total_unread(parts: Iterable[Unread]) -> Unread:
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
