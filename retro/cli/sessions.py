"""`retro sessions`: the chosen sessions and their counts."""

import argparse
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from retro.cli.context import add_json, open_workspace
from retro.cli.selection import add_selection, say_unread, selection_from, unread_json
from retro.cli.terminal import notice, say_json, say_table
from retro.core.errors import Exit
from retro.core.records.session import Session, Unread
from retro.core.workspace import Workspace

if TYPE_CHECKING:
    from retro.sessions.select import Picked
    from retro.sessions.totals import Totals

Counted = tuple[Session, "Totals"]
HEADER = ("Session", "Agent", "Last active", "Messages", "Calls", "Errors", "Refused", "Stopped", "Title")
SHORTEST_ID = 8


def configure(parser: argparse.ArgumentParser) -> None:
    add_selection(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from retro.sessions import pool
    from retro.sessions.totals import count, total_unread

    ws = open_workspace(args)
    picked = pick(ws, args)
    counted = list(pool.each(count, picked.refs, "Reading sessions", ws.progress))
    unread = total_unread([picked.unread, *(session.unread for session, _ in counted)])
    rows = sessions_json(ws, [pair for pair in counted if args.sessions or not pair[0].own])
    if args.json:
        say_json({"sessions": rows, **unread_json(unread)})
    elif rows:
        ids = short_ids([row["id"] for row in rows])
        say_table(HEADER, [_row(row, ids[row["id"]]) for row in rows], wrap=len(HEADER) - 1)
    return finish(picked, counted, unread)


def pick(ws: Workspace, args: argparse.Namespace) -> "Picked":
    """The sessions that a sweep with these options would consider."""
    from retro.extract.reading import Cursor, read_cursor
    from retro.sessions.select import select

    selection = selection_from(args)
    marks, swept_at = read_cursor(ws.repo) if ws.checkout and not selection.names else Cursor({}, None)
    return select(ws, selection, {name: mark.size for name, mark in marks.items()}, swept_at)


def finish(picked: "Picked", counted: Sequence[Counted], unread: Unread) -> int:
    """Say what was not read. Logs of which nothing could be used are a failure; no logs are not."""
    say_unread(unread)
    if picked.empty_note:
        notice(picked.empty_note)
    blank = all(not any(totals) and session.unread != Unread() for session, totals in counted)
    return Exit.FAILED if counted and blank else Exit.DONE


def sessions_json(ws: Workspace, counted: Sequence[Counted]) -> list[dict[str, Any]]:
    """A subagent's log is counted under its session, and listed only where it stands alone."""
    from retro.core.redact import Redactor
    from retro.sessions.times import utc

    redactor = Redactor(ws.config, ws.user)
    ids = {session.ref.id for session, _ in counted}
    subagents = Counter(session.ref.parent for session, _ in counted)
    return [
        {
            "id": session.ref.id,
            "agent": session.ref.agent,
            "path": str(session.ref.path),
            "cwd": session.ref.cwd,
            "title": session.title and redactor.excerpt(session.title),
            "mode": session.mode,
            "published": bool(session.ref.published),
            "last_active": utc(session.ref.modified),
            "subagents": subagents[session.ref.id],
            "totals": totals._asdict(),
        }
        for session, totals in counted
        if not session.ref.parent or session.ref.parent not in ids
    ]


def short_ids(ids: Sequence[str]) -> dict[str, str]:
    """For each id, the shortest start that no other listed one shares. Time-ordered ids start alike."""
    from itertools import pairwise

    lengths = {name: SHORTEST_ID * (2 if name.startswith(("agent-", "ses_")) else 1) for name in ids}
    for pair in pairwise(sorted(lengths)):
        shared = next((at for at, (a, b) in enumerate(zip(*pair, strict=False)) if a != b), len(pair[0]))
        for name in pair:
            lengths[name] = max(lengths[name], shared + 1)
    return {name: name[:length] for name, length in lengths.items()}


def _row(row: dict[str, Any], short_id: str) -> list[str]:
    from datetime import datetime

    active = f"{datetime.fromisoformat(row['last_active']).astimezone():%Y-%m-%d %H:%M}"
    agent = row["agent"] if row["mode"] == "interactive" else f"{row['agent']} ({row['mode']})"
    return [short_id, agent, active, *map(str, row["totals"].values()), row["title"]]
