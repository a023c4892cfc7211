"""What became of a commit that reached the base."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property

from retro.effect.outcome.changes import Change, Changes, texts
from retro.effect.outcome.history import DAY, Commit, History

SOON = 7 * DAY
UNDONE_WITHIN = 30 * DAY  # for a revert made by hand, which names no commit
MOST_FOLLOWERS = 100
REVERTS = re.compile(r"This reverts (?:merge )?commit ([0-9a-f]{7,64})")
REVERT_SUBJECT = re.compile(r'Revert "(.+)"(?: \([#!]\d+\))?')


def revert_on_branch(history: History, commit: Commit) -> Commit | None:
    """Of a commit that has not landed: the revert on its own branch, unless that was reverted in turn."""
    newest, reverted = commit, False
    for later in history.branch_after(commit):
        if any(map(newest.sha.startswith, REVERTS.findall(later.message))):
            newest, reverted = later, not reverted
    return newest if reverted else None


def _undoes(later: Change, change: Change) -> bool:
    # As views, which compare far faster than counters do.
    return later.added.items() == change.removed.items() and later.removed.items() == change.added.items()


class Fates:
    def __init__(self, history: History, changes: Changes) -> None:
        self.history, self.changes = history, changes

    def standing(self, commit: Commit, originals: Collection[str]) -> tuple[Commit, Commit | None]:
        """The commit that last brought this work in, and the revert that took it out for good, if any."""
        while revert := self._named_revert(commit, originals) or self._inverse(commit):
            again = self._named_revert(revert, ()) or self._reapplied(commit, revert)
            if again is None:
                return commit, revert
            commit, originals = again, ()
        return commit, None

    def kept_share(self, commit: Commit, rewriters: Sequence[Commit]) -> float:
        """Of its added lines, a week after its arrival. Moving or re-indenting a line keeps it."""
        added = self.changes.of(commit).added
        if not added:
            return 1.0
        paths, later = (
            {path for path, _ in added},
            self.history.base_at(self.history.arrived_at(commit) + SOON),
        )
        then, now = (self.changes.lines_at(commit, moment, paths) for moment in (commit, later))
        lost = texts(added & (then - now))
        return 1 - (lost - self._moved_out(commit, rewriters)).total() / added.total()

    def rewriters(self, commit: Commit) -> list[Commit]:
        """The commits that took out some of its lines soon after."""
        added = self.changes.of(commit).added

        def rewrites(later: Commit) -> bool:
            change = self.changes.of(later)
            return any(change.removed[line] > change.added[line] for line in added.keys() & change.removed)

        return list(filter(rewrites, self._followers(commit, SOON)))

    def _moved_out(self, commit: Commit, rewriters: Sequence[Commit]) -> Counter[str]:
        """Its lines that a later commit put into other files."""
        added, moved = self.changes.of(commit).added, Counter[str]()
        for change in map(self.changes.of, rewriters):
            moved |= texts(added & (change.removed - change.added)) & texts(change.added - change.removed)
        return moved

    def _followers(self, commit: Commit, seconds: int) -> list[Commit]:
        """The base's later commits to the same files, up to `seconds` after its arrival."""
        end = self.history.arrived_at(commit) + seconds
        later = self.history.touching(commit.paths, self.history.order[commit.sha] + 1, MOST_FOLLOWERS)
        return [other for other in later if self.history.arrived_at(other) <= end]

    def _named_revert(self, commit: Commit, originals: Collection[str]) -> Commit | None:
        """Of the commit, of an earlier form of it, or of the merge that brought it."""
        order, arrival = self.history.order, self.history.trunk[self.history.arrivals[commit.sha]]
        by_id = [
            revert
            for sha in (commit.sha, arrival.sha, *originals)
            for revert in self._reverts.get(sha[:7], ())
        ]
        # Many commits are called "wip", so a subject counts only for the same files.
        by_subject = [
            revert
            for revert in self._reverts.get(commit.subject, ())
            if set(revert.paths) & set(commit.paths)
        ]
        later = (revert for revert in by_id + by_subject if order[revert.sha] > order[commit.sha])
        return min(later, key=lambda revert: order[revert.sha], default=None)

    def _inverse(self, commit: Commit) -> Commit | None:
        change = self.changes.of(commit)
        if not change.added and not change.removed:
            return None
        same_files = (
            later for later in self._followers(commit, UNDONE_WITHIN) if later.paths == commit.paths
        )
        return next((later for later in same_files if _undoes(self.changes.of(later), change)), None)

    def _reapplied(self, commit: Commit, revert: Commit) -> Commit | None:
        later = self._followers(revert, UNDONE_WITHIN)
        return next((other for other in later if self.changes.holds(other, commit)), None)

    @cached_property
    def _reverts(self) -> dict[str, list[Commit]]:
        """The base's reverts, by the start of the id that each names; by subject where that id is lost."""
        found = defaultdict(list)
        for commit in self.history.landed:
            named = REVERTS.findall(commit.message)
            for sha in named:
                found[sha[:7]].append(commit)
            subject = REVERT_SUBJECT.fullmatch(commit.subject)
            if subject and not any(sha in self.history.order for sha in named):
                found[subject[1]].append(commit)
        return found
