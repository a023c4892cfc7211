"""Keyed hashes of eight-word windows, each with the time and origin of its first sighting.

Windows are filed in 65,536 buckets by their first two bytes, and a bucket is one SQLite row of
packed records. That takes half the room of a row for each window, and is quicker to fill.
"""

import sqlite3
import struct
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from hashlib import blake2b
from typing import NamedTuple

WINDOW = 8
HASH_BYTES = 7
BUCKET_BYTES = 2
TAIL_BYTES = HASH_BYTES - BUCKET_BYTES
STAMP_BYTES = 4  # 30 bits of seconds, then 2 of origin
RECORD_BYTES = TAIL_BYTES + STAMP_BYTES
ENTRY = struct.Struct(f"xB{TAIL_BYTES}s{STAMP_BYTES}s")  # a whole hash and a stamp, not yet filed
EPOCH = 1_577_836_800  # 2020, which leaves room until 2054
BUCKETS_A_QUERY = 500
MAX_REMEMBERED = 50_000


class Origin(IntEnum):
    NEUTRAL = 0  # the agent's work: what it wrote or ran
    PERSON = 1
    AGENT = 2
    OUTPUT = 3


class Sighting(NamedTuple):
    time: int
    origin: Origin


class Piece(NamedTuple):
    """Words to index."""

    words: Sequence[str]
    origin: Origin
    time: float
    step: int  # from one stored window to the next


class WindowTable:
    def __init__(self, db: sqlite3.Connection, key: bytes) -> None:
        self._db = db
        # BLAKE2 is safe to key with a prefix, which takes one block for a window where `key=` takes two.
        self._keyed = blake2b(key, digest_size=HASH_BYTES)
        # Hashes and stamps by their first byte: filing each at once would miss the CPU's cache every time.
        self._pending = [bytearray() for _ in range(256)]
        self.unsaved = 0

    @staticmethod
    def create(db: sqlite3.Connection) -> None:
        db.execute("CREATE TABLE windows (bucket INTEGER PRIMARY KEY, records BLOB NOT NULL)")

    def _hashes(self, windows: Iterable[str]) -> list[bytes]:
        fresh, hashes = self._keyed.copy, []
        for window in map(str.encode, windows):
            state = fresh()
            state.update(window)
            hashes.append(state.digest())
        return hashes

    def add(self, pieces: Iterable[Piece]) -> None:
        """Take in one session's pieces, earliest first."""
        seen: set[str] = set()  # sessions repeat themselves
        for words, origin, time, step in pieces:
            stamp, fresh = _stamp(origin, time), _stored_windows(words, step) - seen
            for digest in self._hashes(fresh):
                self._pending[digest[0]] += digest + stamp
            self.unsaved += len(fresh)
            if len(seen) > MAX_REMEMBERED:
                seen.clear()
            seen |= fresh

    def save(self) -> None:
        """Write what was added, inside the caller's transaction."""
        for first, added in enumerate(self._pending):
            if added:
                self._save_some(first, bytes(added))
                added.clear()
        self.unsaved = 0

    def _save_some(self, first: int, added: bytes) -> None:
        """File the entries whose hashes start with the byte `first`."""
        buckets = {second: bytearray() for second in sorted(set(added[1 :: ENTRY.size]))}
        for prefix, records in self._buckets([first << 8 | second for second in buckets]):
            buckets[prefix[1]] += records
        for second, tail, stamp in ENTRY.iter_unpack(added):
            _file(buckets[second], tail, stamp)
        rows = ((first << 8 | second, records) for second, records in buckets.items())
        self._db.executemany("INSERT OR REPLACE INTO windows VALUES (?, ?)", rows)

    def look_up(self, words: Sequence[str], starts: Sequence[int]) -> dict[int, Sighting]:
        """The first sighting of each window that is known, by its start."""
        hashes = self._hashes(_windows(words, starts))
        wanted: defaultdict[bytes, set[bytes]] = defaultdict(set)
        for digest in hashes:
            wanted[digest[:BUCKET_BYTES]].add(digest)
        found = {}
        for prefix, records in self._buckets(sorted(map(int.from_bytes, wanted))):
            for digest in wanted[prefix]:
                if (position := _position(records, digest[BUCKET_BYTES:])) >= 0:
                    stamp = int.from_bytes(records[position + TAIL_BYTES : position + RECORD_BYTES])
                    found[digest] = Sighting((stamp >> 2) + EPOCH, Origin(stamp & 3))
        return {start: found[digest] for start, digest in zip(starts, hashes, strict=True) if digest in found}

    def _buckets(self, numbers: list[int]) -> Iterator[tuple[bytes, bytes]]:
        for position in range(0, len(numbers), BUCKETS_A_QUERY):
            some = numbers[position : position + BUCKETS_A_QUERY]
            query = f"SELECT bucket, records FROM windows WHERE bucket IN ({','.join('?' * len(some))})"
            for bucket, records in self._db.execute(query, some):
                yield bucket.to_bytes(BUCKET_BYTES), records


def marked_as_ignored(words: Sequence[str]) -> list[str]:
    """A git-ignored file's text is filed under these words too, since a stamp has no bit to spare."""
    return [f"\0{word}" for word in words]


def _windows(words: Sequence[str], starts: Iterable[int]) -> list[str]:
    return [" ".join(words[start : start + WINDOW]) for start in starts]


def _stored_windows(words: Sequence[str], step: int) -> set[str]:
    last = len(words) - WINDOW
    if step > 1 and last >= 0:
        return set(_windows(words, [*range(0, last, step), last]))
    return set(map(" ".join, zip(*(words[skip:] for skip in range(WINDOW)), strict=False)))


def _stamp(origin: Origin, time: float) -> bytes:
    seconds = min(max(int(time) - EPOCH, 0), (1 << 30) - 1)
    return (seconds << 2 | origin).to_bytes(STAMP_BYTES)


def _position(records: bytes | bytearray, tail: bytes) -> int:
    position = records.find(tail)
    while position > 0 and position % RECORD_BYTES:
        position = records.find(tail, position + 1)
    return position


def _file(records: bytearray, tail: bytes, stamp: bytes) -> None:
    """Keep the earlier sighting; of two in one second, the one that was read first."""
    position = _position(records, tail) if tail in records else -1
    if position < 0:
        records += tail + stamp
        return
    stored = slice(position + TAIL_BYTES, position + RECORD_BYTES)
    if int.from_bytes(stamp) >> 2 < int.from_bytes(records[stored]) >> 2:
        records[stored] = stamp
