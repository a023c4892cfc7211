"""A task's prompts and replies as files, each pair with a note of the lines that it covers."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from retro.agents.by_hand import read_reply_file
from retro.agents.calls import read_reply
from retro.core.errors import RetroError
from retro.core.store import QUEUE
from retro.extract.llm.digest import Digest
from retro.extract.llm.paid import hashed
from retro.extract.llm.parts import Part
from retro.extract.llm.reply import RawReply, parse_reply

NAME = re.compile(r"prompt-([\w-]+)\.txt|reply-([\w-]+)\.json")
LINES_IN_NAME = re.compile(r"(\d+)-(\d+)")


class Sheet(NamedTuple):
    folder: Path
    name: str

    @property
    def prompt(self) -> Path:
        return self.folder / f"prompt-{self.name}.txt"

    @property
    def reply(self) -> Path:
        return self.folder / f"reply-{self.name}.json"

    @property
    def lines(self) -> Path:
        return self.folder / f"lines-{self.name}.json"

    def part(self, digests: Sequence[Digest]) -> Part:
        """What its prompt was made from, in full detail."""
        # Earlier releases wrote sheets for one session, and named them after their lines.
        if span := LINES_IN_NAME.fullmatch(self.name):
            return tuple(digest.cut(int(span[1]), int(span[2])) for digest in digests[:1])
        by_name = {_name_of(digest): digest for digest in digests}
        spans = QUEUE.read_file(self.lines).get("spans", [])
        return tuple(by_name[name].cut(first, last) for name, first, last in spans if name in by_name)

    def read_reply(self) -> RawReply:
        """The saved reply, which is sure to follow the schema."""
        hint = f"Save a model's JSON answer to {self.prompt} there, or run `retro classify`."
        if not self.reply.is_file():
            raise RetroError(f"There is no reply at {self.reply}", hint)
        try:
            reply = read_reply(read_reply_file(self.reply), str(self.reply), RawReply)
            parse_reply(reply, str(self.reply))
        except RetroError as error:
            raise RetroError(error.message, hint) from None
        return reply

    def is_answered(self) -> bool:
        try:
            return bool(self.read_reply())
        except RetroError:
            return False

    def delete(self) -> None:
        for file in (self.prompt, self.reply, self.lines):
            file.unlink(missing_ok=True)


def new_sheet(folder: Path, part: Part) -> Sheet:
    spans = [(_name_of(digest), *digest.span) for digest in part]
    sheet = Sheet(folder, hashed(ascii(spans))[:8])
    QUEUE.write_file(sheet.lines, {"spans": spans})
    return sheet


def sheets_in(folder: Path) -> list[Sheet]:
    matches = filter(None, (NAME.fullmatch(file.name) for file in folder.glob("*")))
    return [Sheet(folder, name) for name in sorted({match[1] or match[2] for match in matches})]


def _name_of(digest: Digest) -> str:
    return f"{digest.ref.agent}/{digest.ref.parent}/{digest.ref.id}"
