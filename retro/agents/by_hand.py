"""The client that is a person: a prompt is left in a folder, and its reply is read from there later."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from retro.agents.exchange import Request
from retro.core.errors import RetroError
from retro.core.store import write_whole

BY_HAND = "by-hand"
MAX_REPLY_BYTES = 1 << 20


class Prompt(NamedTuple):
    prompt: Path
    reply: Path  # where its answer is to be saved
    tokens: int


class ReplyNeeded(Exception):
    """The command stops here, and goes on when it is run again with the reply in place."""

    def __init__(self, prompt: Prompt) -> None:
        self.prompt = prompt


def saved_reply(folder: Path, request: Request) -> tuple[str, Path]:
    """The reply to `request`, and its file. Where there is none yet, the prompt is written."""
    name = hashlib.sha256(request.prompt.encode()).hexdigest()[:8]
    prompt = Prompt(folder / f"step-{name}.txt", folder / f"step-{name}.json", request.tokens)
    if not prompt.reply.exists():
        write_whole(prompt.prompt, request.prompt.encode())
        raise ReplyNeeded(prompt)
    return read_reply_file(prompt.reply), prompt.reply


def read_reply_file(path: Path) -> str:
    if path.stat().st_size > MAX_REPLY_BYTES:
        raise RetroError(f"{path} is over the 1 MiB limit for a reply", "Save only the model's JSON there.")
    return path.read_text("utf-8-sig", "replace")
