"""`retro undo ID`."""

import argparse

from retro.cli.context import add_json, open_workspace
from retro.cli.decisions import add_id, report
from retro.core.errors import Exit
from retro.proposals import ledger


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "On a rejected lesson, it takes the rejection back."
    add_id(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from retro.proposals.decisions.decide import undo

    ws = open_workspace(args)
    lesson = ledger.find(ws, args.id, prefer=("accepted",))
    if lesson.status != "rejected":
        return report(ws, [undo(ws, lesson)], args.json)
    from retro.cli.revision import proposed
    from retro.proposals.judging.revise import amended

    reopened = proposed(ws, amended(ws, lesson))
    return report(ws, [reopened], args.json) if reopened else Exit.FOUND
