"""Read each lesson's status from git, with few processes and no heavy import."""

import time
from dataclasses import replace
from functools import cached_property

from retro.core.git.blobs import Blobs
from retro.core.git.history import merge_base
from retro.core.git.refs import list_refs
from retro.core.lessons import ID_PATTERN
from retro.core.records.proposal import Status, with_status
from retro.core.workspace import Workspace
from retro.proposals.ledger import store
from retro.proposals.ledger.records import (
    REJECTED,
    read_records,
    record_path,
    records_at,
    removed_records,
    undone_records,
)
from retro.proposals.ledger.store import DECIDED, UNWRITTEN, Entry

PREFIX = "retro/"
SHARED_TRAILER = "Retro-Layout: shared"  # of the commit that several proposals are built on


class Survey:
    """One look at a repository's branches. Take another after moving any."""

    def __init__(self, ws: Workspace) -> None:
        self.ws = ws
        self.tips: dict[str, str] = {}  # by local branch
        self.upstreams: dict[str, str] = {}
        self.head = ""  # the checked-out branch, unless that is a proposal
        self.remote_tips: dict[str, str] = {}  # by full ref
        self._records: dict[str, dict[str, str]] = {}
        self._removed: dict[tuple[tuple[str, ...], ...], dict[str, str]] = {}
        for ref in list_refs(ws.repo, "refs/heads", "refs/remotes"):
            name = ref.name.removeprefix("refs/heads/")
            if name == ref.name:
                self.remote_tips[name] = ref.commit
                continue
            self.tips[name], self.upstreams[name] = ref.commit, ref.upstream
            if ref.is_head and not name.startswith(PREFIX):
                self.head = name

    @cached_property
    def default_base(self) -> str:
        return self.ws.base

    def base_of(self, entry: Entry) -> str:
        return entry.base if entry.base in self.tips else self.default_base

    def commit_of(self, base: str) -> str:
        return self.tips.get(base) or self.ws.repo.commit_of(base) or ""

    def records(self, commit: str | None) -> dict[str, str]:
        if not commit:
            return {}
        if commit not in self._records:
            self._records[commit] = records_at(self.ws.repo, self.ws.config, commit)
        return self._records[commit]

    def targets(self, base: str) -> tuple[str, ...]:
        """The commits on which a record means that its lesson is accepted."""
        commits = (self.tips.get(self.head), self.commit_of(base))
        return tuple(dict.fromkeys(filter(None, commits)))

    def fetched(self, base: str) -> str:
        """The base as its remote had it at the last fetch; empty where there is none."""
        return self.remote_tips.get(self.upstreams.get(base) or f"refs/remotes/origin/{base}", "")

    def entries(self) -> dict[str, Entry]:
        """The stored lessons and those on proposal branches, each with its true status and branch."""
        stored = store.read(self.ws.repo)
        entries = map(self._current, (self._unknown_branches(stored) | stored).values())
        # Without edits there is nothing to open again. A teammate's is then read from their branch again.
        return {entry.lesson.id: entry for entry in entries if entry.lesson.edits or not entry.discarded}

    def from_records_only(self, known: dict[str, Entry]) -> dict[str, Entry]:
        """Lessons that only a committed record tells of: teammates', or from another clone."""
        targets, present = self.targets(self.default_base), dict[str, str]()
        for commit in targets:
            present |= self.records(commit)
        gone = undone_records(self.ws.repo, self.ws.config, targets[-1]) if targets else {}
        blobs = {
            name: blob for name, blob in (gone | present).items() if name.removeprefix(REJECTED) not in known
        }

        def status(name: str) -> Status:
            if name in present:
                return "accepted"
            return "rejected" if REJECTED + name in present else "undone"

        lessons = read_records(self.ws.repo, self.ws.config, blobs).values()
        return {lesson.id: Entry(with_status(lesson, status(lesson.id))) for lesson in lessons}

    def _unknown_branches(self, stored: dict[str, Entry]) -> dict[str, Entry]:
        """Proposals on branches that the ledger does not know: a teammate's, or after its loss."""
        used = {entry.lesson.branch for entry in stored.values()} | {PREFIX + name for name in stored}
        found: dict[str, Entry] = {}
        for branch, tip in self.tips.items():
            is_proposal = branch.startswith(PREFIX) and ID_PATTERN.fullmatch(branch.removeprefix(PREFIX))
            if is_proposal and branch not in used:
                lessons = read_records(self.ws.repo, self.ws.config, self._brought_by(branch))
                for lesson in lessons.values():
                    found[lesson.id] = Entry(with_status(lesson, "open", branch), since=(tip,))
        return found

    def _brought_by(self, branch: str) -> dict[str, str]:
        tip = self.tips[branch]
        older = self.records(merge_base(self.ws.repo, tip, self.commit_of(self.default_base)))
        return {
            name: blob
            for name, blob in self.records(tip).items()
            if PREFIX + name == branch or not (name in older or name.startswith(REJECTED))
        }

    def branch_of(self, entry: Entry) -> str | None:
        names = (PREFIX + entry.lesson.id, entry.lesson.branch)
        return next((name for name in names if name in self.tips), None)

    def _current(self, entry: Entry) -> Entry:
        status = self._status(entry)
        if status == "waiting" and entry.lesson.status == "accepted":
            entry = replace(entry, discarded=True, commits={}, seen=time.time())
        if status != "open":
            return entry.becomes(status)
        return replace(entry, base=self.base_of(entry)).becomes("open", self.branch_of(entry))

    def _status(self, entry: Entry) -> Status:
        name, stored, base = entry.lesson.id, entry.lesson.status, self.base_of(entry)
        here = [self.records(commit) for commit in self.targets(base)]
        if stored == "undone" and not (here and name in here[0]):
            return stored  # the base may hold it until the branch with the undo is merged
        if any(name in records for records in here):
            return "accepted"
        shared = [*here, self.records(self.fetched(base))]
        if not entry.overrules and any(REJECTED + name in records for records in shared):
            return "rejected"
        if stored == "rejected" or (stored in UNWRITTEN and not (entry.commits and self.branch_of(entry))):
            return stored
        return self._status_without_record(entry, base)

    def _status_without_record(self, entry: Entry, base: str) -> Status:
        """Of a lesson that had a branch, and whose record is neither on its base nor checked out."""
        name, stored = entry.lesson.id, entry.lesson.status
        if name in self._removed_between(entry.since, self.targets(base)):
            return "undone"
        if name in self.records(self.fetched(base)):
            return "accepted"
        if stored not in DECIDED and self.branch_of(entry):
            return "open"
        if self._on_any_branch(name):
            return "accepted"
        return "waiting" if stored == "accepted" else "rejected"

    def _removed_between(self, since: tuple[str, ...], tips: tuple[str, ...]) -> dict[str, str]:
        if set(tips) <= set(since):
            return {}
        if (tips, since) not in self._removed:
            self._removed[tips, since] = removed_records(self.ws.repo, self.ws.config, tips, since)
        return self._removed[tips, since]

    def _on_any_branch(self, name: str) -> bool:
        """A pushed branch counts: it may be in review, though its local copy is gone."""
        path = record_path(self.ws.config, name)
        commits = {tip for branch, tip in self.tips.items() if not branch.startswith(PREFIX)}
        commits |= {tip for ref, tip in self.remote_tips.items() if f"/{PREFIX}" not in ref}
        with Blobs(self.ws.repo) as blobs:
            return any(blobs.info(f"{commit}:{path}") for commit in commits)
