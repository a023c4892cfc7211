"""How far earlier sweeps have read each session."""

from collections.abc import Mapping
from typing import NamedTuple

from retro.git.repo import Repo
from retro.storage import locked, read_json, write_json

FILE = "sweeps.json"


class Mark(NamedTuple):
    size: int
    line: int
    extractor: str


def read_marks(repo: Repo) -> dict[str, Mark] | None:
    """By session key; None before the first sweep."""
    stored = read_json(repo.state / FILE)
    return {key: Mark(**mark) for key, mark in stored["sessions"].items()} if stored else None


def advance(repo: Repo, marks: Mapping[str, Mark]) -> None:
    if not marks:
        return
    with locked(repo.state):
        sessions = {key: mark._asdict() for key, mark in {**(read_marks(repo) or {}), **marks}.items()}
        write_json(repo.state / FILE, {"format": 1, "sessions": sessions})
