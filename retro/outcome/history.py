"""The repository's commits, read once, and what each of them changed."""

import bisect
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import pygit2

from retro.git.objects import commit_at, open_objects
from retro.workspace import Workspace

FIELDS = "--format=%x01%H%x00%P%x00%at%x00%ct%x00%ae%x00%B%x00"
MEANINGFUL = re.compile(r"\w")  # a lone bracket or blank line shows nothing by surviving

Lines = Counter[tuple[str, str]]  # by path and text, with spacing evened out


class Commit(NamedTuple):
    sha: str
    parents: list[str]
    written: int
    committed: int
    author: str
    message: str
    paths: list[str]

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0].strip()


class Change(NamedTuple):
    added: Lines
    removed: Lines


class History:
    """Every branch's commits from `since` on. `landed` are those that the base has."""

    def __init__(self, ws: Workspace, since: float) -> None:
        self.repo, self.objects = ws.repo, open_objects(ws.repo)
        self.tip = _furthest(ws)
        self._changes: dict[str, Change] = {}
        everywhere = ("--exclude=retro/*", "--branches", "--exclude=*/retro/*", "--remotes", "--tags", "HEAD")
        self.commits = self._log(
            f"--since-as-filter=@{max(int(since), 1):010}", *everywhere, "--reflog", self.tip
        )

    def _log(self, *revisions: str) -> dict[str, Commit]:
        options = (FIELDS, "-z", "--name-only", "--no-renames", "--root", "--no-show-signature")
        entries = (
            entry.split("\0") for entry in self.repo.git("log", *options, *revisions, "--").split("\x01")
        )
        return {
            sha: Commit(sha, parents.split(), int(written), int(committed), author, message, _paths(rest))
            for sha, parents, written, committed, author, message, *rest in (x for x in entries if len(x) > 5)
        }

    def find(self, sha: str) -> Commit | None:
        """Also one that no branch holds any more, as long as git has kept it."""
        try:
            found = self.objects.get(sha)
        except (ValueError, pygit2.GitError):
            return None
        if not isinstance(found, pygit2.Commit):
            return None
        whole = str(found.id)
        return self.commits.get(whole) or self._log("-1", whole)[whole]

    @cached_property
    def trunk(self) -> list[Commit]:
        """The base's first parents, oldest first."""
        line, commit = [], self.commits.get(self.tip)
        while commit:
            line.append(commit)
            commit = self.commits.get(commit.parents[0]) if commit.parents else None
        return line[::-1]

    @cached_property
    def arrivals(self) -> dict[str, int]:
        """For each commit that the base has, the place in `trunk` at which it came in."""
        arrivals: dict[str, int] = {}
        for place, commit in enumerate(self.trunk):
            waiting = [commit.sha]
            while waiting:
                if (sha := waiting.pop()) in self.commits and sha not in arrivals:
                    arrivals[sha] = place
                    waiting += self.commits[sha].parents
        return arrivals

    @cached_property
    def _by_written(self) -> list[Commit]:
        return sorted((x for x in self.commits.values() if len(x.parents) < 2), key=lambda x: x.written)

    def written_between(self, start: float, end: float) -> list[Commit]:
        """A rebase, a cherry-pick and an amend all keep this time."""
        first = bisect.bisect_left(self._by_written, int(start), key=lambda x: x.written)
        return self._by_written[first : bisect.bisect_right(self._by_written, end, key=lambda x: x.written)]

    @cached_property
    def _by_path(self) -> dict[str, list[Commit]]:
        touching = defaultdict(list)
        for commit in sorted((self.commits[sha] for sha in self.arrivals), key=lambda x: x.committed):
            for path in commit.paths:
                touching[path].append(commit)
        return touching

    def landed_since(self, commit: Commit, paths: Iterable[str], most: int) -> list[Commit]:
        """The base's next commits that touch any of the paths."""
        found = {}
        for path in paths:
            touching = self._by_path.get(path, [])
            first = bisect.bisect_left(touching, commit.committed, key=lambda x: x.committed)
            found |= {
                x.sha: x for x in touching[first : first + most] if x.sha not in (commit.sha, *commit.parents)
            }
        return sorted(found.values(), key=lambda x: (x.committed, self.arrivals[x.sha]))[:most]

    def change(self, commit: Commit) -> Change:
        if commit.sha not in self._changes:
            found = commit_at(self.objects, commit.sha)
            diff = (
                found.parents[0].tree.diff_to_tree(found.tree, context_lines=0)
                if found.parents
                else found.tree.diff_to_tree(context_lines=0, swap=True)
            )
            diff.find_similar()
            self._changes[commit.sha] = _lines_of(diff)
        return self._changes[commit.sha]

    def lines_at(self, then: Commit, later: Commit, paths: Iterable[str]) -> Lines:
        """The lines that the files of `then` hold at `later`, under their old paths if they were renamed."""
        old, new = (commit_at(self.objects, commit.sha).tree for commit in (then, later))
        names = {path: path for path in paths}
        if any(path not in new for path in names):
            diff = old.diff_to_tree(new)
            diff.find_similar(rename_threshold=30)
            names |= {x.old_file.path: x.new_file.path for x in diff.deltas if x.old_file.path in names}
        blobs = {path: new[name] for path, name in names.items() if name in new}
        texts = {path: blob.data for path, blob in blobs.items() if isinstance(blob, pygit2.Blob)}
        return Counter((path, _even(line)) for path, data in texts.items() for line in data.split(b"\n"))


def _paths(fields: list[str]) -> list[str]:
    return [name for field in fields if (name := field.lstrip("\n"))]


def _furthest(ws: Workspace) -> str:
    """The base; or its upstream, where that was fetched and not yet pulled."""
    local, upstream = ws.repo.commit_of(ws.base) or "", ws.repo.commit_of(f"{ws.base}@{{upstream}}")
    ahead = upstream and ws.repo.maybe("merge-base", "--is-ancestor", local, upstream) is not None
    return upstream if upstream and ahead else local


def _lines_of(diff: pygit2.Diff) -> Change:
    change = Change(Counter(), Counter())
    sides = {"+": change.added, "-": change.removed}
    for patch in filter(None, diff):
        for line in (line for hunk in patch.hunks for line in hunk.lines if line.origin in sides):
            if MEANINGFUL.search(text := _even(line.raw_content)):
                sides[line.origin][patch.delta.new_file.path, text] += 1
    return change


def _even(line: bytes) -> str:
    return "".join(line.decode("utf-8", "replace").split())
