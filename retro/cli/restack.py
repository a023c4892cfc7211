"""`retro restack`."""

import argparse

from retro.cli.context import add_base, add_json, open_workspace
from retro.cli.decisions import lost_rivals
from retro.cli.terminal import counted, notice, say, say_json
from retro.core.errors import Exit
from retro.core.lessons import lesson_json
from retro.proposals import ledger


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Changes that you made on a proposal's branch are kept."
    add_base(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from retro.cli.revision import confronted_again
    from retro.proposals.branches.restack import restack

    ws = open_workspace(args)
    done = restack(ws)
    outdated = {lesson.id: lesson for lesson in (*done.outdated, *lost_rivals(ledger.load(ws)))}
    mended = [lesson.id for lesson in outdated.values() if confronted_again(ws, lesson)]
    moved = [*done.moved, *mended]
    stuck = {name: why for name, why in done.stuck.items() if name not in mended}
    lessons = [lesson for lesson in ledger.load(ws) if lesson.status == "open"]
    for name, why in stuck.items():
        notice(f"{name} was left as it is: {why}")
    if args.json:
        say_json({"lessons": list(map(lesson_json, lessons)), "moved": moved, "stuck": list(stuck)})
    elif moved:
        say(f"Rebuilt {counted(len(moved), 'proposal')}; {len(lessons)} open.")
    elif not stuck:
        say("Every open proposal is up to date." if lessons else "No proposal is open.")
    return Exit.FAILED if stuck else Exit.DONE
