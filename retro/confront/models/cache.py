"""What the models computed, kept by the hash of its input. It holds numbers, never text."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import numpy as np

from retro.confront.models.weights import Array

Input = TypeVar("Input", str, tuple[str, str])

MAX_ROWS = 200_000  # about 150 MB; the oldest go first
KEYS_A_QUERY = 500
BUSY_SECONDS = 10


class ResultCache:
    """A cache that can't be opened or written costs time, and nothing else."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._held: dict[bytes, bytes] = {}

    def get(
        self, kind: str, inputs: Sequence[Input], compute: Callable[[list[Input]], Iterable[Sequence[Array]]]
    ) -> list[Array]:
        """A vector for each input. `compute` gets those that are missing, and yields their vectors in
        runs; each run is stored at once, so an interrupted command loses little."""
        keys = [hashlib.blake2b(ascii((kind, each)).encode(), digest_size=16).digest() for each in inputs]
        self._load([key for key in keys if key not in self._held])
        missing = {key: each for key, each in zip(keys, inputs, strict=True) if key not in self._held}
        waiting = iter(missing)
        for run in compute(list(missing.values())) if missing else ():
            self._store({next(waiting): vector.astype("<f2").tobytes() for vector in run})
        return [np.frombuffer(self._held[key], "<f2") for key in keys]

    def _load(self, keys: list[bytes]) -> None:
        with suppress(sqlite3.Error, OSError), self._open() as database:
            for start in range(0, len(keys), KEYS_A_QUERY):
                some = keys[start : start + KEYS_A_QUERY]
                query = f"SELECT key, value FROM results WHERE key IN ({','.join('?' * len(some))})"
                self._held.update(database.execute(query, some))

    def _store(self, results: dict[bytes, bytes]) -> None:
        self._held.update(results)
        with suppress(sqlite3.Error, OSError), self._open() as database, database:
            database.executemany("INSERT OR REPLACE INTO results VALUES (?, ?)", results.items())
            database.execute("DELETE FROM results WHERE rowid <= last_insert_rowid() - ?", (MAX_ROWS,))

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self._path, timeout=BUSY_SECONDS)) as database:
                database.execute("CREATE TABLE IF NOT EXISTS results (key BLOB PRIMARY KEY, value BLOB)")
                yield database
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                self._path.unlink(missing_ok=True)
            raise
