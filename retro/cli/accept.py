"""`retro accept ID...`."""

import argparse
from functools import partial

from retro.cli.context import add_json, open_workspace
from retro.cli.decisions import add_id, renew_rivals, report, say_next_step, say_outcome, with_companions


def configure(parser: argparse.ArgumentParser) -> None:
    add_id(parser, many=True)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from retro.proposals.decisions.decide import accept

    ws = open_workspace(args)
    lessons = with_companions(ws, args.id)
    # Each is reported as it is merged, so that a later failure does not hide it.
    accepted = accept(ws, lessons, None if args.json else partial(say_outcome, ws))
    renew_rivals(ws)
    if not args.json:
        say_next_step(ws)
    return report(ws, accepted if args.json else [], args.json)
