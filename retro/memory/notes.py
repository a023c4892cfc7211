"""Claude Code's auto memory: private notes for one project, and their index."""

import os
import re
import unicodedata
from pathlib import Path

from retro.core.git.repo import Repo
from retro.core.records.user import User
from retro.memory.settings import claude_root, expanded, json_file

INDEX = "MEMORY.md"
LONGEST_SLUG = 200


def slug_of(project: Path) -> str:
    # Claude Code replaces UTF-16 units, so a character outside the basic plane gives two dashes.
    spelled = unicodedata.normalize("NFC", str(project))
    return re.sub(r"[^A-Za-z0-9]", lambda found: "--" if ord(found[0]) > 0xFFFF else "-", spelled)


def notes_folder(user: User, repo: Repo) -> Path:
    """One for a repository and all its worktrees. Only the person's own settings can move it."""
    moved = json_file(claude_root(user) / "settings.json").get("autoMemoryDirectory")
    if moved and isinstance(moved, str):
        return expanded(user, moved)
    projects, slug = claude_root(user) / "projects", slug_of(repo.main_root)
    if len(slug) > LONGEST_SLUG:
        # A hash follows the cut. Two projects that share all the rest can't be told apart.
        cut = list(projects.glob(f"{slug[:LONGEST_SLUG]}-*"))
        slug = cut[0].name if len(cut) == 1 else slug[:LONGEST_SLUG]
    return projects / slug / "memory"


def all_notes_folders(user: User) -> list[Path]:
    return sorted(folder for folder in claude_root(user).glob("projects/*/memory") if os.path.isdir(folder))


def note_paths(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*.md") if path.name != INDEX and os.path.isfile(path))
