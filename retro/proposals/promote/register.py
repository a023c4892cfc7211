"""Which notes were proposed, with each one's hash at that time."""

from pathlib import Path
from typing import NamedTuple

import msgspec

from retro.core.errors import RetroError
from retro.core.records.user import User
from retro.core.store import read_json, write_json

FORMAT = 1


class Promotion(NamedTuple):
    digest: str
    ledger: str  # the repository that knows what became of its lessons
    lessons: dict[str, str]  # sentences by id
    tombstone: str  # the name that it will be retired under


def folder_of(user: User) -> Path:
    """Hold this folder's lock from reading to writing."""
    return user.state / "promote"


def read_register(user: User) -> dict[str, Promotion]:
    """By the note's path."""
    path = folder_of(user) / "notes.json"
    stored = read_json(path)
    try:
        if stored.get("format", FORMAT) == FORMAT:
            return msgspec.convert(stored.get("notes", {}), dict[str, Promotion])
    except msgspec.ValidationError:
        pass
    hint = "Upgrade retro, or move the file away and run `retro promote` again."
    raise RetroError(f"{path} is not in the format that this retro reads", hint)


def write_register(user: User, notes: dict[str, Promotion]) -> None:
    write_json(folder_of(user) / "notes.json", {"format": FORMAT, "notes": notes})
