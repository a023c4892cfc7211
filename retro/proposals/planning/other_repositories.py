"""The repository that owns a file outside this one."""

import os
from pathlib import Path
from typing import NamedTuple

from retro.core.errors import RetroError
from retro.core.git.repo import Repo, find_repo
from retro.core.workspace import Workspace
from retro.memory.settings import claude_root
from retro.memory.tree import Tree, open_tree


class Owned(NamedTuple):
    """A file as its repository's base branch has it."""

    tree: Tree
    path: str

    @property
    def repo(self) -> str:
        return str(self.tree.repo.root)

    @property
    def text(self) -> str:
        if self.path not in self.tree.blobs:
            return ""
        return self.tree.read(self.path) or ""


def base_tree(ws: Workspace, repo: Repo) -> Tree | None:
    base = ws.in_repo(repo).base
    return open_tree(repo, base) if repo.commit_of(base) else None


def owner_of(ws: Workspace, file: Path) -> Owned | None:
    """Follows links, as into dotfiles. Marketplaces under the plugin folder are clones too, but not ours."""
    real = Path(os.path.realpath(file))
    if not real.is_file() or real.is_relative_to((claude_root(ws.user) / "plugins").resolve()):
        return None
    try:
        repo = find_repo(real.parent)
    except RetroError:
        return None
    tree = base_tree(ws, repo) if repo else None
    if tree is None:
        return None
    path = Path(os.path.relpath(real, tree.repo.root.resolve())).as_posix()
    return Owned(tree, path) if path in tree.blobs else None
