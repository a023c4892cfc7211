"""Whether a path or a command of the agent's lies inside the repository. Logs may be another machine's."""

import posixpath
from collections.abc import Iterator, Sequence

from retro.core.shell import Command


def is_inside(path: str, root: str) -> bool:
    """A plan in the agent's home, or a request's text in /tmp, is no change to the work."""
    path, root = path.replace("\\", "/"), root.replace("\\", "/").rstrip("/")
    if path.startswith("$"):
        return False
    if path.startswith("~"):
        parts = root.split("/")
        homes = ("/".join(parts[:depth]) for depth in range(2, len(parts)))
        return any(is_inside(home + path[1:], root) for home in homes)
    if not root:
        return True
    whole = path if path.startswith("/") or path[1:3] == ":/" else f"{root}/{path}"
    return f"{posixpath.normpath(whole)}/".startswith(f"{root}/")


def runs_elsewhere(script: Sequence[Command], root: str) -> Iterator[bool]:
    """For each command, whether a `cd` or `git -C` has taken it to another checkout."""
    folder = "."
    for command in script:
        if command.program in ("cd", "pushd") and len(command.words) > 1:
            folder = _moved(folder, command.words[-1])
        is_redirected = command.program == "git" and command.words[1:2] == ("-C",) and len(command.words) > 2
        yield not is_inside(_moved(folder, command.words[2]) if is_redirected else folder, root)


def _moved(folder: str, target: str) -> str:
    """The script may have started in a subfolder, so going up, or to a variable, is taken as staying."""
    if target.startswith(("$", "`", "-")):
        return "."
    moved = target if target.startswith("~") or target[1:2] == ":" else posixpath.join(folder, target)
    moved = posixpath.normpath(moved)
    return moved if moved.strip("./") else "."
