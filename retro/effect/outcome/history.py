"""The repository's commits, read once, and the order in which the base got them."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from retro.core.git import history as git
from retro.core.workspace import Workspace

DAY = 86_400
LONGEST_BRANCH = 100


class Commit(NamedTuple):
    sha: str
    parents: list[str]
    written: int
    committed: int
    author: str = ""
    message: str = ""
    paths: tuple[str, ...] = ()

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0].strip()

    @property
    def is_merge(self) -> bool:
        return len(self.parents) > 1


class History:
    """Every branch's commits from `since` on. To "land" is to reach the base."""

    def __init__(self, ws: Workspace, since: float) -> None:
        self.repo, self.tip = ws.repo, _furthest(ws)
        recent = git.commits_with_paths(self.repo, self.tip, since, leaving_out="retro/*")
        self.commits = {commit.sha: _with_paths(commit, paths) for commit, paths in recent.items()}
        landed = self._landed()
        self.commits |= {commit.sha: commit for commit in landed}
        self.trunk = self._first_parents()
        self.arrivals = self._arrivals()  # for each landed commit, the place in `trunk` at which it came in
        self.landed = sorted(landed, key=lambda commit: self.arrivals[commit.sha])
        self.order = {commit.sha: place for place, commit in enumerate(self.landed)}
        # Evened out, so that a wrong clock cannot break the order.
        self.times = list(accumulate((commit.committed for commit in self.trunk), max))

    def _landed(self) -> list[Commit]:
        """Parents first. A commit that a wrong clock dates before `since` still joins those around it."""
        graph = git.commit_graph(self.repo, self.tip)
        while graph and graph[-1].sha not in self.commits:
            graph.pop()
        return [self.commits.get(commit.sha) or _with_paths(commit, ()) for commit in reversed(graph)]

    def _first_parents(self) -> list[Commit]:
        line, commit = [], self.commits.get(self.tip)
        while commit:
            line.append(commit)
            commit = self.commits.get(commit.parents[0]) if commit.parents else None
        return line[::-1]

    def _arrivals(self) -> dict[str, int]:
        arrivals: dict[str, int] = {}
        for place, commit in enumerate(self.trunk):
            waiting = [commit.sha]
            while waiting:
                if (sha := waiting.pop()) in self.commits and sha not in arrivals:
                    arrivals[sha] = place
                    waiting += self.commits[sha].parents
        return arrivals

    def has_landed(self, commit: Commit) -> bool:
        return commit.sha in self.order

    def arrived_at(self, commit: Commit) -> int:
        return self.times[self.arrivals[commit.sha]]

    def base_at(self, time: float) -> Commit:
        return self.trunk[bisect_right(self.times, time) - 1]

    def find(self, short_id: str) -> Commit | None:
        """Also one that no branch holds any more, as long as git has kept it."""
        listed = (
            commit for commit in self._by_prefix.get(short_id[:7], ()) if commit.sha.startswith(short_id)
        )
        if commit := next(listed, None):
            return commit
        sha = self.repo.commit_of(short_id) if short_id else None
        return _with_paths(*git.commit_with_paths(self.repo, sha)) if sha else None

    def written_between(self, start: float, end: float) -> list[Commit]:
        """A rebase, a cherry-pick and an amend all keep this time."""
        first = bisect_left(self._by_written, int(start), key=_written)
        return self._by_written[first : bisect_right(self._by_written, end, key=_written)]

    def first_landed_from(self, time: float) -> int:
        """As a place in `landed`."""
        return bisect_left(self.landed, time, key=self.arrived_at)

    def touching(self, paths: Iterable[str], first: int, most: int) -> list[Commit]:
        """The next commits to any of the paths, from the place `first` in `landed` on."""
        found: set[int] = set()
        for places in (self._by_path.get(path, []) for path in paths):
            start = bisect_left(places, first)
            found.update(places[start : start + most])
        return [self.landed[place] for place in sorted(found)[:most]]

    def branch_after(self, commit: Commit) -> list[Commit]:
        """The commits on top of one that has not landed, merges aside."""
        line: list[Commit] = []
        while len(line) < LONGEST_BRANCH and commit.sha in self._newest_child:
            commit = self._newest_child[commit.sha]
            line.append(commit)
        return [later for later in line if not later.is_merge]

    @cached_property
    def _by_prefix(self) -> dict[str, list[Commit]]:
        found = defaultdict(list)
        for sha, commit in self.commits.items():
            found[sha[:7]].append(commit)
        return found

    @cached_property
    def _by_written(self) -> list[Commit]:
        return sorted((commit for commit in self.commits.values() if not commit.is_merge), key=_written)

    @cached_property
    def _by_path(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for place, commit in enumerate(self.landed):
            for path in commit.paths:
                places[path].append(place)
        return places

    @cached_property
    def _newest_child(self) -> dict[str, Commit]:
        waiting = (
            commit for commit in self.commits.values() if commit.parents and not self.has_landed(commit)
        )
        return {commit.parents[0]: commit for commit in sorted(waiting, key=lambda commit: commit.committed)}


def _with_paths(commit: git.Commit, paths: tuple[str, ...]) -> Commit:
    times = commit.time, commit.commit_time
    return Commit(commit.sha, list(commit.parents), *times, commit.email.lower(), commit.message, paths)


def _written(commit: Commit) -> int:
    return commit.written


def _furthest(ws: Workspace) -> str:
    """The base; or its copy on the remote, where that was fetched and not yet pulled."""
    local = ws.repo.commit_of(ws.base) or ""
    fetched = ws.repo.commit_of(f"{ws.base}@{{upstream}}") or ws.repo.commit_of(f"origin/{ws.base}")
    if fetched and git.is_ancestor(ws.repo, local, fetched):
        return fetched
    return local
