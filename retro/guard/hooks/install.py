"""Put the guard where git will run it, beside the hooks that are there, and take it away again."""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from retro.core.errors import Exit, RetroError
from retro.core.git.blobs import read_blob
from retro.core.git.repo import Repo, as_bytes
from retro.core.git.settings import hooks_folder, path_setting, set_setting
from retro.core.redact.ruleset import is_compiled, load_scanner, rules_folder
from retro.core.store import GUARD_SCRIPT, inside, locked, write_whole
from retro.core.workspace import Workspace
from retro.guard.hooks import husky, lefthook, precommit
from retro.guard.hooks.scripts import FRAMEWORK_MARK, INTERPRETER_KEY, KEPT, MARK, NAMES, script_at, slot
from retro.guard.index.lookup import Index


class Installed(NamedTuple):
    folder: Path  # where git looks for hooks
    routes: dict[str, str]  # by hook: `git`, `husky`, `lefthook` or `pre-commit`
    changed: list[str]  # files of the work tree, for the person to commit


def install(ws: Workspace, names: Sequence[str] = NAMES) -> Installed:
    repo, folder = ws.repo, hooks_folder(ws.repo)
    if folder.exists() and not folder.is_dir():
        hint = "Run `git config --unset core.hooksPath`, or point it at a folder."
        raise RetroError(f"git looks for hooks in {folder}, which is not a folder", hint, Exit.USAGE)
    installed = Installed(folder, {}, [])
    with locked(repo.state):
        for name in names:
            _require_room(folder, name)
        _install_through_husky(repo, names, installed)
        _install_through_lefthook(repo, names, installed)
        write_whole(GUARD_SCRIPT.path(repo), _script(GUARD_SCRIPT.name))
        # Not in the scripts, which may be tracked. Editors run hooks with a PATH that lacks retro.
        set_setting(repo, INTERPRETER_KEY, Path(sys.executable).as_posix(), _scope(repo))
        for name in names:
            if name not in installed.routes:
                installed.routes[name] = _install_in_git(repo, folder, name)
    _prepare(ws)
    return installed


def adopt_framework(ws: Workspace, config: str) -> list[str]:
    """Write pre-commit's config. Returns the hooks of retro's own that fill the gaps that it leaves."""
    _rewrite(ws.repo, ws.repo.root / precommit.CONFIG, lambda text: config)
    if not hooks_folder(ws.repo).is_relative_to(ws.repo.common_dir):
        _prepare(ws)
        return []  # the folder is a team's or serves other repositories, which `init` must not change
    covered = precommit.install_types(ws.repo)
    # pre-commit checks only the first of several pushed branches.
    names = [name for name in NAMES if name == "pre-push" or name not in covered]
    install(ws, names)
    return names


def _prepare(ws: Workspace) -> None:
    """Do now what would otherwise slow the first commit."""
    ws.notify("Indexing the logs and compiling the secret rules, which is slow only the first time.")
    Index(ws).fill_up(ws.progress)
    folder = rules_folder(ws.user)
    with ws.waiting("Compiling the secret rules"):
        load_scanner(folder)
    if not is_compiled(folder):
        ws.notify(
            f"The compiled rules cannot be kept in {folder}, so some commits will take seconds.\n"
            "Let only yourself write to it and to the folders above it: `chmod go-w FOLDER`."
        )


def _script(name: str) -> bytes:
    top = Path(__file__).parents[3]
    # A wheel has the scripts beside the package; a checkout has them in hooks/.
    folder = top / "retro_hooks" if (top / "retro_hooks").is_dir() else top / "hooks"
    return (folder / name).read_bytes().replace(b"\r\n", b"\n")


def _scope(repo: Repo) -> str:
    """A folder of hooks for all of the person's repositories needs a setting for all of them."""
    scope, path = path_setting(repo, "core.hooksPath") or ("", "")
    return "global" if scope in ("global", "system") and os.path.isabs(path) else "local"


def _install_through_husky(repo: Repo, names: Sequence[str], installed: Installed) -> None:
    scripts = husky.scripts_folder(repo, installed.folder)
    if not scripts or not scripts.is_relative_to(repo.root):
        return
    for name in names:
        is_active = husky.is_active(scripts, installed.folder)
        if is_active:
            _remove_from_git(installed.folder, name)
        if husky.is_shell(script_at(scripts / name)):
            add_guard = partial(husky.with_guard, name=name)
            installed.changed.extend(_rewrite(repo, scripts / name, add_guard, 0o755))
            if is_active:
                installed.routes[name] = "husky"


