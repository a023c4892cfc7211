"""The options that pick sessions, and the report of what could not be read."""

import argparse
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from retro.cli.terminal import counted, notice
from retro.core.records.session import Unread

if TYPE_CHECKING:
    from retro.sessions.select import Selection

MOST_NAMED = 5


def add_selection(parser: argparse.ArgumentParser, positional: bool = True) -> None:
    if positional:
        about = "a log's path, a session's id or its start, or its title or agent name"
        parser.add_argument("sessions", nargs="*", metavar="SESSION", help=about)
    group = parser.add_argument_group("which sessions")
    window = group.add_mutually_exclusive_group()
    window.add_argument("--hours", type=float, metavar="N", help="those active in the last N hours")
    window.add_argument("--since", metavar="WHEN", help="those active since 30d, a date, or all")
    group.add_argument("--agents", default="", metavar="A,B", help="only these agents' sessions")
    group.add_argument("--any-project", action="store_true", help="not only this repository's")
    group.add_argument("--current", action="store_true", help="the session that is running")
    about = "also read this copy of another machine's home folder; may be repeated"
    group.add_argument("--logs", action="append", default=[], metavar="FOLDER", help=about)


def selection_from(args: argparse.Namespace) -> "Selection":
    from retro.sessions.select import Selection

    agents = tuple(args.agents.replace(",", " ").split())
    names = tuple(getattr(args, "sessions", ()))
    return Selection(names, args.hours, args.since, agents, args.any_project, args.current, tuple(args.logs))


def unread_json(unread: Unread) -> dict[str, Any]:
    return {
        "unreadable": list(unread.unreadable),
        "unparseable": unread.unparseable,
        "unknown_types": dict(unread.unknown_types),
        "unknown_shapes": dict(unread.unknown_shapes),
        "subagents_not_read": unread.subagents_not_read,
        "redaction": "on",  # it cannot be turned off, and what it cannot clean is withheld
    }


def say_unread(unread: Unread) -> None:
    for problem in unread.unreadable[:MOST_NAMED]:
        notice(f"Could not read {problem}")
    if len(unread.unreadable) > MOST_NAMED:
        notice(f"Could not read {len(unread.unreadable) - MOST_NAMED} more; --json names them all.")
    skipped = [
        unread.unparseable and f"{counted(unread.unparseable, 'unparseable line')}",
        _tally(unread.unknown_types, "of an unknown type"),
        _tally(unread.unknown_shapes, "of an unknown shape"),
        unread.subagents_not_read and counted(unread.subagents_not_read, "subagent log"),
    ]
    if any(skipped):
        notice(f"Skipped {'; '.join(str(part) for part in skipped if part)}.")


def _tally(counts: Mapping[str, int], what: str) -> str:
    names = sorted(counts, key=lambda name: -counts[name])
    listed = ", ".join(names[:MOST_NAMED]) + (", …" if len(names) > MOST_NAMED else "")
    return f"{counted(sum(counts.values()), 'record')} {what} ({listed})" if counts else ""
