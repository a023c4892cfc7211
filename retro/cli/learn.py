"""`retro learn "sentence"`."""

import argparse
from dataclasses import replace
from typing import get_args

from retro.cli.context import add_base, add_json, open_workspace
from retro.cli.hits import say_hits
from retro.cli.report import processed_json, say_processed
from retro.cli.terminal import say_json
from retro.cli.wording import add_allow_wording, cleared, say_cost
from retro.core.config.schema import Judge
from retro.core.errors import Exit
from retro.core.records.lesson import Destination


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sentence", help="the rule, as it should stand in memory")
    parser.add_argument("--from", dest="origin", metavar="SESSION:LINE", help="cite this place as evidence")
    parser.add_argument(
        "--to", choices=get_args(Destination), metavar="DESTINATION", help="one of: %(choices)s"
    )
    parser.add_argument("--judge", choices=get_args(Judge), help="who tags it and writes the edit")
    parser.add_argument("--again", action="store_true", help="propose it although it was rejected before")
    add_allow_wording(parser)
    add_base(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from retro.extract.themes import settle_theme, theme_at
    from retro.proposals.judging.judge import named_judge
    from retro.proposals.learn import own_lesson
    from retro.proposals.process import process

    ws = open_workspace(args)
    ws.repo.require_ready()
    ws.require_base()
    lesson, sessions = own_lesson(ws, args.sentence, args.origin, args.to)
    if not cleared(ws, lesson.lesson, args.allow_wording, args.json):
        return Exit.FOUND
    theme = theme_at(ws, lesson.evidence[0]) if lesson.evidence else None
    if theme:
        lesson = replace(lesson, evidence=theme.evidence)
    judge = named_judge(ws, args.judge or ws.config.judge)
    processed = process(ws, [lesson], sessions=sessions, judge=judge, again=args.again)
    if theme and not processed.dropped:
        settle_theme(ws, theme)
    say_cost(ws)
    if args.json:
        say_json(processed_json(processed))
    else:
        say_processed(ws, processed)
        say_hits(processed.hits)
    return Exit.FOUND if processed.dropped else Exit.DONE
