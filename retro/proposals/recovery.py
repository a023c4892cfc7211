"""The one lock over proposals, and putting right what a failed or killed run left behind."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from retro.core import store as storage
from retro.core.errors import RetroError
from retro.core.git.repo import Repo, run_git
from retro.core.workspace import Workspace
from retro.proposals.journal import FOLDER, POLL_SECONDS, SCRATCH, Journal, Note

LOCK_PATIENCE_SECONDS = 1.0  # a live git holds a ref's lock for milliseconds
CLOCK_SLACK_SECONDS = 2.0


@contextmanager
def exclusive(ws: Workspace, wait: float = storage.LOCK_WAIT_SECONDS) -> Iterator[None]:
    with storage.locked(ws.repo.state, wait):
        if (ws.repo.state / FOLDER).exists():
            _recover(ws, wait)
        yield


def tidy_after_kill(ws: Workspace) -> None:
    """For commands that only read. What a live run is using is left to it."""
    state = ws.repo.state
    if any((state / name).exists() for name in (FOLDER, SCRATCH)) or any(state.glob(".*.tmp")):
        with suppress(RetroError, OSError), exclusive(ws, wait=0):
            clear_scratch(ws.repo)


def clear_scratch(repo: Repo) -> None:
    """The folder is there while objects are being written, so a fault may have left half of one too."""
    if (scratch := repo.state / SCRATCH).exists():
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
    common, own = left.repo.common_dir, Path(note.git_dir or left.repo.git_dir)
    locks = [*common.glob("refs/heads/retro/*.lock"), common / "packed-refs.lock", common / "packed-refs.new"]
    if note.branch:
        locks += [own / "HEAD.lock", own / "AUTO_MERGE.lock", common / f"refs/heads/{note.branch}.lock"]
        locks += [common / "objects/maintenance.lock", *([own / "index.lock"] * left.holds_index.exists())]
    _remove_stale(locks, left.note_file)


def _remove_stale(files: list[Path], witness: Path) -> None:
    """Remove those that are newer than `witness`, once it is plain that no live git is using them."""
    began = witness.stat().st_mtime - CLOCK_SLACK_SECONDS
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
    """Time has passed, so a file is put back only where it holds nothing of the person's."""
    repo = left.repo
    head = repo.commit_of("HEAD") or note.head
    committed = set(changed_between(repo, note.head, head))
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


def changed_between(repo: Repo, old: str, new: str) -> list[str]:
    listing = repo.git("diff-tree", "-r", "-z", "--name-only", "--no-renames", old, new)
    return list(filter(None, listing.split("\0")))


def catch_up_index(running: Journal, old: str, new: str) -> bool:
    """Bring the real index from one commit to the next. What the person staged stays staged."""
    running.holds_index.touch()
    deadline = time.monotonic() + LOCK_PATIENCE_SECONDS
    while (failed := running.git("read-tree", "-m", "-i", old, new)[0]) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)  # an editor's `git status` holds the lock for a moment
    if failed:
        running.require_room()
    running.git("update-index", "-q", "--refresh")
    running.holds_index.unlink()
    return not failed


def _blob(repo: Repo, tree: str, path: str) -> bytes | None:
    """A file as a checkout would write it."""
    done = run_git(repo.root, "cat-file", "--filters", f"{tree}:{path}")
    return None if done.returncode else done.stdout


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
