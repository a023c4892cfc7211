"""The agents' own settings that change what they load. retro only ever reads them."""

import json
import os
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from retro.core.errors import RetroError
from retro.core.git.repo import Repo
from retro.core.git.settings import is_enabled
from retro.core.known_agents import AGENTS
from retro.core.records.user import User
from retro.memory.conventions import CLAUDE_FILES, claude_skips
from retro.memory.files import Surroundings
from retro.memory.tree import Tree, read_file

# retro may create such a file, so a clone's setting gives it a name and never a place.
MARKDOWN_NAME = re.compile(r"[\w .-]+\.md")
CLAUDE_PLUGIN_IDS = ("cc-plugin-agents-md@builtin", "agents-md@builtin")
OPENCODE_CONFIGS = ("opencode.json", "opencode.jsonc")
OPENCLAW_LIMITS = {
    "openclaw_file_characters": "bootstrapMaxChars",
    "openclaw_total_characters": "bootstrapTotalMaxChars",
}

STRING = r'"(?:[^"\\\n]|\\.)*"?'
COMMENT = re.compile(rf"({STRING})|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)")
LAST_COMMA = re.compile(rf"({STRING})|,(?=\s*[]}}])")


def read_surroundings(user: User, tree: Tree | None) -> Surroundings:
    around = _with_claude_settings(Surroundings(), user, tree)
    around = around._replace(gemini_names=_gemini_names(user, tree))
    if tree is None:
        return around
    fallbacks = _file_names(strings(_codex_config(user, tree).get("project_doc_fallback_filenames")))
    return around._replace(
        root=tree.repo.root.as_posix(),
        any_case=is_enabled(tree.repo, "core.ignoreCase"),
        codex_names=tuple(name for name in fallbacks if name not in ("AGENTS.md", "AGENTS.override.md")),
        opencode_globs=_opencode_globs(user, tree),
    )


def limits_in_settings(user: User, tree: Tree | None) -> dict[str, int]:
    openclaw = openclaw_defaults(user)
    given = {key: dig(openclaw, name) for key, name in OPENCLAW_LIMITS.items()}
    given["codex_bytes"] = _codex_config(user, tree).get("project_doc_max_bytes")
    return {key: value for key, value in given.items() if isinstance(value, int) and value >= 0}


def folders_above(repo: Repo) -> list[Path]:
    """Not the main checkout around a worktree: its files are the project's own, on another branch."""
    return [folder for folder in repo.root.parents if not folder.is_relative_to(repo.main_root)]


def _project_text(tree: Tree | None, name: str) -> str | None:
    """A committed file as the tree has it, or else the person's own, which git does not track."""
    if tree is None:
        return None
    path = tree.file_at(name)
    if path is None:
        return settings_text(tree.repo.root / name) if tree.resolve(name) == name else None
    try:
        return tree.read(path)
    except RetroError:
        return None


def _file_names(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(MARKDOWN_NAME.fullmatch, names)))


def _with_claude_settings(around: Surroundings, user: User, tree: Tree | None) -> Surroundings:
    own = json_file(claude_root(user) / "settings.json")
    names = (".claude/settings.json", ".claude/settings.local.json")
    layers = [own, *(json_object(_project_text(tree, name)) for name in names)]
    excludes = tuple(glob for layer in layers for glob in strings(layer.get("claudeMdExcludes")))
    # A project's settings cannot pick the mode.
    modes = (dig(own, "pluginConfigs", name, "options", "instructionFiles") for name in CLAUDE_PLUGIN_IDS)
    around = around._replace(claude_excludes=excludes, claude_mode=next(iter(strings(list(modes))), ""))
    if tree is None:
        return around
    above = [folder / name for folder in folders_above(tree.repo) for name in CLAUDE_FILES]
    above = [file for file in above if os.path.isfile(file) and file.parent != claude_root(user)]
    state = json_file(Path(user.env.get("CLAUDE_CONFIG_DIR") or user.home) / ".claude.json")
    approved = dig(state, "projects", tree.repo.root.as_posix(), "hasClaudeMdExternalIncludesApproved")
    return around._replace(
        claude_file_above=any(not claude_skips(file.as_posix(), around) for file in above),
        claude_leaves_project=approved is True,
    )


def _gemini_names(user: User, tree: Tree | None) -> tuple[str, ...]:
    """The setting adds names. GEMINI.md is read whatever it says."""
    own = settings_text(agent_root(user, "gemini") / "settings.json")
    for text in (_project_text(tree, ".gemini/settings.json"), own):
        names = _file_names(strings(dig(commented_json(text), "context", "fileName")))
        if names:
            return _file_names([*names, "GEMINI.md"])
    return ("GEMINI.md",)


def _codex_config(user: User, tree: Tree | None) -> dict[str, Any]:
    """A project's config counts only once the person has trusted the project."""
    config = toml_table(settings_text(agent_root(user, "codex") / "config.toml"))
    roots = (tree.repo.root, tree.repo.main_root) if tree else ()
    if any(dig(config, "projects", str(root), "trust_level") == "trusted" for root in roots):
        return config | toml_table(_project_text(tree, ".codex/config.toml"))
    return config


def _opencode_globs(user: User, tree: Tree) -> tuple[str, ...]:
    texts = []
    for name in OPENCODE_CONFIGS:
        texts += [settings_text(user.config.parent / "opencode" / name), _project_text(tree, name)]
    return tuple(glob for text in texts for glob in strings(commented_json(text).get("instructions")))


def agent_root(user: User, agent: str) -> Path:
    return AGENTS[agent].places[0].path(user.home, user.env)


def claude_root(user: User) -> Path:
    return agent_root(user, "claude-code")


def openclaw_root(user: User) -> Path:
    usual = agent_root(user, "openclaw")
    profile = user.env.get("OPENCLAW_PROFILE", "default")
    if profile in ("", "default") or user.env.get("OPENCLAW_STATE_DIR"):
        return usual
    return usual.with_name(f"{usual.name}-{os.path.basename(profile)}")


def openclaw_defaults(user: User) -> object:
    return dig(commented_json(settings_text(openclaw_root(user) / "openclaw.json")), "agents", "defaults")


def openclaw_workspace(user: User) -> Path:
    chosen = strings(
        dig(openclaw_defaults(user), "workspace") or user.env.get("OPENCLAW_WORKSPACE_DIR") or None
    )
    return expanded(user, chosen[0]) if chosen else openclaw_root(user) / "workspace"


def expanded(user: User, name: str) -> Path:
    return user.home / name[2:] if name.startswith(("~/", "~\\")) else Path(name)


def json_object(text: str | None) -> dict[str, Any]:
    """Another program's file: what is missing or damaged counts as empty, as it does for that program."""
    try:
        value = json.loads(text or "{}")
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def commented_json(text: str | None) -> dict[str, Any]:
    """JSON that may have comments, and a comma before a closing bracket."""
    return json_object(LAST_COMMA.sub(r"\1", COMMENT.sub(r"\1", text or "")))


def toml_table(text: str | None) -> dict[str, Any]:
    try:
        return tomllib.loads(text or "")
    except (ValueError, RecursionError):
        return {}


def json_file(path: Path) -> dict[str, Any]:
    return json_object(settings_text(path))


def settings_text(path: Path) -> str | None:
    try:
        return read_file(path)
    except RetroError:
        return None


def dig(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def strings(value: object) -> tuple[str, ...]:
    return tuple(entry for entry in (value if isinstance(value, list) else [value]) if isinstance(entry, str))
