"""What git cannot tell: each repository's stored lessons, and the repositories that took in others'."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from retro.core import store as storage
from retro.core.errors import RetroError
from retro.core.git.repo import Repo
from retro.core.records.lesson import Lesson, Status
from retro.core.records.user import User

FORMAT = 1
LAPSE_SECONDS = 30 * 24 * 3600
UNWRITTEN = ("waiting", "reported")
DECIDED = ("accepted", "rejected", "undone")


@dataclass(frozen=True)
class Entry:
    lesson: Lesson
    seen: float = field(default_factory=lambda: time.time())  # when it was found, or last gained evidence
    base: str = ""  # the branch that its proposal starts from
    since: tuple[str, ...] = ()  # a removal of its record counts only after these commits
    commits: dict[str, str] = field(default_factory=dict)  # retro's own, each with what it was built from
    built_on: str = ""  # the base's commit when its branch was last written
    origin: str = ""  # the git directory of the repository that sent it here
    overrules: bool = False  # proposed in spite of a shared rejection

    def becomes(self, status: Status, branch: str | None = None) -> "Entry":
        return replace(self, lesson=replace(self.lesson, status=status, branch=branch))


def read(repo: Repo) -> dict[str, Entry]:
    path = repo.state / "lessons.json"
    try:
        entries = msgspec.convert(_stored(path).get("lessons", []), list[Entry])
    except msgspec.ValidationError as error:
        hint = "Move it away: retro then reads the open proposals from their branches."
        raise RetroError(f"{path} is damaged: {error}", hint) from None
    return {entry.lesson.id: entry for entry in entries if not _lapsed(entry)}


def _lapsed(entry: Entry) -> bool:
    return entry.lesson.status in UNWRITTEN and not entry.commits and time.time() - entry.seen > LAPSE_SECONDS


def write(repo: Repo, entries: Mapping[str, Entry]) -> None:
    """The caller holds the repository's lock."""
    lessons = msgspec.to_builtins(list(entries.values()))
    storage.write_json(repo.state / "lessons.json", {"format": FORMAT, "lessons": lessons})


def homes(user: User) -> list[str]:
    """The repositories that hold proposals made from another one: personal memory and skills."""
    return list(_stored(user.state / "proposals" / "homes.json").get("roots", []))


def add_homes(user: User, roots: Iterable[Path]) -> None:
    folder = user.state / "proposals"
    user.state.mkdir(mode=0o700, parents=True, exist_ok=True)
    with storage.locked(folder):
        known = homes(user)
        if added := [str(root) for root in roots if str(root) not in known]:
            storage.write_json(folder / "homes.json", {"format": FORMAT, "roots": [*known, *added]})


def _stored(path: Path) -> dict[str, Any]:
    stored = storage.read_json(path)
    if stored.get("format", FORMAT) != FORMAT:
        raise RetroError(f"{path} was written by another version of retro", "Upgrade retro.")
    return stored
