"""The repository that owns a file outside this one: a person's dotfiles, or the source of a skill.

A plugin's installed copy of a skill is never the place to change it.
"""

import hashlib
import os
import re
from pathlib import Path
from typing import NamedTuple

from retro.core.errors import RetroError
from retro.core.git.remotes import clone
from retro.core.git.repo import Repo, find_repo
from retro.core.markdown.frontmatter import front_matter, text_of
from retro.core.store import locked, remove_tree
from retro.core.workspace import Workspace
from retro.memory.personal import data_folder, shown
from retro.memory.settings import claude_root
from retro.memory.skills import SKILL_FILE, Skill, installed_plugins, source_of
from retro.memory.tree import Tree, open_tree
from retro.proposals.planning.case import Case

# A manifest is someone else's file: its address may name a repository, never a helper program.
CLONE_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_HTTP_LOW_SPEED_LIMIT": "1",
    "GIT_HTTP_LOW_SPEED_TIME": "60",
}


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


def source_file(case: Case, skill: Skill) -> Owned | str:
    """The SKILL.md to change, or why there is none."""
    if skill.file.tracked:
        path = next(iter(case.owners.of(skill.file.path).edit_instead), skill.file.path)
        return case.owners.refusal(path) or Owned(open_tree(case.ws.repo, case.memory.revision), path)
    if skill.file.plugin:
        return _in_plugin_source(case, skill)
    unowned = f"{shown(case.ws.user, skill.file.path)} is in no repository. Commit it, or edit it by hand."
    return owner_of(case.ws, case.ws.repo.root / skill.file.path) or unowned


def _in_plugin_source(case: Case, skill: Skill) -> Owned | str:
    user = case.ws.user
    installed = installed_plugins(user, case.ws.repo.root.resolve())
    plugin = next((plugin for plugin in installed if plugin.key == skill.file.plugin), None)
    if not plugin or not (address := source_of(user, plugin)):
        return f"The plugin {skill.file.plugin} names no source, and its installed copy is never edited."
    name = re.sub(r"[^\w-]+", "-", re.split(r"[/:\\]", address.rstrip("/"))[-1].removesuffix(".git"))[:40]
    folder = data_folder(user) / "sources" / f"{name}-{hashlib.sha256(address.encode()).hexdigest()[:6]}"
    if not (folder / ".git").exists() and (problem := _clone(case, skill, address, folder)):
        return problem
    repo = find_repo(folder)
    tree = base_tree(case.ws, repo) if repo else None
    path = _skill_path(tree, skill) if tree else None
    return Owned(tree, path) if tree and path else f"{shown(user, folder)} holds no skill `{skill.name}`."


def _clone(case: Case, skill: Skill, address: str, folder: Path) -> str:
    public = re.sub(r"(?<=://)[^/@]*@", "", address)
    if not case.ws.ask(
        f"The skill `{skill.name}` comes from {public}. Clone it, to propose the change there?"
    ):
        again = case.retry("skill-update")
        where = shown(case.ws.user, folder)
        return (
            f"Its source, {public}, is not cloned. Run {again} in a terminal, or first clone it to {where}."
        )
    with locked(folder.parent):
        draft = folder.with_name(f"{folder.name}.partial")
        remove_tree(draft)
        failure = clone(address, draft, CLONE_ENVIRONMENT)
        if failure is None and not folder.exists():
            draft.rename(folder)
        remove_tree(draft)
    if failure is None:
        return ""
    said = failure.partition("\n")[0].replace(address, public)
    return f"Could not clone {public} ({said}). Check your access, then try again."


def _skill_path(tree: Tree, skill: Skill) -> str | None:
    """One repository may hold many plugins, and several skills of one name."""
    paths = [path for path in tree.blobs if path.rpartition("/")[2] == SKILL_FILE and path not in tree.links]
    folder = Path(skill.file.path).parent.name
    named = [path for path in paths if Path(path).parent.name == folder] or [
        path for path in paths if text_of(front_matter(tree.read(path) or "").get("name")) == skill.name
    ]
    plugin = skill.file.plugin.partition("@")[0]
    return min(
        named,
        key=lambda path: (plugin not in path.split("/"), tree.read(path) != skill.file.text),
        default=None,
    )
