"""`retro list`."""

import argparse
from collections import Counter

from retro.cli.context import add_json, open_workspace
from retro.cli.decisions import current_lessons
from retro.cli.report import say_lessons
from retro.cli.terminal import notice, say, say_json
from retro.core.lessons import lesson_json
from retro.core.workspace import Workspace
from retro.proposals import ledger

SHOWN_UNASKED = ("open", "reported")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="also waiting and decided lessons, as --json does")
    parser.add_argument(
        "--status", choices=ledger.STATUSES, action="append", help="only lessons with this status"
    )
    parser.add_argument("--fetch", action="store_true", help="first fetch teammates' proposals and decisions")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    ws = open_workspace(args)
    if args.fetch:
        _catch_up(ws)
    known = current_lessons(ws)
    wanted = args.status or (ledger.STATUSES if args.all or args.json else SHOWN_UNASKED)
    lessons = [lesson for lesson in known if lesson.status in wanted]
    if args.json:
        ledger.note_listing(ws, lessons)
        say_json({"lessons": [lesson_json(lesson) for lesson in lessons]})
        return 0
    say_lessons(ws, lessons if args.all else ledger.in_listed_order(ws, lessons))
    if any(lesson.status == "open" for lesson in lessons):
        say("`retro review` goes through them; `retro show 1` shows the first.")
    elif args.status and not lessons:
        say(f"No lesson is {' or '.join(args.status)}.")
    elif not args.status:
        say("No proposal is open. `retro` learns from recent sessions.")
    if hidden := Counter(lesson.status for lesson in known if lesson.status not in wanted):
        counts = ", ".join(f"{number} {status}" for status, number in hidden.items())
        say(f"Also {counts}: see `retro list --all`.")
    return 0


def _catch_up(ws: Workspace) -> None:
    from retro.proposals.team.closed import dismiss_closed, reject_closed
    from retro.proposals.team.remote import open_remote

    notice("Fetching proposals and decisions.")
    open_remote(ws)
    reject_closed(ws)
    dismiss_closed(ws)
