"""Put the guard's hooks beside those that are there, and take them away again."""

import os
import sys
from pathlib import Path

from retro.core.errors import Exit, RetroError
from retro.core.git.repo import Repo
from retro.core.redact.ruleset import load_scanner, rules_folder
from retro.core.store import locked, write_whole
from retro.core.workspace import Workspace
from retro.guard.hooks import INTERPRETER_KEY, KEPT, MARK, NAMES, hooks_folder, script_at, slot
from retro.guard.index import Index


def _script(name: str) -> bytes:
    top = Path(__file__).parents[2]
    # A wheel has the scripts beside the package; a checkout has them in hooks/.
    folder = top / "retro_hooks" if (top / "retro_hooks").is_dir() else top / "hooks"
    return (folder / name).read_bytes().replace(b"\r\n", b"\n")


def install(ws: Workspace) -> Path:
    """Install the hooks, and do now what would otherwise slow the first commit. Returns their folder."""
    folder = hooks_folder(ws.repo)
    if folder.exists() and not folder.is_dir():
        hint = "Run `git config --unset core.hooksPath`, or point it at a folder."
        raise RetroError(f"git looks for hooks in {folder}, which is not a folder", hint, Exit.USAGE)
    with locked(ws.repo.state):
        folder.mkdir(parents=True, exist_ok=True)
        for name in NAMES:
            _require_room(folder, name)
        # Not in the scripts, which may be tracked. Editors run hooks with a PATH that lacks retro.
        ws.repo.git("config", _scope(ws.repo), INTERPRETER_KEY, Path(sys.executable).as_posix())
        for name in NAMES:
            _install_one(folder, name)
    Index(ws.user).catch_up(ws.progress)
    load_scanner(rules_folder(ws.user))
    return folder


def _scope(repo: Repo) -> str:
    """A folder of hooks for all of the person's repositories needs a setting for all of them."""
    setting = repo.maybe("config", "--show-scope", "--type=path", "core.hooksPath") or ""
    scope, _, path = setting.partition("\t")
    return "--global" if scope in ("global", "system") and os.path.isabs(path) else "--local"


def _is_foreign(hook: Path) -> bool:
    return os.path.lexists(hook) and MARK not in script_at(hook)


def _require_room(folder: Path, name: str) -> None:
    hook, kept = slot(folder, name), folder / (name + KEPT)
    if _is_foreign(hook) and kept.exists() and script_at(hook) != script_at(kept):
        hint = "Merge the two into the first, delete the second, then try again."
        raise RetroError(f"Both {hook} and {kept} hold a hook that is not retro's", hint, Exit.USAGE)


def _install_one(folder: Path, name: str) -> None:
    hook = slot(folder, name)
    if _is_foreign(hook):
        hook.replace(folder / (name + KEPT))
    write_whole(hook, _script(name), 0o755)


def uninstall(ws: Workspace) -> list[str]:
    """Put back what was there. Returns the hooks that were removed."""
    folder, removed = hooks_folder(ws.repo), []
    with locked(ws.repo.state):
        for name in NAMES:
            hook, kept = slot(folder, name), folder / (name + KEPT)
            if MARK in script_at(hook):
                hook.unlink()
                removed.append(name)
            if os.path.lexists(kept) and not os.path.lexists(hook):
                kept.replace(hook)
        ws.repo.maybe("config", _scope(ws.repo), "--unset", INTERPRETER_KEY)
    return removed
