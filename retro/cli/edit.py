"""`retro edit ID`."""

import argparse
from typing import get_args

from retro.cli.context import add_base, add_json, open_workspace
from retro.cli.decisions import add_id, report
from retro.cli.terminal import notice
from retro.cli.wording import add_allow_wording, cleared, say_cost
from retro.core.config.schema import Judge
from retro.core.errors import Exit, RetroError
from retro.core.records.lesson import Destination
from retro.core.records.rule import Tag
from retro.proposals import ledger


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "With no wording and no option, git's editor opens. The id stays the same."
    add_id(parser)
    parser.add_argument("wording", nargs="?", help="the lesson's new text")
    parser.add_argument("--text", help="the same, as an option")
    parser.add_argument("--tag", type=str.upper, choices=get_args(Tag), help="overrule the verdict")
    parser.add_argument("--target", metavar="PATH:LINE", help="the rule that it extends or replaces")
    parser.add_argument(
        "--to", choices=get_args(Destination), metavar="DESTINATION", help="one of: %(choices)s"
    )
    parser.add_argument("--judge", choices=get_args(Judge), help="who tags it and writes the edit")
    parser.add_argument("--again", action="store_true", help="confront and propose it again, as it is")
    parser.add_argument("--discard", action="store_true", help="lose changes made to it by hand")
    add_allow_wording(parser)
    add_base(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from retro.cli.revision import from_editor, proposed
    from retro.cli.screen import Screen
    from retro.proposals.judging.revise import amended, require_pending
    from retro.proposals.learn import checked_wording

    if args.wording is not None and args.text is not None:
        raise RetroError("The wording is given twice", "Give it as an argument or with --text.", Exit.USAGE)
    ws = open_workspace(args)
    ws.repo.require_ready()
    ws.require_base()
    lesson = ledger.find(ws, args.id)
    require_pending(lesson)
    given = args.text if args.wording is None else args.wording
    wording = "" if given is None else checked_wording(given)
    if not any((wording, args.tag, args.target, args.to, args.again, args.base)):
        wording = from_editor(ws, lesson)
        if wording in ("", lesson.lesson):
            notice("Nothing was changed.")
            return report(ws, [lesson], args.json)
    if wording and not cleared(ws, wording, args.allow_wording, args.json):
        return Exit.FOUND
    changed = amended(
        ws,
        lesson,
        wording=wording,
        tag=args.tag,
        target=args.target,
        destination=args.to,
        judge=args.judge,
        discard=args.discard,
    )
    say_cost(ws)
    if not (result := proposed(ws, changed, args.discard)):
        return Exit.FOUND
    if args.json or not result.branch:
        return report(ws, [result], args.json)
    Screen(ws, brief=True).show(ledger.sharing(result, ledger.load(ws)))
    return Exit.DONE
