"""The lines that commits add and remove, and the lines that files hold."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

import pygit2

from retro.core.git.objects import commit_at, open_objects
from retro.core.git.repo import Repo
from retro.effect.outcome.history import Commit

MEANINGFUL = re.compile(r"\w")  # lone brackets and blank lines are not counted
MOSTLY = 0.6
LOOSE_RENAME = 30  # percent alike

Lines = Counter[tuple[str, str]]
"""By path and text without its spacing. A binary file is one line, its id."""


class Change(NamedTuple):
    added: Lines
    removed: Lines


class Changes:
    def __init__(self, repo: Repo) -> None:
        self._objects = open_objects(repo)
        self._known: dict[str, Change] = {}

    def of(self, commit: Commit) -> Change:
        if commit.sha not in self._known:
            self._known[commit.sha] = _lines_of(self._diff(commit))
        return self._known[commit.sha]

    def holds(self, whole: Commit, part: Commit) -> bool:
        """Whether `whole` makes most of the change that `part` makes."""
        wanted, given = self.of(part), self.of(whole)
        if wanted.added:
            return mostly_in(wanted.added, given.added, part.paths)
        if wanted.removed:
            return mostly_in(wanted.removed, given.removed, part.paths)
        return bool(part.paths) and set(part.paths) <= set(whole.paths)  # a rename, or a new mode

    def lines_at(self, then: Commit, later: Commit, paths: Iterable[str]) -> Lines:
        """The lines that the files of `then` hold at `later`, under their old paths if they were renamed."""
        old, new = (commit_at(self._objects, commit.sha).tree for commit in (then, later))
        names = {path: path for path in paths}
        if any(path not in new for path in names):
            diff = old.diff_to_tree(new)
            diff.find_similar(rename_threshold=LOOSE_RENAME)
            names |= {
                delta.old_file.path: delta.new_file.path
                for delta in diff.deltas
                if delta.old_file.path in names
            }
        files = {path: new[name] for path, name in names.items() if name in new}
        return Counter((path, text) for path, file in files.items() for text in _texts_of(file))

    def _diff(self, commit: Commit) -> pygit2.Diff:
        found = commit_at(self._objects, commit.sha)
        if found.parents:
            diff = found.parents[0].tree.diff_to_tree(found.tree, context_lines=0)
        else:
            diff = found.tree.diff_to_tree(context_lines=0, swap=True)
        diff.find_similar()
        return diff


def texts(lines: Lines) -> Counter[str]:
    return Counter(text for _, text in lines.elements())


def mostly_in(lines: Lines, pool: Lines, paths: Collection[str]) -> bool:
    """In any of the paths, since a file may have been renamed between the two."""
    near = Counter(text for path, text in pool.elements() if path in paths)
    return (texts(lines) & near).total() >= MOSTLY * lines.total()


def _lines_of(diff: pygit2.Diff) -> Change:
    change = Change(Counter(), Counter())
    sides = {"+": change.added, "-": change.removed}
    for patch in filter(None, diff):
        old, new = patch.delta.old_file, patch.delta.new_file
        if patch.delta.is_binary and old.id != new.id:
            for side, file in ((change.removed, old), (change.added, new)):
                if file.mode:
                    side[new.path, str(file.id)] += 1
        for line in (line for hunk in patch.hunks for line in hunk.lines if line.origin in sides):
            if MEANINGFUL.search(text := _even(line.raw_content)):
                sides[line.origin][new.path, text] += 1
    return change


def _texts_of(file: pygit2.Object) -> Iterable[str]:
    if not isinstance(file, pygit2.Blob):
        return [f"Subprojectcommit{file.id}"]  # a submodule, as a diff shows it
    return [str(file.id)] if file.is_binary else map(_even, file.data.split(b"\n"))


def _even(line: bytes) -> str:
    return "".join(line.decode("utf-8", "replace").split())
