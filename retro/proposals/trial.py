"""Trial merges. They run in a scratch repository, so that they leave no object in the real one."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pygit2

from retro.core.git.repo import Repo
from retro.proposals.journal import SCRATCH
from retro.proposals.recovery import clear_scratch
from retro.proposals.trees import File, Files


class Trial:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._objects: pygit2.Repository | None = None
        self._merged: dict[tuple[File, File, File], File | None] = {}

    def merge(self, ancestor: Files, ours: Files, theirs: Files) -> Files | None:
        """What git would make of three versions of the same paths, or None for a conflict."""
        merged: Files = {}
        for path, old in ancestor.items():
            one, other = ours[path], theirs[path]
            if old in (one, other) or one == other:
                merged[path] = other if one == old else one
            elif old and one and other and (both := self._merge_file((old, one, other))):
                merged[path] = both
            else:
                return None
        return merged

    def _merge_file(self, versions: tuple[File, File, File]) -> File | None:
        if versions not in self._merged:
            objects = self._scratch()
            old, ours, theirs = map(self._tree_of, versions)
            index = objects.merge_trees(old, ours, theirs)
            entry = None if index.conflicts is not None else index["file"]
            self._merged[versions] = File(objects[entry.id].read_raw(), entry.mode) if entry else None
        return self._merged[versions]

    def _tree_of(self, file: File) -> pygit2.Oid:
        builder = self._scratch().TreeBuilder()
        builder.insert("file", self._scratch().create_blob(file.content), file.mode)
        return builder.write()

    def _scratch(self) -> pygit2.Repository:
        if self._objects is None:
            self._objects = pygit2.init_repository(str(self.folder), bare=True)
            # A forge knows no merge driver of the person's, so neither does the trial.
            (self.folder / "info").mkdir(exist_ok=True)
            (self.folder / "info" / "attributes").write_text("* merge\n")
        return self._objects

    def close(self) -> None:
        if self._objects is not None:
            self._objects.free()


@contextmanager
def trials(repo: Repo) -> Iterator[Trial]:
    """The caller holds the repository's lock."""
    clear_scratch(repo)
    (scratch := repo.state / SCRATCH).mkdir()
    trial = Trial(scratch / "objects.git")
    try:
        yield trial
    finally:
        trial.close()
        clear_scratch(repo)
