"""The few agent settings that change what is loaded. They are only ever read."""

import json
from pathlib import Path
from typing import Any

from retro.core.errors import RetroError
from retro.core.records.user import User
from retro.memory.tree import read_file


def claude_root(user: User) -> Path:
    return Path(user.env.get("CLAUDE_CONFIG_DIR") or user.home / ".claude")


def codex_root(user: User) -> Path:
    return Path(user.env.get("CODEX_HOME") or user.home / ".codex")


def gemini_root(user: User) -> Path:
    return Path(user.env.get("GEMINI_CLI_HOME") or user.home) / ".gemini"


def expanded(user: User, name: str) -> Path:
    return user.home / name[2:] if name.startswith(("~/", "~\\")) else Path(name)


def json_object(text: str | None) -> dict[str, Any]:
    """Another program's file: what is missing or damaged counts as empty, as it does for that program."""
    try:
        value = json.loads(text or "{}")
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def json_file(path: Path) -> dict[str, Any]:
    try:
        return json_object(read_file(path))
    except RetroError:
        return {}


def dig(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def strings(value: object) -> tuple[str, ...]:
    return tuple(entry for entry in (value if isinstance(value, list) else [value]) if isinstance(entry, str))
