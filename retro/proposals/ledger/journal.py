"""A note of what is under way, so that the next run can finish or reverse what a kill cut short."""

import os
import shutil
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import IO

from retro.core.errors import RetroError
from retro.core.git.checkout import Outcome
from retro.core.git.repo import Repo, start_git
from retro.core.store import JOURNAL, remove_tree

NOTE = "note.json"
POLL_SECONDS = 0.05
SPARE_BYTES = 1 << 20
# git's words go to a file, so on a full disk there are none.
NO_REASON = "no reason was given, so a hook failed or the disk has no space left"


@dataclass(frozen=True)
class Note:
    root: str  # the worktree
    git_dir: str = ""
    branch: str = ""  # that a commit is being made on; empty while only proposal branches move
    head: str = ""
    tree: str = ""  # of the planned commit
    paths: list[str] = field(default_factory=list)  # that the commit changes
    unsaved: list[str] = field(default_factory=list)  # the person's other changed files
    copied: list[str] = field(default_factory=list)  # those of both kinds that the journal holds a copy of


class Journal:
    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.folder = JOURNAL.path(repo)
        self.note_file = self.folder / NOTE
        self.index = self.folder / "index"
        self.holds_index = self.folder / "holds-index"  # there while git may hold the real index's lock

    def copy_of(self, note: Note, path: str) -> Path:
        return self.folder / f"copy-{note.copied.index(path)}"

    def begin(self, note: Note) -> None:
        self.folder.mkdir()
        for path in note.copied:
            shutil.copy2(Path(note.root, path), self.copy_of(note, path), follow_symlinks=False)
        JOURNAL.write(self.repo, asdict(note), NOTE)

    def read(self) -> Note | None:
        stored = JOURNAL.read(self.repo, NOTE)
        return Note(**stored) if stored else None

    def end(self) -> None:
        self.note_file.unlink(missing_ok=True)
        remove_tree(self.folder)

    def run(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> Outcome:
        """Run a git command that changes something, and return its exit code and all that it said.

        git outlives a killed retro. Its input is a locked file, so the next run can wait for it; its
        output is a file too, so that no hook dies of a broken pipe halfway through its work.
        """
        (self.folder / "input").unlink(missing_ok=True)  # a daemon that git started may hold the last one
        (self.folder / "input").write_bytes(stdin)
        with open(self.folder / "input", "rb") as source, open(self.folder / "output", "w+b") as output:
            _claim(source)
            child = start_git(self.repo.root, *args, env=env, stdin=source, stdout=output, stderr=output)
            try:
                child.wait()
            finally:
                child.wait()  # after Ctrl-C, git and the hooks are clearing up
            if child.returncode < 0:  # it had no chance to remove its locks, so the note must stay
                raise RetroError(
                    f"git was stopped by signal {-child.returncode}",
                    "Check the free disk space, then try again.",
                )
            output.seek(0)
            said = output.read().decode("utf-8", "replace").strip()
            return Outcome(child.returncode, NO_REASON if child.returncode and not said else said)

    def require_room(self) -> None:
        """Fail as the disk does, if it has no room for another index. The note then stays."""
        index = self.repo.git_dir / "index"
        size = index.stat().st_size if index.exists() else 0
        (self.folder / "probe").write_bytes(os.urandom(size + SPARE_BYTES))  # zeros may be compressed away

    def git_has_ended(self, wait: float) -> bool:
        deadline = time.monotonic() + wait
        while _in_use(self.folder / "input"):
            if time.monotonic() >= deadline:
                return False
            time.sleep(POLL_SECONDS)
        return True


@contextmanager
def journal(repo: Repo, note: Note) -> Iterator[Journal]:
    """The note stays behind, for recovery, if the body fails. The caller holds the repository's lock."""
    running = Journal(repo)
    try:
        running.begin(note)
    except BaseException:
        running.end()
        raise
    yield running
    running.end()


def _claim(file: IO[bytes]) -> None:
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _in_use(path: Path) -> bool:
    try:
        if sys.platform == "win32":
            path.replace(path.with_suffix(".done"))  # Windows refuses while another process has it open
        else:
            with open(path, "rb") as file:
                _claim(file)
    except FileNotFoundError:
        return False
    except (BlockingIOError, PermissionError):
        return True
    return False
