"""Whether git will really run the guard in this worktree."""

import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from retro.core.errors import RetroError
from retro.core.git.repo import Repo
from retro.guard import precommit
from retro.guard.hooks import FRAMEWORK_MARK, INTERPRETER_KEY, MARK, NAMES, hooks_folder, script_at, slot

FRAMEWORK_PUSH = "through pre-commit, which checks only the first of several pushed branches"


class HookStatus(NamedTuple):
    name: str
    runs: bool
    why: str


def hook_statuses(repo: Repo) -> list[HookStatus]:
    folder = hooks_folder(repo)
    return [HookStatus(name, *_status(repo, folder, name)) for name in NAMES]


def _status(repo: Repo, folder: Path, name: str) -> tuple[bool, str]:
    script, ours = script_at(folder / name), slot(folder, name)
    if not script:
        return False, _why_missing(repo, name)
    if not os.access(folder / name, os.X_OK):
        return False, "the hook is not executable"
    if MARK in script_at(ours) and os.access(ours, os.X_OK):
        python = repo.maybe("config", INTERPRETER_KEY) or ""
        if shutil.which(python) or shutil.which("retro"):
            return True, "retro's own hook"
        return False, "the hook cannot find retro, and so stops git"
    if FRAMEWORK_MARK in script:
        return _framework_status(repo, name)
    if re.search(r"(?m)^[^#\n]*\bretro guard\b", script):
        return True, "called by your own hook"
    return False, "another hook is there, and does not call it"


def _why_missing(repo: Repo, name: str) -> str:
    if repo.maybe("config", "core.hooksPath") is not None:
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
        return False, "the SKIP variable turns it off"
    return True, FRAMEWORK_PUSH if name == "pre-push" else "through pre-commit"
