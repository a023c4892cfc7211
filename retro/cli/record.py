"""`retro record ID`: check the saved replies of a queued session or a batch, and make the proposals."""

import argparse
from typing import get_args

from retro.cli.context import add_base, add_json
from retro.cli.prompt import prompts_json, say_prompts
from retro.cli.queue import add_id, open_queue
from retro.cli.report import processed_json, say_processed
from retro.cli.selection import say_unread, unread_json
from retro.cli.terminal import counted, notice, say, say_json
from retro.core.config.schema import Judge
from retro.core.errors import Exit


def configure(parser: argparse.ArgumentParser) -> None:
    add_id(parser)
    who = parser.add_mutually_exclusive_group()
    who.add_argument("--judge", choices=get_args(Judge), help="who tags the lessons (default: auto)")
    who.add_argument("--by-hand", action="store_true", help="run no agent; write the next step's prompt")
    add_base(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from retro.agents.by_hand import ReplyNeeded
    from retro.agents.calls import describe_cost
    from retro.extract.queue.tasks import find_task
    from retro.proposals.sweeps.by_hand import project_of, record

    here = open_queue(args)
    task = find_task(here, args.id)
    ws = project_of(here, task)
    if ws is not here:
        notice(f"The session belongs to {ws.repo.root}, so its proposals go there.")
    try:
        processed, unplaced, unread, grown = record(ws, task, args.judge or ws.config.judge, args.by_hand)
    except ReplyNeeded as needed:
        if args.json:
            say_json({"session": task.id, "lessons": [], "prompts": prompts_json([needed.prompt])})
        else:
            say("The replies are recorded, and the next step needs a model too.")
            say_prompts(task.id, [needed.prompt], " --by-hand" if args.by_hand else "")
        return Exit.DONE
    if cost := describe_cost(ws):
        notice(f"Asked {' and '.join(ws.spending.clients)}: {cost}.")
    if args.json:
        own = {"dropped": unplaced + processed.dropped, "session": task.id, "prompts": []}
        say_json({**processed_json(processed), **own, **unread_json(unread)})
    else:
        nothing = not (processed.lessons or processed.repeats or processed.dropped or unplaced)
        say(f"{task.id}: {'nothing to learn' if nothing else counted(len(processed.lessons), 'lesson')}")
        say_processed(ws, processed)
        say_unread(unread)
    if unplaced:
        notice(f"{counted(unplaced, 'finding')} dropped: not found in the log, or too close to its words.")
    if grown and task.is_batch:
        notice("Some sessions have grown since the prompts were written; `retro prompt` can take the rest.")
    elif grown:
        notice("The session has grown since its prompt was written, so the rest stays queued.")
    return Exit.DONE
