"""`retro record ID`: check a queued session's saved replies, and make the proposals."""

import argparse
from typing import get_args

from retro.cli.context import add_base, add_json
from retro.cli.queue import add_id, open_queue
from retro.cli.report import processed_json, say_processed
from retro.cli.selection import say_unread, unread_json
from retro.cli.terminal import counted, notice, say, say_json
from retro.core.config.schema import Judge
from retro.core.errors import Exit


def configure(parser: argparse.ArgumentParser) -> None:
    add_id(parser)
    parser.add_argument("--judge", choices=get_args(Judge), help="who tags the lessons (default: auto)")
    add_base(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from retro.extract.queue.store import find
    from retro.proposals.by_hand import project_of, record

    here = open_queue(args)
    entry = find(here, args.id)
    ws = project_of(here, entry)
    if ws is not here:
        notice(f"The session belongs to {ws.repo.root}, so its proposals go there.")
    processed, unplaced, unread, grown = record(ws, entry, args.judge or ws.config.judge)
    if args.json:
        dropped = unplaced + processed.dropped
        say_json(
            {**processed_json(processed), "dropped": dropped, "session": entry.id, **unread_json(unread)}
        )
    else:
        nothing = not (processed.lessons or processed.repeats or processed.dropped or unplaced)
        say(f"{entry.id}: {'nothing to learn' if nothing else counted(len(processed.lessons), 'lesson')}")
        say_processed(ws, processed)
        say_unread(unread)
    if unplaced:
        notice(f"{counted(unplaced, 'finding')} dropped: not found in the log, or too close to its words.")
    if grown:
        notice("The session has grown since its prompt was written, so the rest stays queued.")
    return Exit.DONE
