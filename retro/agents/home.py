"""A stand-in for a client's own folder, with its login and settings but no memory or sessions."""

from collections.abc import Iterable
from pathlib import Path


def lend(files: Iterable[Path], stand_in: Path) -> bool:
    """Link `files` into `stand_in`; False where the system allows no links.

    Never a copy: a client that refreshes its login must write to the real file.
    """
    stand_in.mkdir(parents=True, exist_ok=True)
    try:
        for file in filter(Path.is_file, files):
            _link(file.resolve(), stand_in / file.name)
    except OSError:
        return False
    return True


def _link(real: Path, link: Path) -> None:
    try:
        link.symlink_to(real)
    except OSError:
        # Windows keeps symbolic links for administrators.
        link.hardlink_to(real)
