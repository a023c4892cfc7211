"""Small files that only save time or typing, so that failing to read or write one is no error."""

from contextlib import suppress
from typing import Any

from retro import storage
from retro.errors import RetroError
from retro.git.repo import Repo

LOCK_WAIT_SECONDS = 2


def recall(repo: Repo, name: str) -> dict[str, Any]:
    with suppress(OSError, RetroError):
        stored = storage.read_json(repo.state / "cache" / f"{name}.json")
        if stored.get("format") == 1 and isinstance(stored.get("value"), dict):
            return dict(stored["value"])
    return {}


def keep(repo: Repo, name: str, value: dict[str, Any]) -> None:
    # The cache has its own lock, so that `retro list` never waits for another run's hooks.
    with suppress(OSError, RetroError):
        repo.state.mkdir(mode=0o700, exist_ok=True)
        with storage.locked(repo.state / "cache", LOCK_WAIT_SECONDS):
            storage.write_json(repo.state / "cache" / f"{name}.json", {"format": 1, "value": value})
