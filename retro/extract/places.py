"""Paths as another checkout of the project would know them."""

import posixpath
import re
from pathlib import Path

_DRIVE = re.compile(r"^([A-Za-z]):(?=/|$)")
_WORKTREE = re.compile(r"/(?:\.claude/worktrees|\.?worktrees)/.*")
_ONE_MACHINE = re.compile(r"(?:^|[\s=:'\"])(?:/|~|\$HOME|\.\./|[A-Za-z]:[/\\])|://|[`\n]")
MAX_COMMAND_CHARACTERS = 70


def _plain(path: str) -> str:
    """Git Bash and Windows spell one folder as `/d/app` and `D:\\app`."""
    return _DRIVE.sub(lambda drive: f"/{drive[1].lower()}", path.replace("\\", "/")).rstrip("/")


def inside(path: str, cwd: str) -> str | None:
    """`path` relative to the session's folder: "." for that folder, None for a path outside it."""
    path, root = _plain(path), _plain(cwd)
    if root and (path == root or path.startswith(f"{root}/")):
        path = path[len(root) + 1 :]
    relative = posixpath.normpath(path or ".")
    return None if relative.startswith(("/", "~", "..", "$", "-")) else relative


def is_portable(command: str) -> bool:
    return len(command) <= MAX_COMMAND_CHARACTERS and not _ONE_MACHINE.search(command)


def project_of(cwd: str) -> str:
    """The name of the repository that a session ran in, from a subfolder or a worktree too."""
    main = _WORKTREE.sub("", cwd.replace("\\", "/")).rstrip("/")
    folder = Path(main)
    try:
        root = next((above for above in (folder, *folder.parents) if (above / ".git").exists()), None)
    except (OSError, ValueError):
        root = None
    return root.name if root and folder.is_absolute() else main.rpartition("/")[2]
