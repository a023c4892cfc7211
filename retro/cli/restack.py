"""`retro restack`."""

import argparse

from retro.cli.context import add_base, add_json, open_workspace
from retro.cli.terminal import counted, notice, say, say_json
from retro.errors import Exit
from retro.lessons import lesson_json
from retro.model.lesson import Lesson
from retro.proposals import ledger
from retro.workspace import Workspace


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Changes that you made on a proposal's branch are kept."
    add_base(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from retro.proposals.restack import restack

    ws = open_workspace(args)
    done = restack(ws)
    mended = [lesson.id for lesson in done.outdated if _confronted_again(ws, lesson)]
    moved, stuck = [*done.moved, *mended], {x: why for x, why in done.stuck.items() if x not in mended}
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


def _confronted_again(ws: Workspace, lesson: Lesson) -> bool:
    """The rule that it was to change is gone, so its verdict is out of date."""
    from retro.cli.revision import proposed
    from retro.pipeline.amend import amended

    result = proposed(ws, amended(ws, lesson))
    if result:
        now = f"is {result.verdict.tag}" if result.branch and result.verdict else "needs no branch"
        notice(f"{lesson.id}: memory has changed under it, so it was confronted again, and now {now}.")
    return result is not None
