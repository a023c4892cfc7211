"""What may pass although it matches: text that was allowed, and lines that passed before.

Both are known by a hash of the text, so it may move but not change.
"""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from hashlib import blake2b, sha256

from retro.core.git.repo import Repo
from retro.core.records.user import User
from retro.core.store import (
    PASSED_LINES,
    REPO_EXCEPTIONS,
    USER_EXCEPTIONS,
    Store,
    inside,
    locked,
    write_whole,
)
from retro.core.workspace import Workspace
from retro.guard.document import Added, Document

# A file for each exception, so that branches merge. Earlier versions kept them all in SHARED_FILE.
SHARED_FOLDER = ".retro-allowed.d"
SHARED_FILE = ".retro-allowed"
SHARED_HEADER = "# Hashes of text that `retro guard` lets pass. Written by `retro guard allow --share`.\n"
HASH_BYTES, TIME_BYTES = 8, 4
RECORD_BYTES = HASH_BYTES + TIME_BYTES
MAX_RECORDS = 200_000
MAX_LINES_A_FILE = 10_000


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


class PassedLines:
    """When lines passed the guard at a commit.

    An amend or a rebase gives a commit a new time. Without this record, a log that quoted the commit in
    between would seem to be its source, and the push would be blocked.
    """

    def __init__(self, repo: Repo) -> None:
        self._path = PASSED_LINES.path(repo)
        self._pending = bytearray()

    def note(self, document: Document, added: Added) -> None:
        now = int(time.time()).to_bytes(TIME_BYTES)
        for line in added.lines()[:MAX_LINES_A_FILE]:
            self._pending += _line_hash(document, line) + now

    def save(self) -> None:
        """Losing the record can only block more, so a failure to write it is no error."""
        with suppress(OSError):
            self._path.parent.mkdir(mode=0o700, exist_ok=True)
            with open(self._path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write(self._pending)
                size = file.tell()
            if size > 2 * MAX_RECORDS * RECORD_BYTES:
                write_whole(self._path, self._path.read_bytes()[-MAX_RECORDS * RECORD_BYTES :], durable=False)

    @cached_property
    def _records(self) -> bytes:
        try:
            return self._path.read_bytes()
        except OSError:
            return b""

    def time_of(self, document: Document, lines: Iterable[str]) -> int | None:
        """By when all of these lines had passed, if they have."""
        latest = None
        for line in lines:
            offset = self._records.find(_line_hash(document, line))
            if offset < 0:
                return None
            passed = int.from_bytes(self._records[offset + HASH_BYTES : offset + RECORD_BYTES])
            latest = max(passed, latest or 0)
        return latest


def _line_hash(document: Document, line: str) -> bytes:
    place = "" if document.role == "message" else document.path
    return blake2b(f"{place}\0{line.strip()}".encode("utf-8", "replace"), digest_size=HASH_BYTES).digest()
