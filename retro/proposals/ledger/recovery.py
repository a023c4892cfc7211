"""The one lock over proposals, and putting right what a failed or killed run left behind."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from retro.core import store as storage
from retro.core.errors import RetroError
from retro.core.git.blobs import checked_out_form
from retro.core.git.checkout import advance_index, lock_files, refresh_index
from retro.core.git.files import changed_paths, sparse_files
from retro.core.git.repo import Repo
from retro.core.workspace import Workspace
from retro.proposals.ledger.journal import POLL_SECONDS, Journal, Note

LOCK_PATIENCE_SECONDS = 1.0  # a live git holds a ref's lock for milliseconds
CLOCK_SLACK_SECONDS = 2.0


@contextmanager
def exclusive(ws: Workspace, wait: float = storage.LOCK_WAIT_SECONDS) -> Iterator[None]:
    with storage.locked(ws.repo.state, wait):
        if storage.JOURNAL.path(ws.repo).exists():
            _recover(ws, wait)
        yield


def tidy_after_kill(ws: Workspace) -> None:
    """For commands that only read. What a live run is using is left to it."""
    folders = (storage.JOURNAL.path(ws.repo), storage.SCRATCH.path(ws.repo))
    if any(folder.exists() for folder in folders) or any(ws.repo.state.glob(".*.tmp")):
        with suppress(RetroError, OSError), exclusive(ws, wait=0):
            clear_scratch(ws.repo)


def clear_scratch(repo: Repo) -> None:
    """The folder is there while objects are being written, so a fault may have left half of one too."""
    scratch = storage.SCRATCH.path(repo)
    if scratch.exists():
        objects = repo.common_dir / "objects"
        halves = [*objects.glob("tmp_object_git2_*"), *objects.glob("??/tmp_obj_*")]
        _remove_stale(halves, scratch)
        storage.remove_tree(scratch)


def _recover(ws: Workspace, wait: float) -> None:
    left = Journal(ws.repo)
    if not left.git_has_ended(wait):
        raise RetroError(
            "A git command from an earlier retro run is still going", "Let it finish, then try again."
        )
    if note := left.read():
        _clear_locks(left, note)
        if note.branch and Path(note.root).exists() and Path(note.git_dir).exists():
            left.repo = Repo(Path(note.root), Path(note.git_dir), ws.repo.common_dir)
            _finish_or_reverse(ws, left, note)
    left.end()


def _clear_locks(left: Journal, note: Note) -> None:
    repo = left.repo._replace(git_dir=Path(note.git_dir or left.repo.git_dir))
    locks = lock_files(repo, "retro/*", note.branch)
    if left.holds_index.exists():
        locks.append(repo.git_dir / "index.lock")
    _remove_stale(locks, left.note_file)


def _remove_stale(files: list[Path], marker: Path) -> None:
    """Remove those that are newer than `marker`, unless a running git changes them in the meantime."""
    began = marker.stat().st_mtime - CLOCK_SLACK_SECONDS
    seen = {file: stamp for file in files if (stamp := _stamp(file)) and stamp >= began}
    deadline = time.monotonic() + LOCK_PATIENCE_SECONDS
    while seen and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
        seen = {file: stamp for file, stamp in seen.items() if _stamp(file) == stamp}
    for file in seen:
        file.unlink(missing_ok=True)


def _stamp(path: Path) -> float | None:
    try:
        return path.stat().st_mtime
    except OSError:
        return None


def _finish_or_reverse(ws: Workspace, left: Journal, note: Note) -> None:
    """The person may have edited files since, so only those that hold none of their work are put back."""
    repo = left.repo
    head = repo.commit_of("HEAD") or note.head
    committed = set(changed_paths(repo, note.head, head))
    if committed and repo.current_branch() == note.branch and repo.commit_of("HEAD^") == note.head:
        catch_up_index(left, note.head, head)
    for path in set(note.paths) - committed:
        if _is_part_of(repo, note.tree, path) or _is_part_of(repo, note.head, path):
            put_back(left, note, path)
        else:
            ws.notify(f"{path} changed after retro was cut short, so it is left as it is; see `git diff`.")
    for path in set(note.unsaved) & set(note.copied) - committed:
        # A hook that was killed while it had the person's changes stashed left the committed text.
        if (
            head == note.head
            and differs(left, note, path)
            and _content(repo.root / path) == _blob(repo, head, path)
        ):
            put_back(left, note, path)


def catch_up_index(running: Journal, old: str, new: str) -> bool:
    """Bring the real index from one commit to the next. What the person staged stays staged."""
    running.holds_index.touch()
    deadline = time.monotonic() + LOCK_PATIENCE_SECONDS
    while (failed := advance_index(running.run, old, new).code) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)  # an editor's `git status` holds the lock for a moment
    if failed:
        running.require_room()
    refresh_index(running.run, () if failed else _left_off_disk(running, old, new))
    running.holds_index.unlink()
    return not failed


def _left_off_disk(running: Journal, old: str, new: str) -> set[str]:
    """The commit's files that a sparse checkout did not write. Only the private index knows them yet."""
    repo = running.repo
    absent = [path for path in changed_paths(repo, old, new) if not os.path.lexists(repo.root / path)]
    return sparse_files(repo, absent, {"GIT_INDEX_FILE": str(running.index)}) if absent else set()


def _blob(repo: Repo, tree: str, path: str) -> bytes | None:
    return checked_out_form(repo.root, f"{tree}:{path}", path)


def _is_part_of(repo: Repo, tree: str, path: str) -> bool:
    """Whether the file on disk is the tree's, or as much of it as git had written."""
    return (_blob(repo, tree, path) or b"").startswith(_content(repo.root / path) or b"")


def _content(path: Path) -> bytes | None:
    if path.is_symlink():
        return os.fsencode(os.readlink(path))
    return path.read_bytes() if path.is_file() else None


def differs(running: Journal, note: Note, path: str) -> bool:
    """Whether the file is no longer what the journal's copy holds."""
    copy = _content(running.copy_of(note, path))
    return copy is not None and copy != _content(Path(note.root, path))


def put_back(running: Journal, note: Note, path: str) -> None:
    """Moving the copy back needs no free space. A file that has no copy was not there before."""
    root = Path(note.root)
    place = storage.inside(root, os.path.dirname(path)) / os.path.basename(path)
    if path not in note.copied:
        place.unlink(missing_ok=True)
        with suppress(OSError):
            for folder in place.relative_to(root).parents[:-1]:
                (root / folder).rmdir()
    elif differs(running, note, path):
        place.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(running.copy_of(note, path), place)
