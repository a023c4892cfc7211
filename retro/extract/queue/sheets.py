"""A queued session's prompts and replies: files named after the lines that they cover."""

import re
from pathlib import Path
from typing import NamedTuple

from retro.agents.exchange import reply_object
from retro.core.errors import RetroError
from retro.extract.llm.paid import Span
from retro.extract.llm.reply import parse_reply

NAME = re.compile(r"prompt-(\d+)-(\d+)\.txt|reply-(\d+)-(\d+)\.json")
MAX_REPLY_BYTES = 1 << 20


class Sheet(NamedTuple):
    folder: Path
    span: Span

    @property
    def prompt(self) -> Path:
        return self.folder / "prompt-{}-{}.txt".format(*self.span)

    @property
    def reply(self) -> Path:
        return self.folder / "reply-{}-{}.json".format(*self.span)

    def read_reply(self) -> str:
        """The saved reply, which is sure to follow the schema."""
        hint = f"Save a model's JSON answer to {self.prompt} there, or run `retro classify`."
        if not self.reply.is_file():
            raise RetroError(f"There is no reply at {self.reply}", hint)
        if self.reply.stat().st_size > MAX_REPLY_BYTES:
            raise RetroError(f"{self.reply} is over the 1 MiB limit for a reply", hint)
        text = self.reply.read_text("utf-8-sig", "replace")
        try:
            parse_reply(reply_object(text, str(self.reply)), str(self.reply))
        except RetroError as error:
            raise RetroError(error.message, hint) from None
        return text

    def is_answered(self) -> bool:
        try:
            return bool(self.read_reply())
        except RetroError:
            return False


def sheets_in(folder: Path) -> list[Sheet]:
    names = filter(None, (NAME.fullmatch(file.name) for file in folder.glob("*")))
    spans = {(int(name[1] or name[3]), int(name[2] or name[4])) for name in names}
    return [Sheet(folder, span) for span in sorted(spans)]
