"""`retro classify ID`: have a fresh agent answer the prompts of a queued session or a batch."""

import argparse

from retro.agents.clients import CLIENTS
from retro.cli.context import add_json
from retro.cli.prompt import prompts_json, say_prompts
from retro.cli.queue import add_id, open_queue
from retro.cli.terminal import counted, notice, say, say_json
from retro.core.errors import Exit


def configure(parser: argparse.ArgumentParser) -> None:
    add_id(parser)
    who = parser.add_mutually_exclusive_group()
    who.add_argument("--extractor", choices=("auto", *CLIENTS), help="who answers (default: auto)")
    who.add_argument("--by-hand", action="store_true", help="run no agent; say where to save a reply")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from retro.agents.calls import describe_cost
    from retro.extract.extraction import sole_client
    from retro.extract.queue.tasks import find_task
    from retro.proposals.sweeps.by_hand import classify, project_of, refs_of, write_prompts

    ws = open_queue(args)
    task = find_task(ws, args.id)
    ws = project_of(ws, task)
    requested = "builtin" if args.by_hand else args.extractor or ws.config.extractor
    client = sole_client(ws, refs_of(ws, task), requested)
    if client is None:
        prompts = write_prompts(ws, task)
        notice("No agent was run; `--extractor` names one.")
        if args.json:
            say_json({"session": task.id, "extractor": None, "prompts": prompts_json(prompts), "replies": []})
        else:
            say_prompts(task.id, prompts)
        return Exit.DONE
    try:
        replies = [str(path) for path in classify(ws, task, client)]
    finally:
        if cost := describe_cost(ws):
            notice(f"Asked {client}: {cost}.")
    if args.json:
        say_json({"session": task.id, "extractor": client, "prompts": [], "replies": replies})
    else:
        say(f"{counted(len(replies), 'reply is', 'replies are')} saved. Go on with `retro record {task.id}`")
    return Exit.DONE
