"""retro's own files, written so that a crash or a second run loses nothing."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from retro.core.errors import RetroError

LOCK_WAIT_SECONDS = 600


@contextmanager
def locked(folder: Path, wait: float = LOCK_WAIT_SECONDS) -> Iterator[None]:
    """Hold a private folder's lock, which is re-entrant and dies with the process."""
    from filelock import FileLock, Timeout

    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = FileLock(folder / "lock", is_singleton=True)
    try:
        lock.acquire(timeout=wait)
    except Timeout:
        raise RetroError(f"Another retro run is using {folder}", "Let it finish, then try again.") from None
    try:
        if lock.lock_counter == 1:
            for leftover in folder.glob(".*.tmp"):
                leftover.unlink(missing_ok=True)
        yield
    finally:
        lock.release()


def write_whole(path: Path, data: bytes, mode: int = 0o600, durable: bool = True) -> None:
    """Replace `path` in one step. Where two runs may write it, hold a lock.

    What can be made again need not be `durable` against a power cut, which saves a wait for the disk.
    """
    draft = path.with_name(f".{path.name}.tmp")
    draft.unlink(missing_ok=True)
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def remove_tree(folder: Path) -> None:
    """As much as can be removed. Windows keeps a read-only file, and git's objects are that."""
    import shutil

    if sys.platform == "win32":
        for path in folder.rglob("*"):
            with suppress(OSError):
                if not path.is_symlink():
                    path.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)


def read_json(path: Path) -> dict[str, Any]:
    """A stored object, or an empty one where nothing is stored yet."""
    try:
        stored = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except (ValueError, RecursionError):
        stored = None
    if not isinstance(stored, dict):
        raise RetroError(f"{path} is damaged", "Restore it, or move it away to start without what it held.")
    return stored


def write_json(path: Path, value: dict[str, Any]) -> None:
    write_whole(path, json.dumps(value).encode())


def inside(root: Path, relative: str) -> Path:
    """`root / relative`, refused where `..` or a symbolic link leads out of `root` or into `.git`."""
    path = root / relative
    real, top = Path(os.path.realpath(path)), root.resolve()
    if not real.is_relative_to(top) or ".git" in (part.lower() for part in real.relative_to(top).parts):
        raise RetroError(
            f"{relative} leads outside the repository's files",
            "Replace the link or the configured folder with one inside the repository.",
        )
    return path
