"""Text that may pass although it matches, known by its hash: moved, it passes; changed, it does not."""

from collections.abc import Iterable
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from retro.core.store import inside, locked, read_json, write_json, write_whole
from retro.core.workspace import Workspace

SHARED_FILE = ".retro-allowed"
SHARED_HEADER = "# Hashes of text that `retro guard` lets pass. Written by `retro guard allow --share`.\n"


def digest(kind: str, content: str) -> str:
    return sha256(f"{kind}\0{content}".encode("utf-8", "surrogatepass")).hexdigest()[:24]


class Exceptions:
    def __init__(self, ws: Workspace) -> None:
        self._ws = ws

    @cached_property
    def digests(self) -> set[str]:
        known = set(_stored(self._ws.user.state))
        if repo := self._ws.checkout:
            known.update(_stored(repo.state))
            if (shared := repo.root / SHARED_FILE).is_file():
                known.update(shared.read_text("utf-8-sig", "replace").split())
        return known

    def add_for_person(self, digests: Iterable[str]) -> None:
        """For lessons, which can be sent to another repository."""
        _store(self._ws.user.state, digests)

    def add_for_clone(self, digests: Iterable[str]) -> None:
        _store(self._ws.repo.state, digests)

    def add_for_team(self, digests: Iterable[str]) -> None:
        with locked(self._ws.repo.state):
            path = inside(self._ws.repo.root, SHARED_FILE)
            text = path.read_text("utf-8-sig", "replace") if path.exists() else SHARED_HEADER
            lines = [text.rstrip("\n"), *sorted(set(digests) - set(text.split()))]
            write_whole(path, "\n".join([*lines, ""]).encode(), 0o644)


def _stored(folder: Path) -> list[str]:
    return list(read_json(folder / "guard-allowed.json").get("digests", []))


def _store(folder: Path, digests: Iterable[str]) -> None:
    with locked(folder):
        known = set(_stored(folder))
        if (united := known.union(digests)) != known:
            write_json(folder / "guard-allowed.json", {"format": 1, "digests": sorted(united)})
