"""The ledger's files: a repository's lessons, and the list of repositories that hold others' proposals."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from retro.core.git.repo import Repo
from retro.core.records.proposal import Proposal, Status
from retro.core.records.stored import StoredLesson, load_proposal, to_stored
from retro.core.records.user import User
from retro.core.store import LESSONS, OTHER_REPOSITORIES

LAPSE_SECONDS = 30 * 24 * 3600
UNWRITTEN = ("waiting", "reported")
DECIDED = ("accepted", "rejected", "undone")


@dataclass(frozen=True)
class Entry:
    lesson: Proposal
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


class StoredEntry(msgspec.Struct):
    """The format of an entry in lessons.json."""

    lesson: StoredLesson
    seen: float = msgspec.field(default_factory=lambda: time.time())
    base: str = ""
    since: tuple[str, ...] = ()
    commits: dict[str, str] = msgspec.field(default_factory=dict)
    built_on: str = ""
    origin: str = ""
    overrules: bool = False
    discarded: bool = False


def _load_entry(stored: StoredEntry) -> Entry:
    return Entry(**{**msgspec.structs.asdict(stored), "lesson": load_proposal(stored.lesson)})


def _store_entry(entry: Entry) -> StoredEntry:
    return StoredEntry(**{**vars(entry), "lesson": to_stored(entry.lesson)})


def read(repo: Repo) -> dict[str, Entry]:
    entries = map(_load_entry, LESSONS.load(repo, "lessons", list[StoredEntry]) or [])
    return {entry.lesson.id: entry for entry in entries if not _lapsed(entry)}


def _lapsed(entry: Entry) -> bool:
    return entry.lesson.status in UNWRITTEN and not entry.commits and time.time() - entry.seen > LAPSE_SECONDS


def write(repo: Repo, entries: Mapping[str, Entry]) -> None:
    """The caller holds the repository's lock."""
    LESSONS.write(repo, {"lessons": [_store_entry(entry) for entry in entries.values()]})


def other_roots(user: User) -> list[str]:
    """The repositories that hold proposals made from another one: personal memory and skills."""
    return OTHER_REPOSITORIES.load(user, "roots", list[str]) or []


def add_other_roots(user: User, roots: Iterable[Path]) -> None:
    with OTHER_REPOSITORIES.changing(user) as fields:
        fields["roots"] = list(dict.fromkeys([*other_roots(user), *map(str, roots)]))
