"""The person's own memory, outside the repository."""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from retro.core.known_agents import REGISTRY
from retro.core.records.user import User
from retro.core.store import PERSONAL
from retro.core.workspace import Workspace
from retro.memory.conventions import OPENCLAW_FILES
from retro.memory.files import Kind, Load, MemoryFile, When
from retro.memory.frontmatter import front_matter, list_of
from retro.memory.gather import Gathered
from retro.memory.notes import INDEX, note_paths, notes_folder
from retro.memory.project import markdown_under
from retro.memory.settings import claude_root, codex_root, expanded
from retro.memory.skills import installed_skills

PERSONAL_FILE = "AGENTS.md"
MANAGED = {
    "darwin": "/Library/Application Support/ClaudeCode/CLAUDE.md",
    "win32": "C:/Program Files/ClaudeCode/CLAUDE.md",
}.get(sys.platform, "/etc/claude-code/CLAUDE.md")


def global_files(user: User) -> dict[str, Path]:
    """Where each agent looks for the person's rules, whether or not a file is there."""
    override = codex_root(user) / "AGENTS.override.md"
    files = {
        agent.name: agent.personal_rules.path(user.home, user.env)
        for agent in REGISTRY
        if agent.personal_rules
    }
    return files | {"codex": override} if os.path.isfile(override) else files


def personal_folder(ws: Workspace) -> Path | None:
    """The repository that the config names, or else the one that `init --personal` made."""
    named = ws.config.personal_repo or PERSONAL.read(ws.user).get("folder")
    return expanded(ws.user, named) if named and isinstance(named, str) else None


def data_folder(user: User) -> Path:
    """For repositories that retro makes or clones for the person."""
    chosen = user.env.get("XDG_DATA_HOME", "")
    return (Path(chosen) if os.path.isabs(chosen) else user.home / ".local/share") / "retro"


def shown(user: User, path: str | Path) -> str:
    """A path for a message, without the name of the home folder."""
    homes = (home for home in (user.home, user.home.resolve()) if Path(path).is_relative_to(home))
    return next((f"~/{Path(path).relative_to(home).as_posix()}" for home in homes), str(path))


def gather_personal(found: Gathered) -> None:
    user = found.ws.user
    for agent, path in _instruction_files(found):
        _add(found, path, "instructions", {agent: "start"})
    for path in markdown_under(claude_root(user) / "rules"):
        _add(found, path, "rule", {"claude-code": "start"})
    if folder := personal_folder(found.ws):
        _add(found, folder / PERSONAL_FILE, "instructions", {})
    for path, agents, plugin in installed_skills(user, found.root):
        _add(found, path, "skill", dict.fromkeys(agents, "demand"), plugin)
    if found.tree:
        notes = notes_folder(user, found.tree.repo)
        _add(found, notes / INDEX, "auto-index", {"claude-code": "start"})
        for path in note_paths(notes):
            _add(found, path, "auto-note", {"claude-code": "demand"})


def _instruction_files(found: Gathered) -> Iterator[tuple[str, Path]]:
    user = found.ws.user
    yield from global_files(user).items()
    if shutil.which("claude", path=user.env.get("PATH", "")):
        yield "claude-code", Path(MANAGED)
    for parent in found.tree.repo.main_root.parents if found.tree else ():
        yield from (("claude-code", parent / name) for name in ("CLAUDE.md", "CLAUDE.local.md"))
    yield from (("openclaw", user.home / ".openclaw/workspace" / name) for name in OPENCLAW_FILES)


def _add(found: Gathered, name: Path, kind: Kind, agents: dict[str, When], plugin: str = "") -> None:
    path = found.on_disk(name)
    if not path or (text := found.read(path)) is None:
        return
    scope = list_of(front_matter(text).get("paths")) if kind == "rule" else ()
    names = (name.as_posix(),)
    loads = tuple(Load(agent, "match" if scope else when, names[0]) for agent, when in agents.items())
    found.add(
        MemoryFile(
            path, text, kind, "skill" if kind == "skill" else "personal", scope, names, loads, plugin=plugin
        )
    )
