"""`retro show ID`."""

import argparse

from retro.cli.context import add_json, open_workspace
from retro.cli.decisions import add_id, with_companions
from retro.cli.terminal import notice, say_json
from retro.core.lessons import lesson_json


def configure(parser: argparse.ArgumentParser) -> None:
    add_id(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from retro.cli.screen import Screen
    from retro.proposals.branches.diff import change_of

    ws = open_workspace(args)
    lessons = with_companions(ws, [args.id])
    if args.json:
        change = change_of(ws, lessons[0], lessons[1:])
        say_json({"lessons": list(map(lesson_json, lessons)), "diff": change.patch if change else ""})
    else:
        Screen(ws).show(lessons)
        if lessons[0].status == "open":
            notice(f"Next: `retro accept {lessons[0].id}`, or `edit` or `reject` in place of `accept`.")
    return 0
