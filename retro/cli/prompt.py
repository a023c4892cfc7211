"""`retro prompt`: write the extractor's prompt for a session, to be answered by any model."""

import argparse
from typing import TYPE_CHECKING, Any

from retro.cli.context import add_json
from retro.cli.queue import open_queue
from retro.cli.terminal import counted, say, say_json
from retro.core.errors import Exit

if TYPE_CHECKING:
    from retro.extract.llm.parts import Part
    from retro.extract.queue.sheets import Sheet


def configure(parser: argparse.ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group()
    which.add_argument("session", nargs="?", metavar="SESSION", help="default: the oldest that is queued")
    which.add_argument("--current", action="store_true", help="take the running session")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from retro.extract.queue.pick import pick
    from retro.extract.queue.store import entries
    from retro.proposals.by_hand import project_of, write_prompts

    ws = open_queue(args)
    entry = pick(ws, args.session, args.current)
    prompts = write_prompts(project_of(ws, entry), entry) if entry else {}
    waiting = len(entries(ws))
    if args.json:
        say_json({"session": entry and entry.id, "prompts": prompts_json(prompts), "waiting": waiting})
    elif entry:
        say_prompts(entry.id, prompts)
        say(f"{counted(waiting, 'session waits', 'sessions wait')}, this one included.")
    else:
        say("No session waits. Name one, or use --current.")
    return Exit.DONE


def prompts_json(prompts: dict["Sheet", "Part"]) -> list[dict[str, Any]]:
    return [
        {"prompt": str(sheet.prompt), "reply": str(sheet.reply), "tokens": part.request.tokens}
        for sheet, part in prompts.items()
    ]


def say_prompts(session: str, prompts: dict["Sheet", "Part"]) -> None:
    if not prompts:
        say(f"Nothing in {session} needs an answer. Finish with `retro record {session}`")
        return
    say(f"{counted(len(prompts), 'prompt')} for {session}. Give each to a fresh model with no tools.")
    for sheet, part in prompts.items():
        say(f"  Prompt (about {part.request.tokens:,} tokens): {sheet.prompt}")
        say(f"  Save its reply as: {sheet.reply}")
    say(f"Then run `retro record {session}`")
