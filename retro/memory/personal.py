"""The person's own memory: global files, files above the repository, and Claude Code's private notes."""

import os
import re
import shutil
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from retro.core.git.repo import Repo
from retro.core.known_agents import REGISTRY
from retro.core.markdown.frontmatter import front_matter
from retro.core.records.rule import Origin
from retro.core.records.user import User
from retro.core.store import PERSONAL
from retro.core.workspace import Workspace
from retro.memory.conventions import (
    CLAUDE_FILES,
    CLAUDE_SHARED_FILES,
    OPENCLAW_FILES,
    RULE_FOLDERS,
    Slot,
    claude_reads_shared,
    claude_skips,
    scope_of,
    when_rule_loads,
)
from retro.memory.files import Kind, Load, MemoryFile, When
from retro.memory.gather import Gathered
from retro.memory.settings import (
    agent_root,
    claude_root,
    expanded,
    folders_above,
    json_file,
    openclaw_workspace,
    settings_text,
)
from retro.memory.skills import installed_skills
from retro.memory.tree import markdown_under

PERSONAL_FILE = "AGENTS.md"
MANAGED = {
    "darwin": "/Library/Application Support/ClaudeCode/CLAUDE.md",
    "win32": "C:/Program Files/ClaudeCode/CLAUDE.md",
}.get(sys.platform, "/etc/claude-code/CLAUDE.md")

INDEX = "MEMORY.md"
LONGEST_SLUG = 200


def global_files(user: User) -> dict[str, Path]:
    """Where each agent looks for the person's rules, whether or not a file is there."""
    files = {}
    for agent in REGISTRY:
        if agent.personal_rules is None:
            continue
        usual = agent.personal_rules.path(user.home, user.env)
        fallback = (agent.personal_fallback or agent.personal_rules).path(user.home, user.env)
        files[agent.name] = fallback if os.path.isfile(fallback) and not os.path.isfile(usual) else usual
    override = files["codex"].with_name("AGENTS.override.md")
    if (settings_text(override) or "").strip():
        files["codex"] = override
    return files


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
        _add(found, path, "instructions", [agent])
    for reader in REGISTRY:
        if reader.personal_rule_folder:
            for path in markdown_under(reader.personal_rule_folder.path(user.home, user.env)):
                _add_rule(found, path, reader.rule_folders[0].partition("/*")[0], reader.name)
    own = set(found.files)
    for folder in folders_above(found.tree.repo) if found.tree else ():
        _add_above(found, folder)
    found.above = set(found.files) - own
    if folder_of_rules := personal_folder(found.ws):
        _add(found, folder_of_rules / PERSONAL_FILE, "instructions", [])
    for path, agents, plugin in installed_skills(user, found.root):
        _add(found, path, "skill", agents, "demand", plugin)
    if found.tree:
        notes = notes_folder(user, found.tree.repo)
        _add(found, notes / INDEX, "auto-index", ["claude-code"])
        for path in note_paths(notes):
            _add(found, path, "auto-note", ["claude-code"], "demand")


def _instruction_files(found: Gathered) -> Iterator[tuple[str, Path]]:
    user = found.ws.user
    yield from global_files(user).items()
    if shutil.which("claude", path=user.env.get("PATH", "")):
        yield "claude-code", Path(MANAGED)
    for name in found.around.gemini_names:
        yield "gemini", agent_root(user, "gemini") / name
    workspace = openclaw_workspace(user)
    for name in OPENCLAW_FILES:
        yield "openclaw", workspace / name


def _add_above(found: Gathered, folder: Path) -> None:
    """Some agents walk up to the root of the file system, Claude Code by rules of its own."""
    shared = CLAUDE_SHARED_FILES if claude_reads_shared(found.around) else ()
    for name in (*CLAUDE_FILES, *shared):
        _add(found, folder / name, "instructions", ["claude-code"])
    for path in markdown_under(folder / ".claude/rules"):
        _add_rule(found, path, ".claude/rules", "claude-code")
    for agent in REGISTRY:
        present = [name for name in agent.first_of if agent.reads_above and os.path.isfile(folder / name)]
        if present:
            _add(found, folder / present[0], "instructions", [agent.name])


def _add_rule(found: Gathered, name: Path, key: str, agent: str) -> None:
    path = found.on_disk(name) if name.name.endswith(RULE_FOLDERS[key][0]) else None
    text = found.read(path) if path else None
    if text is not None:
        slot = Slot("rule", "", key)
        scope = scope_of(slot, front_matter(text))
        _add(found, name, "rule", [agent], when_rule_loads(slot, text), scope=scope)


def _add(
    found: Gathered,
    file: Path,
    kind: Kind,
    agents: Sequence[str],
    when: When = "start",
    plugin: str = "",
    scope: tuple[str, ...] = (),
) -> None:
    path, name = found.on_disk(file), file.as_posix()
    text = found.read(path) if path else None
    if path is None or text is None:
        return
    if kind in ("instructions", "rule") and name != MANAGED and claude_skips(name, found.around):
        agents = [agent for agent in agents if agent != "claude-code"]
    loads = tuple(Load(agent, when, name) for agent in agents)
    origin: Origin = "skill" if kind == "skill" else "personal"
    found.add(MemoryFile(path, text, kind, origin, scope, (name,), loads, plugin=plugin))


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
