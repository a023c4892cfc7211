"""Whether git will really run the guard in this worktree."""

import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from retro.core.errors import RetroError
from retro.core.git.repo import Repo
from retro.core.git.settings import get_setting, hooks_folder
from retro.core.store import GUARD_SCRIPT
from retro.guard.hooks import husky, lefthook, precommit
from retro.guard.hooks.scripts import FRAMEWORK_MARK, INTERPRETER_KEY, MARK, NAMES, script_at, slot

SKIPPED = "the SKIP variable turns it off"
FRAMEWORK_PUSH = "through pre-commit, which checks only the first of several pushed branches"


class HookStatus(NamedTuple):
    name: str
    runs: bool
    why: str


def hook_statuses(repo: Repo) -> list[HookStatus]:
    folder = hooks_folder(repo)
    return [HookStatus(name, *_status(repo, folder, name)) for name in NAMES]


def vanished_notice(repo: Repo) -> str | None:
    """What to tell a person who installed the guard, where git no longer runs it."""
    if get_setting(repo, INTERPRETER_KEY) is None:
        return None
    gone = [hook for hook in hook_statuses(repo) if not hook.runs and hook.why != SKIPPED]
    if not gone:
        return None
    return (
        f"The guard was installed, but git does not run it at {', '.join(hook.name for hook in gone)}: "
        f"{gone[0].why}.\n`retro guard install` puts it back, and `retro guard uninstall` ends this notice."
    )


def _status(repo: Repo, folder: Path, name: str) -> tuple[bool, str]:
    script, ours = script_at(folder / name), slot(folder, name)
    if not script:
        return False, _why_missing(repo, folder, name)
    if not os.access(folder / name, os.X_OK):
        return False, "the hook is not executable"
    if MARK in script_at(ours) and os.access(ours, os.X_OK):
        return _script_status(repo, "retro's own hook")
    if scripts := husky.scripts_folder(repo, folder):
        if husky.is_active(scripts, folder):
            script = script_at(scripts / name)
        if husky.START in script:
            return _manager_status(repo, "husky")
    if lefthook.MARK in script and lefthook.has_guard(repo, name):
        return _manager_status(repo, "lefthook")
    if FRAMEWORK_MARK in script:
        return _framework_status(repo, name)
    if re.search(r"(?m)^[^#\n]*\bretro guard\b", script):
        return True, "called by your own hook"
    return False, "another hook is there, and does not call it"


def _manager_status(repo: Repo, manager: str) -> tuple[bool, str]:
    if not GUARD_SCRIPT.path(repo).is_file():
        return False, f"{manager} lists it, but it is not installed in this clone"
    return _script_status(repo, f"through {manager}")


def _script_status(repo: Repo, route: str) -> tuple[bool, str]:
    if shutil.which(get_setting(repo, INTERPRETER_KEY) or "") or shutil.which("retro"):
        return True, route
    return False, "the hook cannot find retro, and so stops git"


def _why_missing(repo: Repo, folder: Path, name: str) -> str:
    if folder.name == "_" and husky.has_guard(folder.parent / name):
        return "husky is not set up in this worktree, which `npm install` does"
    if get_setting(repo, "core.hooksPath") is not None:
        return "core.hooksPath names a folder without this hook"
    if _framework_status(repo, name)[0]:
        return f"it is in {precommit.CONFIG}, but `pre-commit install -t {name}` was not run"
    return "not installed"


def _framework_status(repo: Repo, name: str) -> tuple[bool, str]:
    try:
        if name not in precommit.guarded_stages(repo):
            return False, f"pre-commit runs, but {precommit.CONFIG} does not list the guard for this stage"
    except RetroError as error:
        return False, error.message
    skipped = "retro-guard-message" if name == "commit-msg" else "retro-guard"
    if skipped in map(str.strip, os.environ.get("SKIP", "").split(",")):
        return False, SKIPPED
    return True, FRAMEWORK_PUSH if name == "pre-push" else "through pre-commit"
