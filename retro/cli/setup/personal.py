"""`retro init --personal`: a repository for the person's own rules."""

import os
from pathlib import Path

from retro.cli.setup.init import make_first_commit
from retro.core.errors import Exit, RetroError
from retro.core.git.repo import Repo, create_repo, find_repo
from retro.core.store import PERSONAL
from retro.core.workspace import Workspace
from retro.memory.personal import PERSONAL_FILE, data_folder, global_files, personal_folder, shown
from retro.proposals.planning.other_repositories import owner_of

FIRST_TEXT = "# Personal rules\n"


def init_personal(ws: Workspace, folder: Path | None) -> list[str]:
    """The lines to show. Nothing is overwritten, and no agent's file is touched."""
    known = personal_folder(ws)
    if not folder and not known and (held := _held_already(ws)):
        return held
    folder = Path(os.path.abspath(folder or known or data_folder(ws.user) / "personal"))
    if ws.config.personal_repo and known and known.resolve() != folder.resolve():
        message = f"Your config sets `personal_repo` to {known}"
        raise RetroError(message, "Change or remove that key, then try again.", Exit.USAGE)
    with PERSONAL.lock(ws.user):
        is_new = _prepare(ws, folder)
        PERSONAL.write(ws.user, {"folder": str(folder)})
    opening = "Made a repository for your personal rules" if is_new else "Your personal rules are in"
    return [f"{opening}: {shown(ws.user, folder)}", *_how_to_load(ws, folder / PERSONAL_FILE)]


def _held_already(ws: Workspace) -> list[str]:
    for file in global_files(ws.user).values():
        if owned := owner_of(ws, file):
            where = f"{shown(ws.user, file)} is kept in the repository {shown(ws.user, owned.repo)}"
            return [f"{where}, so personal rules are proposed there.", "For a separate one, name a folder."]
    return []


def _prepare(ws: Workspace, folder: Path) -> bool:
    """Whether it had to be made. A run that was cut short is finished."""
    if not (folder / ".git").exists():
        _require_unused(folder)
        folder.mkdir(parents=True, exist_ok=True)
        create_repo(folder)
    repo = find_repo(folder)
    if repo is None:
        raise RetroError(f"git could not make a repository in {folder}", "Name another folder.")
    if repo.commit_of("HEAD"):
        return False
    _first_commit(ws.in_repo(repo), repo)
    return True


def _require_unused(folder: Path) -> None:
    if os.path.lexists(folder) and not (
        folder.is_dir() and {x.name for x in folder.iterdir()} <= {PERSONAL_FILE}
    ):
        hint = "Name a new or empty folder, or the root of a repository of your own."
        raise RetroError(f"{folder} is in use for something else", hint, Exit.USAGE)


def _first_commit(ws: Workspace, repo: Repo) -> None:
    if not (repo.root / PERSONAL_FILE).exists():
        (repo.root / PERSONAL_FILE).write_bytes(FIRST_TEXT.encode())
    make_first_commit(ws, repo, "Start personal rules", PERSONAL_FILE)


def _how_to_load(ws: Workspace, file: Path) -> list[str]:
    own = {agent: shown(ws.user, path) for agent, path in global_files(ws.user).items()}
    path = shown(ws.user, file).replace(" ", "\\ ")
    return [
        "To have your agents load them:",
        f"  Claude Code: add this line to {own['claude-code']}:  @{path}",
        f"  Codex, Gemini CLI: make {own['codex']} or {own['gemini']} a link to {path}",
    ]
