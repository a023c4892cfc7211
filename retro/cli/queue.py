"""`retro queue`: list the sessions that wait for a fresh agent."""

import argparse
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from retro.cli.context import add_json, open_workspace
from retro.cli.terminal import counted, notice, say, say_json, say_table
from retro.core.errors import Exit
from retro.core.workspace import Workspace

if TYPE_CHECKING:
    from retro.extract.queue.store import Queued

COLUMNS = {
    "Session": "id",
    "Agent": "agent",
    "Queued": "queued",
    "Why": "reason",
    "Next": "next",
    "Project": "project",
}


def configure(parser: argparse.ArgumentParser) -> None:
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from retro.extract.queue.store import entries
    from retro.extract.queue.tasks import batches

    ws = open_queue(args)
    rows = [_row(ws, entry) for entry in entries(ws)]
    waiting = [
        {"id": batch.id, "sessions": [entry.id for entry in batch.sessions], "project": batch.project}
        for batch in batches(ws)
    ]
    if args.json:
        say_json({"sessions": rows, "waiting": len(rows), "batches": waiting})
    elif rows or waiting:
        if rows:
            say_table(tuple(COLUMNS), [[row[key] for key in COLUMNS.values()] for row in rows])
        for batch in waiting:
            say(f"{batch['id']}: {counted(len(batch['sessions']), 'session')} of {batch['project']}")
        say("Go on with `retro classify ID` and `retro record ID`, or forget one with `retro drop ID`.")
    else:
        say("No session waits.")
    return Exit.DONE


def open_queue(args: argparse.Namespace) -> Workspace:
    """The workspace, once the queue has caught up with the hook."""
    from retro.extract.queue.capture import settle, take_failure

    ws = open_workspace(args)
    settle(ws)
    if reason := take_failure(ws):
        notice(f"The hook could not queue a session: {reason}")
    return ws


def add_id(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="the id of a queued session or a batch, or its prefix")


def _row(ws: Workspace, entry: "Queued") -> dict[str, Any]:
    from retro.extract.queue.store import folder_of
    from retro.extract.queue.tasks import sheets_in

    sheets = sheets_in(folder_of(ws, entry.ref))
    return {
        **{name: getattr(entry, name) for name in ("id", "agent", "path", "project", "reason")},
        "queued": f"{datetime.fromtimestamp(entry.queued, UTC):%Y-%m-%dT%H:%M:%SZ}",
        "next": "record" if sheets and all(sheet.is_answered() for sheet in sheets) else "classify",
    }
