"""How far earlier sweeps have read each session."""

from collections.abc import Mapping
from typing import NamedTuple

from retro.core.git.repo import Repo
from retro.core.store import SWEEPS


class Mark(NamedTuple):
    size: int
    line: int
    extractor: str


class Cursor(NamedTuple):
    marks: dict[str, Mark]  # by session key
    swept_at: float | None  # when the last sweep with no session or window named began


def read_cursor(repo: Repo) -> Cursor:
    stored = SWEEPS.read(repo)
    return Cursor({key: Mark(**mark) for key, mark in stored.get("sessions", {}).items()}, stored.get("time"))


def advance(repo: Repo, marks: Mapping[str, Mark], swept_at: float | None) -> None:
    if not marks:
        return
    with SWEEPS.changing(repo) as stored:
        stored.setdefault("sessions", {}).update({key: mark._asdict() for key, mark in marks.items()})
        stored["time"] = swept_at or stored.get("time")
