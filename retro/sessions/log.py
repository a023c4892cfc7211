"""A log file as typed records, with an account of what in it could not be read."""

import io
import json
import os
import sys
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, TypeVar, cast

import msgspec

from retro.core.records.session import Unread
from retro.sessions.fields import Record, Stamp, seconds

MIB = 1 << 20
MAX_LINE_BYTES = 32 * MIB
MAX_DOCUMENT_BYTES = 256 * MIB  # of a log that is one JSON value
MAX_UNPACKED_BYTES = 2048 * MIB  # of a compressed log
MAX_BAD_LINES = 100_000  # a file with more is given up
HEAD_RECORDS = 200
TAIL_BYTES = 16_384
CHUNK_BYTES = 65_536
LONGEST_TYPE_NAME = 60

T = TypeVar("T")

_decoders: dict[type, msgspec.json.Decoder[Any]] = {}


class UnreadableError(Exception):
    """The rest of a log cannot be read; the message says why."""


class _Kind(Record):
    type: Any = None


@cache
def _stamped(time_key: str) -> type[Any]:
    return msgspec.defstruct("Stamped", [("time", cast(type, Stamp), None)], rename={"time": time_key})


class Log:
    def __init__(
        self,
        path: Path,
        offset: int | None = None,
        limit: int | None = None,
        *,
        data: bytes | None = None,
        written: float = 0.0,
    ) -> None:
        """With an `offset`, only the whole lines after it are read, for about `limit` bytes.

        A log that is no file comes as `data`, with the time when it was `written`.
        """
        self.path, self.offset, self.limit = path, offset, limit
        self._data, self._written = data, written
        self.on_disk = data is None
        self.compressed = path.suffix == ".zst"
        self.next_offset = 0
        self.last_line = 0
        self.unparseable = 0
        self.problems: list[str] = []
        self.unknown_types: Counter[str] = Counter()
        self.unknown_shapes: Counter[str] = Counter()

    @property
    def size(self) -> int:
        return self.path.stat().st_size if self._data is None else len(self._data)

    @property
    def written(self) -> float:
        return self.path.stat().st_mtime if self._data is None else self._written

    def again(self) -> "Log":
        """The same log from its start, with nothing counted."""
        return Log(self.path, data=self._data, written=self._written)

    def open_raw(self) -> IO[bytes]:
        return open(self.path, "rb") if self._data is None else io.BytesIO(self._data)

    def records(self, shape: type[T], skipped: Collection[str] = ()) -> Iterator[tuple[int, T]]:
        """(line number, record). A record of a `skipped` type may have any shape."""
        return chain.from_iterable(
            self._decoded(chunk, shape, skipped) for chunk in self._chunks(CHUNK_BYTES)
        )

    def head(self, shape: type[T]) -> Iterator[T]:
        """The first records, each read only when it is asked for."""
        lines = islice(self._chunks(0), HEAD_RECORDS)
        return (record for line in lines for _, record in self._decoded(line, shape, ()))

    def document(self, shape: type[T]) -> tuple[T, bytes]:
        """A file that is one JSON value, and its bytes."""
        if self.size > MAX_DOCUMENT_BYTES:
            raise UnreadableError(f"it is one JSON value of over {MAX_DOCUMENT_BYTES // MIB} MiB")
        with self.open_raw() as file:
            data = file.read()
        value = self.decode(data, shape)
        if value is None:
            raise UnreadableError("it is cut off, or is not the JSON that was expected")
        self.last_line = data.count(b"\n") + 1
        return value, data

    def decode(self, data: bytes | str, shape: type[T], skipped: Collection[str] = ()) -> T | None:
        """One value; or None, with the reason counted."""
        try:
            return _decoder(shape).decode(data)
        except (ValueError, RecursionError):
            if not data.strip():
                return None
        try:
            mended = _mended(data)
            kind = _decoder(_Kind).decode(mended).type
        except (ValueError, RecursionError):
            self._unparseable()
            return None
        try:
            return _decoder(shape).decode(mended)
        except (ValueError, RecursionError):
            if not (isinstance(kind, str) and kind in skipped):
                self.unknown_shapes[_type_name(kind)] += 1
            return None

    def unknown(self, kind: str | None) -> None:
        self.unknown_types[_type_name(kind)] += 1

    def last_time(self, time_key: str) -> float | None:
        """The time of the last record, where the file's end shows it."""
        if self.compressed:
            return None
        with self.open_raw() as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - TAIL_BYTES))
            lines = file.read(TAIL_BYTES).split(b"\n")
        for line in reversed(lines):
            try:
                if time := seconds(_decoder(_stamped(time_key)).decode(line).time):
                    return time
            except (ValueError, RecursionError):
                continue
        return None

    def unread(self) -> Unread:
        problems = tuple(f"{self.path}: {problem}" for problem in self.problems)
        return Unread(problems, self.unparseable, dict(self.unknown_types), dict(self.unknown_shapes))

    def _unparseable(self) -> None:
        self.unparseable += 1
        if self.unparseable >= MAX_BAD_LINES:
            raise UnreadableError(f"given up after {MAX_BAD_LINES:,} lines that are not JSON")

    def _decoded(self, chunk: bytes, shape: type[T], skipped: Collection[str]) -> Iterator[tuple[int, T]]:
        """All lines in one call where they are sound, and else one by one."""
        first, count = self.last_line + 1, chunk.count(b"\n") + (not chunk.endswith(b"\n"))
        self.last_line += count
        with suppress(ValueError, RecursionError):
            if len(records := _decoder(shape).decode_lines(chunk)) == count:
                return enumerate(records, first)
        if not chunk.endswith(b"\n") and not _is_json(chunk.rpartition(b"\n")[2]):
            self.last_line -= 1  # the agent is still writing it, so it has not been read
        each = (self.decode(line, shape, skipped) for line in chunk.split(b"\n"))
        return ((number, record) for number, record in enumerate(each, first) if record is not None)

    def _chunks(self, size: int) -> Iterator[bytes]:
        """Whole lines, about `size` bytes at a time."""
        resuming = self.offset is not None and not self.compressed
        with self._open() as file:
            start = self.next_offset = file.seek(self.offset or 0) if resuming else 0
            while chunk := self._next_chunk(file, min(size, self.limit or size) if resuming else size):
                if not resuming:
                    yield chunk
                    continue
                whole, newline, last = chunk.rpartition(b"\n")
                unfinished = b"" if _is_json(last) else last  # the agent is still writing it
                self.next_offset = file.tell() - len(unfinished)
                yield from filter(None, [whole + newline if unfinished else chunk])
                if unfinished or (self.limit and self.next_offset - start >= self.limit):
                    return

    def _next_chunk(self, file: IO[bytes], size: int) -> bytes:
        start, rest = file.read(size), file.readline(MAX_LINE_BYTES)
        self._check_unpacked(file)
        if len(rest) < MAX_LINE_BYTES:
            return start + rest
        before = start[: start.rfind(b"\n") + 1]
        line = self.last_line + before.count(b"\n") + 1
        self.problems.append(f"line {line} is over {MAX_LINE_BYTES // MIB} MiB, and was skipped")
        while rest and not rest.endswith(b"\n"):
            rest = file.readline(MIB)
            self._check_unpacked(file)
        return before + b"\n"

    def _check_unpacked(self, file: IO[bytes]) -> None:
        if self.compressed and file.tell() > MAX_UNPACKED_BYTES:
            raise UnreadableError(f"it unpacks to over {MAX_UNPACKED_BYTES // MIB} MiB")

    @contextmanager
    def _open(self) -> Iterator[IO[bytes]]:
        if not self.compressed:
            with self.open_raw() as file:
                yield file
            return
        with unpacking(self.path) as unpacked:
            yield unpacked


