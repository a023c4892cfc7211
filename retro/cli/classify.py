"""`retro classify ID`: have a fresh agent answer a queued session's prompts."""

import argparse

from retro.agents.catalog import CLIENTS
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
    from retro.extract.llm.choose import plan
    from retro.extract.queue.store import find
    from retro.proposals.by_hand import classify, project_of, write_prompts

    ws = open_queue(args)
    entry = find(ws, args.id)
    ws = project_of(ws, entry)
    requested = "builtin" if args.by_hand else args.extractor or ws.config.extractor
    client = plan(ws, [entry.ref], requested)[entry.ref]
    if client == "builtin":
        prompts = write_prompts(ws, entry)
        notice("No agent was run; `--extractor` names one.")
        if args.json:
            say_json(
                {"session": entry.id, "extractor": None, "prompts": prompts_json(prompts), "replies": []}
            )
        else:
            say_prompts(entry.id, prompts)
        return Exit.DONE
    replies = [str(sheet.reply) for sheet in classify(ws, entry, client)]
    if args.json:
        say_json({"session": entry.id, "extractor": client, "prompts": [], "replies": replies})
    else:
        say(f"{counted(len(replies), 'reply is', 'replies are')} saved. Go on with `retro record {entry.id}`")
    return Exit.DONE
