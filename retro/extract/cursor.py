"""How far earlier sweeps have read each session."""

from collections.abc import Mapping
from typing import NamedTuple

from retro.core.git.repo import Repo
from retro.core.store import locked, read_json, write_json

FILE = "sweeps.json"


class Mark(NamedTuple):
    size: int
    line: int
    extractor: str


class Cursor(NamedTuple):
    marks: dict[str, Mark]  # by session key
    swept_at: float | None  # when the last sweep with no session or window named began


def read_cursor(repo: Repo) -> Cursor:
    stored = read_json(repo.state / FILE)
    return Cursor({key: Mark(**mark) for key, mark in stored.get("sessions", {}).items()}, stored.get("time"))


def advance(repo: Repo, marks: Mapping[str, Mark], swept_at: float | None) -> None:
    if not marks:
        return
    with locked(repo.state):
        old = read_cursor(repo)
        sessions = {key: mark._asdict() for key, mark in {**old.marks, **marks}.items()}
        write_json(repo.state / FILE, {"format": 1, "time": swept_at or old.swept_at, "sessions": sessions})