@contextmanager
def unpacking(source: Path | IO[bytes]) -> Iterator[IO[bytes]]:
    """A zstd stream, to be read."""
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    try:
        with zstd.ZstdFile(source) as file:
            yield cast("IO[bytes]", file)
    except (zstd.ZstdError, EOFError):
        raise UnreadableError("its compressed data is damaged or cut off") from None


class LineFinder:
    """In a log that is one JSON value, the line of each record's id. Ask in the order of the file."""

    def __init__(self, data: bytes) -> None:
        self._data, self._at, self._line = data, 0, 1

    def line_of(self, record: str | None) -> int:
        found = self._data.find(msgspec.json.encode(record), self._at) if record else -1
        if found >= 0:
            self._line += self._data.count(b"\n", self._at, found)
            self._at = found
        elif record:
            # After a miss nothing more is searched: each further one would cost the whole file.
            self._at = len(self._data)
        return self._line


def _decoder(shape: type[T]) -> msgspec.json.Decoder[T]:
    if shape not in _decoders:
        _decoders[shape] = msgspec.json.Decoder(shape)
    return _decoders[shape]


def _mended(data: bytes | str) -> bytes:
    """Strict JSON from what agents and disks leave: a BOM, stray bytes, half of a surrogate pair."""
    text = data if isinstance(data, str) else data.decode("utf-8-sig", "replace")
    value = json.loads(text.strip("\0"), strict=False, parse_constant=lambda name: None)
    return json.dumps(value, ensure_ascii=False).encode("utf-8", "replace")


def _is_json(line: bytes) -> bool:
    try:
        _decoder(_Kind).decode(line)
    except (ValueError, RecursionError):
        return False
    return True


def _type_name(kind: object) -> str:
    """A type's name is shown unredacted, so it must look like one."""
    if not isinstance(kind, str) or not kind:
        return "(none)"
    plain = len(kind) <= LONGEST_TYPE_NAME and not any(letter.isspace() for letter in kind)
    return kind if plain and sum(map(str.isdigit, kind)) < 3 else "(other)"
