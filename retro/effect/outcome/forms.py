"""Where a commit's work is now, after any amend, rebase, cherry-pick or squash."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

from retro.effect.outcome.changes import Changes, Lines, mostly_in
from retro.effect.outcome.fate import revert_on_branch
from retro.effect.outcome.history import DAY, Commit, History
from retro.effect.outcome.linking import Link
from retro.extract.traces.trace import Made, checksum, name_checksum

MOST_CANDIDATES = 300
LANDS_WITHIN = 30 * DAY  # for a commit that git has dropped
# What a squash's message puts around each subject that it lists.
LISTING = re.compile(r"^[*-] | \([#!]\d+\)$")


class Forms:
    def __init__(self, history: History, changes: Changes) -> None:
        self.history, self.changes = history, changes

    def present(self, link: Link, merged_as: str) -> Commit:
        """`merged_as` is the commit that the forge made of its request, if any."""
        commit = link.commit if link.lost else self._newest_copy(link.commit)
        if self.history.has_landed(commit) or revert_on_branch(self.history, commit):
            return commit
        named = self.history.commits.get(merged_as)
        if named and not named.is_merge and named.committed >= link.commit.written:
            return named
        squash = self._squash_of_lost(link.lost, commit.author) if link.lost else self._squash(commit)
        return squash or commit

    def _newest_copy(self, commit: Commit) -> Commit:
        """By rebase, cherry-pick or amend; one on the base before any other."""
        if self.history.has_landed(commit):
            return commit
        same_time = self.history.written_between(commit.written, commit.written)
        copies = [other for other in same_time if self._is_copy(other, commit)]

        def standing(copy: Commit) -> tuple[bool, int, bool]:
            return self.history.has_landed(copy), copy.committed, self.changes.holds(copy, commit)

        return max(copies, key=standing, default=commit)

    def _is_copy(self, other: Commit, commit: Commit) -> bool:
        same_files = other.paths == commit.paths or not set(other.paths).isdisjoint(commit.paths)
        if other.author != commit.author or not same_files or other.sha in commit.parents:
            return False
        amended = other.parents == commit.parents and other.committed > commit.committed
        return amended or other.subject == commit.subject or self.changes.holds(other, commit)

    def _squash(self, commit: Commit) -> Commit | None:
        branch = [commit, *self.history.branch_after(commit)]
        paths = {path for each in branch for path in each.paths}
        later = self.history.touching(paths, self.history.first_landed_from(commit.written), MOST_CANDIDATES)
        # A subject such as "wip" is common, so a match by lines comes first.
        by_name = (other for other in later if _names(other, commit))
        return self._holding(branch, later, paths) or next(by_name, None)

    def _holding(self, branch: Sequence[Commit], later: Sequence[Commit], paths: set[str]) -> Commit | None:
        """The commit with the lines that the branch kept, of its first commit that kept any."""
        for place, commit in enumerate(branch):
            if not self.changes.of(commit).added:
                return next((other for other in later if self.changes.holds(other, commit)), None)
            if kept := self._kept(commit, branch[place + 1 :]):
                return next(
                    (each for each in later if mostly_in(kept, self.changes.of(each).added, paths)), None
                )
        return None

    def _kept(self, commit: Commit, after: Sequence[Commit]) -> Lines:
        kept = Counter(self.changes.of(commit).added)
        for change in map(self.changes.of, after):
            kept -= change.removed - change.added
        return kept

    def _squash_of_lost(self, made: Made, person: str) -> Commit | None:
        """The first commit since that lists its subject; else the person's first to hold all its files."""
        first = self.history.first_landed_from(int(made.start))
        if listings := [place for place in self._by_listed_subject.get(made.subject, ()) if place >= first]:
            return self.history.landed[listings[0]]
        if not made.sha or not made.files:
            return None
        soon = self.history.landed[first : self.history.first_landed_from(made.start + LANDS_WITHIN)]
        own = (commit for commit in soon if commit.author == person)
        return next((each for each in own if set(made.files) <= set(map(name_checksum, each.paths))), None)

    @cached_property
    def _by_listed_subject(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for place, commit in enumerate(self.history.landed):
            for subject in filter(None, _listed(commit)):
                places[checksum(subject)].append(place)
        return places


def _listed(commit: Commit) -> list[str]:
    return [LISTING.sub("", line.strip()) for line in commit.message.split("\n")]


def _names(squash: Commit, commit: Commit) -> bool:
    return commit.sha in squash.message or commit.subject in _listed(squash)[1:]
