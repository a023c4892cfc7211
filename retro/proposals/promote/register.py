"""Which notes were proposed, with each one's hash at that time."""

from pathlib import Path
from typing import NamedTuple

from retro.core.records.user import User
from retro.core.store import PROMOTED


class Promotion(NamedTuple):
    digest: str
    ledger: str  # the repository that knows what became of its lessons
    lessons: dict[str, str]  # sentences by id
    tombstone: str  # the name that it will be retired under


def folder_of(user: User) -> Path:
    """Hold this folder's lock from reading to writing."""
    return PROMOTED.folder(user)


def read_register(user: User) -> dict[str, Promotion]:
    """By the note's path."""
    return PROMOTED.load(user, "notes", dict[str, Promotion]) or {}


def write_register(user: User, notes: dict[str, Promotion]) -> None:
    PROMOTED.write(user, {"notes": notes})
