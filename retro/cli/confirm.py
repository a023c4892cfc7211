"""`retro confirm ID [--refuted]`."""

import argparse

from retro.cli.context import add_json, open_workspace
from retro.cli.decisions import add_id, report
from retro.cli.terminal import notice
from retro.core.errors import Exit
from retro.proposals import ledger


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "retro never runs a hypothesis's check: `retro show ID` says what to run."
    add_id(parser)
    parser.add_argument("--refuted", action="store_true", help="the check showed that it is wrong")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from retro.cli.revision import proposed
    from retro.proposals.decisions.decide import reject
    from retro.proposals.judging.revise import confirmed, require_hypothesis

    ws = open_workspace(args)
    lesson = ledger.find(ws, args.id)
    require_hypothesis(lesson)
    if args.refuted:
        return report(ws, reject(ws, [lesson]), args.json)
    ws.repo.require_ready()
    if not (result := proposed(ws, confirmed(ws, lesson))):
        return Exit.FOUND
    report(ws, [result], args.json)
    if result.branch:
        notice(f"See it with `retro show {result.id}`")
    return Exit.DONE
