"""The only place that reads the person's folders and environment."""

import os
import sys
from pathlib import Path

from retro.core.records.user import User


def current_user() -> User:
    env, home = os.environ, Path.home()
    name = env.get("USER") or env.get("USERNAME") or env.get("LOGNAME") or home.name
    local = Path(env["LOCALAPPDATA"]) if sys.platform == "win32" and "LOCALAPPDATA" in env else None

    def folder(kind: str, usual: str) -> Path:
        if os.path.isabs(chosen := env.get(f"XDG_{kind.upper()}_HOME", "")):
            return Path(chosen, "retro")
        return local / "retro" / kind if local else home / usual / "retro"

    folders = folder("config", ".config"), folder("state", ".local/state"), folder("cache", ".cache")
    return User(name, home, *folders, env)
