"""`memory/working/`: the git-ignored folder for buffers and the log."""

from pathlib import Path

from retro.core.errors import RetroError
from retro.core.store import inside, write_whole
from retro.core.workspace import Workspace

LOG = "log.md"
IGNORE = ".gitignore"


def working_folder(ws: Workspace) -> Path:
    """In the main checkout. A clone may have planted links there, and those are refused."""
    folder = inside(ws.repo.main_root, f"{ws.config.memory_dir}/working")
    for path in (folder / LOG, folder / IGNORE):
        if path.is_symlink():
            raise RetroError(f"{path} is a symbolic link", "Remove it: retro writes a file of its own there.")
    for path in (folder, folder.parent):
        if path.exists() and not path.is_dir():
            raise RetroError(f"{path} is not a folder", "Set `memory_dir` in .retro.yaml to another name.")
    return folder


def make_working_folder(ws: Workspace) -> Path:
    """Call under the repository's lock."""
    folder = working_folder(ws)
    folder.mkdir(parents=True, exist_ok=True)
    for leftover in folder.glob(".RETRO_*.tmp"):
        leftover.unlink()
    if not (folder / IGNORE).exists():
        write_whole(folder / IGNORE, b"*\n", 0o666)
    return folder
