"""`retro reject ID...`."""

import argparse

from retro.cli.context import add_json, open_workspace
from retro.cli.decisions import add_id, current_lessons, renew_rivals, report
from retro.cli.terminal import notice
from retro.proposals import ledger


def configure(parser: argparse.ArgumentParser) -> None:
    add_id(parser, many=True)
    parser.add_argument("--share", action="store_true", help="also commit the rejection, for the team")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from retro.proposals.decisions.decide import reject

    ws = open_workspace(args)
    rejected = reject(ws, ledger.find_all(ws, args.id, current_lessons(ws)), args.share)
    report(ws, rejected, args.json)
    renew_rivals(ws)
    if args.share and not any(lesson.teammate for lesson in rejected):
        notice("The rejection is committed; teammates get it once you push.")
    return 0
