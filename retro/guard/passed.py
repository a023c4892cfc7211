"""When lines passed the guard at a commit.

An amend or a rebase gives a commit a new time. Without this record, a log that quoted the commit in
between would seem to be its source, and the push would be blocked.
"""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from hashlib import blake2b

from retro.core.git.repo import Repo
from retro.core.store import PASSED_LINES, write_whole
from retro.guard.document import Added, Document

HASH_BYTES, TIME_BYTES = 8, 4
RECORD_BYTES = HASH_BYTES + TIME_BYTES
MAX_RECORDS = 200_000
MAX_LINES_A_FILE = 10_000


class PassedLines:
    def __init__(self, repo: Repo) -> None:
        self._path = PASSED_LINES.path(repo)
        self._pending = bytearray()

    def note(self, document: Document, added: Added) -> None:
        now = int(time.time()).to_bytes(TIME_BYTES)
        for line in added.lines()[:MAX_LINES_A_FILE]:
            self._pending += _hash(document, line) + now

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
            offset = self._records.find(_hash(document, line))
            if offset < 0:
                return None
            passed = int.from_bytes(self._records[offset + HASH_BYTES : offset + RECORD_BYTES])
            latest = max(passed, latest or 0)
        return latest


def _hash(document: Document, line: str) -> bytes:
    place = "" if document.role == "message" else document.path
    return blake2b(f"{place}\0{line.strip()}".encode("utf-8", "replace"), digest_size=HASH_BYTES).digest()
