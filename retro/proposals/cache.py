"""Small files that only save time or typing, so that failing to read or write one is no error."""

import json
from contextlib import suppress
from typing import Any

from retro.core import store as storage
from retro.core.errors import RetroError
from retro.core.git.repo import Repo


def recall(repo: Repo, name: str) -> dict[str, Any]:
    with suppress(OSError, RetroError):
        stored = storage.read_json(repo.state / "cache" / f"{name}.json")
        if stored.get("format") == 1 and isinstance(stored.get("value"), dict):
            return dict(stored["value"])
    return {}


def keep(repo: Repo, name: str, value: dict[str, Any]) -> None:
    # Written in place and with no lock: a torn file reads as no file, and `retro list` never waits.
    with suppress(OSError):
        repo.state.mkdir(mode=0o700, exist_ok=True)
        (repo.state / "cache").mkdir(exist_ok=True)
        (repo.state / "cache" / f"{name}.json").write_text(json.dumps({"format": 1, "value": value}), "utf-8")
