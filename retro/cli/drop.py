"""`retro drop ID`: delete a queued session's copy, prompts and replies."""

import argparse

from retro.cli.context import add_json
from retro.cli.queue import add_id, open_queue
from retro.cli.terminal import say, say_json
from retro.core.errors import Exit


def configure(parser: argparse.ArgumentParser) -> None:
    add_id(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from retro.extract.llm.answers import forget_answers
    from retro.extract.queue.tasks import find_task, remove_task

    ws = open_queue(args)
    task = find_task(ws, args.id)
    for entry in task.sessions:
        forget_answers(ws, entry.ref)
    remove_task(ws, task)
    if args.json:
        say_json({"session": task.id})
    else:
        say(f"Dropped {task.id}; the agent's own log is untouched.")
    return Exit.DONE
