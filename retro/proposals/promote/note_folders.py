"""The folders that hold private notes, and the project that each belongs to."""

from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from retro.core.errors import RetroError
from retro.core.git.repo import Repo, find_repo
from retro.core.workspace import Workspace
from retro.memory.personal import LONGEST_SLUG, all_notes_folders, note_paths, notes_folder, slug_of
from retro.memory.settings import claude_root, json_file
from retro.sessions.catalog import discover


class NoteFolder(NamedTuple):
    folder: Path
    project: str  # its name
    repo: Repo | None  # None where the project is gone, or was never a repository


def note_folders(ws: Workspace, any_project: bool) -> list[NoteFolder]:
    here = NoteFolder(notes_folder(ws.user, ws.repo), ws.repo.main_root.name, ws.repo)
    if not (any_project or ws.config.memory_repo):
        return [here]
    folders = [
        folder for folder in all_notes_folders(ws.user) if folder != here.folder and note_paths(folder)
    ]
    recorded = _recorded_folders(ws) if folders else []
    return [here, *(_place(ws, folder, recorded) for folder in folders)]


def _recorded_folders(ws: Workspace) -> list[str]:
    """A folder's name can't be turned back into a path, so paths come from logs and the agent's list."""
    lists = (
        json_file(root / ".claude.json").get("projects") for root in (ws.user.home, claude_root(ws.user))
    )
    listed = (path for projects in lists if isinstance(projects, dict) for path in projects)
    return list(
        dict.fromkeys((*(ref.cwd for ref in discover(ws.user, ("claude-code",)) if ref.cwd), *listed))
    )


def _place(ws: Workspace, folder: Path, recorded: list[str]) -> NoteFolder:
    slug = folder.parent.name
    above = (each for cwd in recorded for each in (Path(cwd), *Path(cwd).parents))
    roots = {each for each in above if slug_of(each)[:LONGEST_SLUG] == slug[:LONGEST_SLUG]}
    # `my_app` and `my-app` share one folder, and then nothing says whose a note is.
    root = roots.pop() if len(roots) == 1 else None
    name = PureWindowsPath(root).name if root else slug.rpartition("-")[2]
    return NoteFolder(folder, name, _ready_repo(ws, root) if root and root.is_dir() else None)


def _ready_repo(ws: Workspace, root: Path) -> Repo | None:
    try:
        repo = find_repo(root)
        if repo and repo.root.resolve() == root.resolve():
            ws.in_repo(repo).repo.require_ready()
            return repo
    except RetroError as error:
        ws.notify(f"{root}: {error.message}. {error.hint}")
    return None
