"""The few agent settings that change what is loaded. They are only ever read."""

import json
import os
import re
import tomllib
from pathlib import Path
from typing import Any

from retro.core.errors import RetroError
from retro.core.known_agents import AGENTS
from retro.core.records.user import User
from retro.memory.tree import read_file

STRING = r'"(?:[^"\\\n]|\\.)*"?'
COMMENT = re.compile(rf"({STRING})|//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)")
LAST_COMMA = re.compile(rf"({STRING})|,(?=\s*[]}}])")


def claude_root(user: User) -> Path:
    return Path(user.env.get("CLAUDE_CONFIG_DIR") or user.home / ".claude")


def codex_root(user: User) -> Path:
    return Path(user.env.get("CODEX_HOME") or user.home / ".codex")


def gemini_root(user: User) -> Path:
    return Path(user.env.get("GEMINI_CLI_HOME") or user.home) / ".gemini"


def opencode_root(user: User) -> Path:
    return user.config.parent / "opencode"


def openclaw_root(user: User) -> Path:
    usual = AGENTS["openclaw"].places[0].path(user.home, user.env)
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
