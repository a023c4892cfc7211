"""Text that may pass although it matches, known by its hash: moved, it passes; changed, it does not."""

from collections.abc import Iterable
from functools import cached_property
from hashlib import sha256

from retro.core.git.repo import Repo
from retro.core.records.user import User
from retro.core.store import REPO_EXCEPTIONS, USER_EXCEPTIONS, Store, inside, locked, write_whole
from retro.core.workspace import Workspace

# A file for each exception, so that branches merge. Earlier versions kept them all in SHARED_FILE.
SHARED_FOLDER = ".retro-allowed.d"
SHARED_FILE = ".retro-allowed"
SHARED_HEADER = "# Hashes of text that `retro guard` lets pass. Written by `retro guard allow --share`.\n"


def digest(kind: str, content: str) -> str:
    return sha256(f"{kind}\0{content}".encode("utf-8", "surrogatepass")).hexdigest()[:24]


class Exceptions:
    def __init__(self, ws: Workspace) -> None:
        self._ws = ws

    @cached_property
    def digests(self) -> set[str]:
        known = set(USER_EXCEPTIONS.read(self._ws.user).get("digests", []))
        if repo := self._ws.checkout:
            known.update(REPO_EXCEPTIONS.read(repo).get("digests", []))
            for shared in [repo.root / SHARED_FILE, *(repo.root / SHARED_FOLDER).glob("*")]:
                if shared.is_file():
                    known.update(shared.read_text("utf-8-sig", "replace").split())
        return known

    def add_for_person(self, digests: Iterable[str]) -> None:
        """For lessons, which can be sent to another repository."""
        _add(USER_EXCEPTIONS, self._ws.user, digests)

    def add_for_clone(self, digests: Iterable[str]) -> None:
        _add(REPO_EXCEPTIONS, self._ws.repo, digests)

    def add_for_team(self, digests: Iterable[str]) -> None:
        text = SHARED_HEADER + "".join(f"{known}\n" for known in sorted(set(digests)))
        path = inside(self._ws.repo.root, f"{SHARED_FOLDER}/{digest('file', text)[:12]}.txt")
        with locked(self._ws.repo.state):
            path.parent.mkdir(exist_ok=True)
            write_whole(path, text.encode(), 0o644)


def _add(store: Store, owner: Repo | User, digests: Iterable[str]) -> None:
    with store.changing(owner) as stored:
        stored["digests"] = sorted({*stored.get("digests", []), *digests})
