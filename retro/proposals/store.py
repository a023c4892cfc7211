"""What git cannot tell: each repository's stored lessons, and the repositories that took in others'."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from retro.core.git.repo import Repo
from retro.core.records.lesson import Lesson, Status
from retro.core.records.user import User
from retro.core.store import LESSONS, OTHER_REPOSITORIES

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
    discarded: bool = False  # accepted on a branch that was thrown away, and not yet open again

    def becomes(self, status: Status, branch: str | None = None) -> "Entry":
        return replace(self, lesson=replace(self.lesson, status=status, branch=branch))


def read(repo: Repo) -> dict[str, Entry]:
    entries = LESSONS.load(repo, "lessons", list[Entry]) or []
    return {entry.lesson.id: entry for entry in entries if not _lapsed(entry)}


def _lapsed(entry: Entry) -> bool:
    return entry.lesson.status in UNWRITTEN and not entry.commits and time.time() - entry.seen > LAPSE_SECONDS


def write(repo: Repo, entries: Mapping[str, Entry]) -> None:
    """The caller holds the repository's lock."""
    LESSONS.write(repo, {"lessons": list(entries.values())})


def homes(user: User) -> list[str]:
    """The repositories that hold proposals made from another one: personal memory and skills."""
    return OTHER_REPOSITORIES.load(user, "roots", list[str]) or []


def add_homes(user: User, roots: Iterable[Path]) -> None:
    with OTHER_REPOSITORIES.changing(user) as fields:
        fields["roots"] = list(dict.fromkeys([*homes(user), *map(str, roots)]))
