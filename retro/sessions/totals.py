"""The counts of a report: what a session holds, and what could not be read."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from retro.core.records.session import Session, SessionRef, Unread
from retro.sessions import catalog
from retro.sessions.recorder import HOOK_TOOL

NOT_ERRORS = ("ok", "unknown", "user-rejected", "interrupted")


class Totals(NamedTuple):
    human_messages: int
    tool_calls: int
    tool_errors: int  # calls that failed or were blocked, but not by the person
    user_rejections: int
    interruptions: int


def totals_of(session: Session) -> Totals:
    kinds = Counter(event.kind for event in session.events)
    calls = [event for event in session.events if event.kind == "call" and event.tool != HOOK_TOOL]
    outcomes = Counter(call.outcome for call in calls)
    return Totals(
        human_messages=kinds["human"],
        tool_calls=sum(bool(call.tool) for call in calls),
        tool_errors=sum(times for outcome, times in outcomes.items() if outcome not in NOT_ERRORS),
        user_rejections=outcomes["user-rejected"],
        interruptions=kinds["interruption"],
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