def _install_through_lefthook(repo: Repo, names: Sequence[str], installed: Installed) -> None:
    managed = [
        name for name in lefthook.managed_hooks(repo, installed.folder) if name not in installed.routes
    ]
    if not managed:
        return
    if not lefthook.is_extended(repo):
        config = lefthook.extending_config(repo)
        add_extension = partial(lefthook.with_extension, file_name=config.name)
        installed.changed.extend(_rewrite(repo, config, add_extension))
    extension = repo.root / lefthook.EXTENSION
    installed.changed.extend(_rewrite(repo, extension, lambda text: lefthook.extension_text(managed)))
    for name in set(managed).intersection(names):
        _remove_from_git(installed.folder, name)
        # Until `lefthook install` is run, a hook of retro's own stands in.
        if lefthook.MARK in script_at(installed.folder / name):
            installed.routes[name] = "lefthook"


def _install_in_git(repo: Repo, folder: Path, name: str) -> str:
    if name != "pre-push" and FRAMEWORK_MARK in script_at(folder / name):
        with suppress(RetroError):
            if name in precommit.guarded_stages(repo):
                _remove_from_git(folder, name)
                return "pre-commit"
    folder.mkdir(parents=True, exist_ok=True)
    hook = slot(folder, name)
    if _is_foreign(hook):
        hook.replace(folder / (name + KEPT))
    write_whole(hook, _script(name), 0o755)
    return "git"


def _is_foreign(hook: Path) -> bool:
    return os.path.lexists(hook) and MARK not in script_at(hook)


def _require_room(folder: Path, name: str) -> None:
    hook, kept = slot(folder, name), folder / (name + KEPT)
    is_generated = folder.name == "_" or lefthook.MARK in script_at(hook)
    if _is_foreign(hook) and kept.exists() and script_at(hook) != script_at(kept) and not is_generated:
        hint = "Merge the two into the first, delete the second, then try again."
        raise RetroError(f"Both {hook} and {kept} hold a hook that is not retro's", hint, Exit.USAGE)


def _rewrite(repo: Repo, path: Path, change: Callable[[str], str], new_mode: int = 0o644) -> list[str]:
    """Change a file of the work tree, or delete it where nothing is left. Lists it if it changed."""
    relative = path.relative_to(repo.root).as_posix()
    real = inside(repo.root, relative).resolve()
    old = real.read_bytes().decode("utf-8", "surrogateescape") if real.is_file() else ""
    new = change(old)
    if new == old:
        return []
    if new:
        real.parent.mkdir(parents=True, exist_ok=True)
        write_whole(real, as_bytes(new), real.stat().st_mode & 0o777 if real.exists() else new_mode)
    else:
        real.unlink()
    return [relative]


def uninstall(ws: Workspace) -> list[str]:
    """Put back what was there. Returns the hooks that were removed."""
    repo, folder = ws.repo, hooks_folder(ws.repo)
    with locked(repo.state):
        removed = _remove_from_managers(repo, folder)
        # A hook manager may have pointed git elsewhere since the install.
        for place in {folder, repo.common_dir / "hooks"}:
            removed.update(name for name in NAMES if _remove_from_git(place, name))
        GUARD_SCRIPT.path(repo).unlink(missing_ok=True)
        set_setting(repo, INTERPRETER_KEY, None, _scope(repo))
    return [name for name in NAMES if name in removed]


def _remove_from_git(folder: Path, name: str) -> bool:
    hook, kept = slot(folder, name), folder / (name + KEPT)
    is_ours = MARK in script_at(hook)
    if is_ours:
        hook.unlink()
    if os.path.lexists(kept) and not os.path.lexists(hook):
        kept.replace(hook)
    return is_ours


def _remove_from_managers(repo: Repo, folder: Path) -> set[str]:
    """Lines that are committed stay for the team; without the guard's script they do nothing here."""
    names = {name for name in NAMES if lefthook.has_guard(repo, name)}
    extension = repo.root / lefthook.EXTENSION
    if names and not _is_committed(repo, extension, lefthook.HEADER.strip()):
        for config in lefthook.all_configs(repo):
            _rewrite(repo, config, lefthook.without_extension)
        extension.unlink()
        with suppress(OSError):
            extension.parent.rmdir()
    scripts = husky.scripts_folder(repo, folder)
    for name in NAMES:
        if scripts and scripts.is_relative_to(repo.root) and husky.has_guard(scripts / name):
            names.add(name)
            if not _is_committed(repo, scripts / name, husky.START):
                _rewrite(repo, scripts / name, husky.without_guard)
    return names if GUARD_SCRIPT.path(repo).exists() else set()


def _is_committed(repo: Repo, path: Path, line: str) -> bool:
    return line.encode() in (read_blob(repo, f"HEAD:{path.relative_to(repo.root).as_posix()}") or b"")
