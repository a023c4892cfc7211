"""What became of a commit that reached the base."""

import bisect
import re
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from itertools import accumulate

from retro.outcome.history import Commit, History

DAY = 86_400
SOON = 7 * DAY
UNDONE_WITHIN = 30 * DAY  # for a revert made by hand, which names no commit
MOST_FOLLOWERS = 100
REVERTS = re.compile(r"This reverts (?:merge )?commit ([0-9a-f]{7,64})")
REVERT_SUBJECT = re.compile(r'Revert "(.+)"(?: \([#!]\d+\))?')


class Fates:
    def __init__(self, history: History) -> None:
        self.history = history

    @cached_property
    def _reverts(self) -> dict[str, list[Commit]]:
        """The base's reverts, by the start of the id that each names; by subject where that id is lost."""
        found = defaultdict(list)
        for commit in (self.history.commits[sha] for sha in self.history.arrivals):
            named = REVERTS.findall(commit.message)
            for sha in named:
                found[sha[:7]].append(commit)
            if (subject := REVERT_SUBJECT.fullmatch(commit.subject)) and not any(
                x in self.history.arrivals for x in named
            ):
                found[subject[1]].append(commit)
        return found

    def arrival(self, commit: Commit) -> Commit:
        return self.history.trunk[self.history.arrivals[commit.sha]]

    def reverted_by(self, commit: Commit, originals: Collection[str] = ()) -> Commit | None:
        """A revert that still stands: of the commit, of an earlier form, or of the merge that brought it."""
        names = [*(sha[:7] for sha in (commit.sha, self.arrival(commit).sha, *originals)), commit.subject]
        place = self.history.arrivals[commit.sha]
        reverts = [
            x for name in names for x in self._reverts.get(name, ()) if self._follows(x, commit, place)
        ]
        if not reverts:
            return self._undone_by_hand(commit)
        return next((revert for revert in reverts if not self._is_taken_back(revert)), None)

    def _follows(self, later: Commit, commit: Commit, place: int) -> bool:
        return later.sha != commit.sha and self.history.arrivals[later.sha] >= place

    def _is_taken_back(self, revert: Commit) -> bool:
        return any(not self._is_taken_back(again) for again in self._reverts.get(revert.sha[:7], ()))

    def _undone_by_hand(self, commit: Commit) -> Commit | None:
        change = self.history.change(commit)
        paths = {path for path, _ in change.added}
        for later in self.followers(commit, UNDONE_WITHIN) if any(change) else ():
            if tuple(self.history.change(later)) == (change.removed, change.added):
                back = change.added & self.history.lines_at(commit, self.history.trunk[-1], paths)
                return None if change.added and back == change.added and not change.removed else later
        return None

    def followers(self, commit: Commit, seconds: int) -> list[Commit]:
        """The base's later commits to the same files, up to `seconds` after its arrival."""
        place, end = self.history.arrivals[commit.sha], self.arrival(commit).committed + seconds
        later = self.history.landed_since(commit, commit.paths, MOST_FOLLOWERS)
        return [x for x in later if x.committed <= end and self._follows(x, commit, place)]

    @cached_property
    def _times(self) -> list[int]:
        """Along the trunk, evened out so that a wrong clock cannot break the order."""
        return list(accumulate((commit.committed for commit in self.history.trunk), max))

    def kept_share(self, commit: Commit) -> float:
        """Of its added lines, a week after its arrival. Moving or re-indenting a line keeps it."""
        added = self.history.change(commit).added
        last = bisect.bisect_right(self._times, self._times[self.history.arrivals[commit.sha]] + SOON) - 1
        there = self.history.lines_at(commit, self.history.trunk[last], {path for path, _ in added})
        return (added & there).total() / added.total() if added else 1.0

    def rewriters(self, commit: Commit) -> list[Commit]:
        """The commits that took out some of its lines soon after."""
        added = self.history.change(commit).added
        changes = ((later, self.history.change(later)) for later in self.followers(commit, SOON))
        return [later for later, change in changes if added & (change.removed - change.added)]
