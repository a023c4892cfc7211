"""`retro prompt`: write the retrospective's prompts for some sessions, to be answered by any model."""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from retro.cli.context import add_json
from retro.cli.queue import open_queue
from retro.cli.selection import add_selection, selection_from
from retro.cli.terminal import counted, say, say_json
from retro.core.errors import Exit, RetroError

if TYPE_CHECKING:
    from retro.agents.by_hand import Prompt


def configure(parser: argparse.ArgumentParser) -> None:
    add_selection(parser)
    add_json(parser)
    parser.epilog = "With no session and no option, it takes the oldest session that is queued."


def run(args: argparse.Namespace) -> int:
    from retro.extract.queue.store import entries
    from retro.extract.queue.tasks import pick_task
    from retro.proposals.sweeps.by_hand import project_of, write_prompts

    if args.sessions and args.current:
        raise RetroError("SESSION and --current do not go together", "Leave one out.", Exit.USAGE)
    ws = open_queue(args)
    task = pick_task(ws, selection_from(args))
    prompts = write_prompts(project_of(ws, task), task) if task else []
    waiting = len(entries(ws))
    if args.json:
        say_json({"session": task and task.id, "prompts": prompts_json(prompts), "waiting": waiting})
    elif task is None:
        say("No session waits. Name one, or use --current or --since all.")
    else:
        if task.is_batch:
            say(f"{task.id} stands for {counted(sum(not one.parent for one in task.sessions), 'session')}.")
        else:
            say(f"{counted(waiting, 'session waits', 'sessions wait')}, this one included.")
        say_prompts(task.id, prompts)
    return Exit.DONE


def prompts_json(prompts: Sequence["Prompt"]) -> list[dict[str, Any]]:
    return [{"prompt": str(one.prompt), "reply": str(one.reply), "tokens": one.tokens} for one in prompts]


def say_prompts(name: str, prompts: Sequence["Prompt"], options: str = "") -> None:
    if not prompts:
        say(f"Nothing in {name} needs an answer. Finish with `retro record {name}`")
        return
    say(f"{counted(len(prompts), 'prompt')} for {name}. Give each to a fresh model with no tools.")
    for one in prompts:
        say(f"  Prompt (about {one.tokens:,} tokens): {one.prompt}")
        say(f"  Save its reply as: {one.reply}")
    say(f"Then run `retro record {name}{options}`")
