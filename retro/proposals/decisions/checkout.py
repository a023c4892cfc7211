"""Commit in the person's own checkout, so that their hooks run where they work.

The commit is made from a private copy of the index, as `git commit --only` does. What they staged stays
out of it, and the real index changes only once the commit exists.
"""

import os
import posixpath
import shutil
import time
from collections.abc import Collection
from pathlib import Path

from retro.core.errors import Exit, RetroError
from retro.core.git.checkout import check_out_tree, commit_index, move_branches, restore_file
from retro.core.git.files import changed_paths, unsaved_among, unsaved_files
from retro.core.git.repo import Repo
from retro.core.store import RESCUED
from retro.core.workspace import Workspace
from retro.guard.own import check_range
from retro.proposals.branches.commits import Author
from retro.proposals.branches.snapshot import Files, Snapshot
from retro.proposals.ledger.journal import POLL_SECONDS, Journal, Note, journal
from retro.proposals.ledger.records import record_name
from retro.proposals.ledger.recovery import (
    LOCK_PATIENCE_SECONDS,
    catch_up_index,
    differs,
    exclusive,
    put_back,
)
from retro.proposals.ledger.survey import PREFIX

MAX_COPY_BYTES = 64 << 20
MOST_SAID_CHARACTERS = 4000


def require_branch(repo: Repo) -> str:
    """The checked-out branch, where a commit can be made on it."""
    repo.require_ready()
    branch = repo.current_branch()
    if branch is None or branch.startswith(PREFIX):
        where = f"the proposal {branch} is checked out" if branch else "HEAD is detached"
        raise RetroError(f"In {repo.root}, {where}", "Switch to the branch that is to get the commit.")
    return branch


def require_saved(repo: Repo, paths: Collection[str]) -> None:
    """Refuse where writing these files would touch the person's unsaved work."""
    unsaved = unsaved_among(repo, paths)
    if unsaved:
        hint = "Commit, stash or move them, then try again. Nothing was changed."
        raise RetroError(f"This would touch your unsaved changes in {', '.join(unsaved)}", hint)


def commit_here(
    ws: Workspace, head: Snapshot, files: Files, message: str, author: tuple[str, str] | None = None
) -> None:
    """Commit `files` on the checked-out branch, or leave all as it was. The caller holds the lock."""
    repo, branch = ws.repo, require_branch(ws.repo)
    require_saved(repo, files)
    unsaved = unsaved_files(repo)
    copied = [path for path in (*files, *unsaved) if _can_copy(repo.root / path)]
    tree = head.with_files(files)
    note = Note(str(repo.root), str(repo.git_dir), branch, head.commit, tree, [*files], unsaved, copied)
    try:
        with journal(repo, note) as running:
            failure = _Commit(ws, running, note).make(Author(ws).final_message(message), author)
    except BaseException:
        with exclusive(ws):  # Ctrl-C or a full disk: recover now, as the next run would
            raise
    if failure:
        raise failure
    _warn_if_off_disk(ws, [path for path, file in files.items() if file and not record_name(ws.config, path)])


def _warn_if_off_disk(ws: Workspace, paths: list[str]) -> None:
    for path in paths:
        if not os.path.lexists(ws.repo.root / path):
            step = f"`git sparse-checkout add {posixpath.dirname(path) or path}` brings it in"
            ws.notify(f"{path} is outside your sparse checkout, so agents here do not see it; {step}.")


def _can_copy(path: Path) -> bool:
    return path.is_symlink() or (path.is_file() and path.stat().st_size <= MAX_COPY_BYTES)


class _Commit:
    def __init__(self, ws: Workspace, running: Journal, note: Note) -> None:
        self.ws = ws
        self.repo = ws.repo
        self.running = running
        self.note = note

    def make(self, message: bytes, author: tuple[str, str] | None) -> RetroError | None:
        failure = self.write_files() or self.commit(message, author) or self.check_result()
        if failure:
            self.restore()
            return failure
        if not catch_up_index(self.running, self.note.head, self.repo.head()):
            self.ws.notify(
                "The commit is made, but git's index is busy. Run `git reset -q -- PATH` for its files."
            )
        return None

    def write_files(self) -> RetroError | None:
        if (lock := self.repo.git_dir / "index.lock").exists() and not _goes_away(lock):
            hint = f"Let it finish. If none is running, remove {lock}"
            return RetroError("Another git command is using this checkout", hint)
        if (index := self.repo.git_dir / "index").exists():
            shutil.copy2(index, self.running.index)
        code, said = check_out_tree(self.running.run, self.running.index, self.note.head, self.note.tree)
        if code:
            return RetroError(f"git could not write the files: {said}", "Mend that, then try again.")
        return None

    def commit(self, message: bytes, author: tuple[str, str] | None) -> RetroError | None:
        if self.repo.commit_of("HEAD") != self.note.head:
            return RetroError("The branch moved while retro was at work", "Try again.")
        code, said = commit_index(self.running.run, self.running.index, message, author)
        if self.repo.commit_of("HEAD") != self.note.head and not code:
            if said:
                self.ws.notify(said[-MOST_SAID_CHARACTERS:])
            return None
        hint = "Your checkout is as it was. Mend what your hook or signing program reports, then try again."
        return RetroError(f"git refused the commit:\n{said[-MOST_SAID_CHARACTERS:] or 'a hook failed'}", hint)

    def check_result(self) -> RetroError | None:
        """A hook may have staged more. That must not commit unsaved work, nor get past the guard."""
        new = self.repo.head()
        added = changed_paths(self.repo, self.note.tree, new)
        if swept := sorted(set(added) & set(self.note.unsaved)):
            problem = (
                f"A hook put your unsaved changes in {', '.join(swept)} into the commit, so it was taken back"
            )
            failure = RetroError(problem, "Commit or stash them, then try again.")
        elif added and (hits := check_range(self.ws, f"{self.note.head}..{new}")):
            problem = f"A hook added private text to {hits[0].path}, so the commit was taken back"
            failure = RetroError(problem, "Mend the hook, then try again.", Exit.FOUND)
        else:
            return None
        branch = self.note.branch
        code, said = move_branches(
            self.running.run, {branch: new}, {branch: self.note.head}, "retro: take back"
        )
        if code:
            raise RetroError(f"git could not take the commit back: {said}", "Run `git reset HEAD^` yourself.")
        return failure

    def restore(self) -> None:
        note = self.note
        for path in note.paths:
            put_back(self.running, note, path)
        for path in set(note.unsaved) & set(note.copied):
            if differs(self.running, note, path):
                self.rescue(path)
                put_back(self.running, note, path)
        if self.repo.commit_of("HEAD") == note.head:
            for path in set(unsaved_files(self.repo)) - {*note.unsaved, *note.paths}:
                self.rescue(path)
                restore_file(self.repo, path)

    def rescue(self, path: str) -> None:
        """It was most likely a hook that changed the file, but it may have been the person's editor."""
        if os.path.lexists(source := self.repo.root / path):
            copy = RESCUED.path(self.repo) / time.strftime("%Y%m%dT%H%M%SZ", time.gmtime()) / path
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(source, copy, follow_symlinks=False)
            self.ws.notify(
                f"{path} changed while the hooks ran, and is put back. The changed text is in {copy}"
            )


def _goes_away(lock: Path) -> bool:
    deadline = time.monotonic() + LOCK_PATIENCE_SECONDS
    while lock.exists() and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    return not lock.exists()
