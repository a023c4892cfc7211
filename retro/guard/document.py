"""One text to check: reading it from bytes or from the disk, and which of its lines are new."""

import codecs
import io
import re
import sys
from bisect import bisect_left, bisect_right
from collections import Counter
from contextlib import suppress
from functools import cached_property
from importlib import import_module
from itertools import accumulate
from pathlib import Path
from typing import Literal, NamedTuple

from retro.core.errors import Exit, RetroError
from retro.core.workspace import Workspace

MAX_BYTES = 64 << 20
# Old lines kept around a new one, so that a match may run from one into the other.
CONTEXT_LINES = 3
MEMORY_ENDINGS = (".md", ".mdc", ".mdx", ".markdown", ".txt", "rules")
MAX_UNPACKED_BYTES = 16 << 20
BYTES_A_READ = 16 << 10
ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
# By the first bytes of a file, the module whose `open` reads it.
COMPRESSED_FORMATS = {
    b"\x1f\x8b\x08": "gzip",
    b"BZh": "bz2",
    b"\xfd7zXZ\0": "lzma",
    b"\x28\xb5\x2f\xfd": ZSTD,
}


class Past(NamedTuple):
    """What came before a document."""

    commits: tuple[str, ...] = ()  # text that these hold is no leak
    time: float | None = None  # text that a log first held after this is no copy


class Document(NamedTuple):
    path: str
    text: str
    past: Past | None = Past()  # None for a committed file, in which each line has its own
    before: tuple[str, ...] = ()  # the file in each parent
    role: Literal["file", "message", "draft", "own"] = "file"
    new_name: bool = False
    commit: str = ""
    oversize: str = ""  # the id of a blob that is too large to read


def may_be_memory(path: str) -> bool:
    return path.lower().endswith(MEMORY_ENDINGS)


def decode(data: bytes) -> str:
    """Text as a reader would see it, since a secret saved as UTF-16 or inside a binary is still a leak."""
    data = _unpack(data)
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if is_wide else "utf-8-sig", "replace")
    if "\0" in text:
        # Latin letters in UTF-16 or UTF-32 are spaced out with NULs.
        text = re.sub(r"(?:[\t-~]\0{1,3}){4,}", lambda run: run[0].replace("\0", ""), text)
        if text.count("\ufffd") > len(text) // 10:
            text = "\n".join(re.findall(r"[\t-\r -~]{6,}", text))
    return text.replace("\r\n", "\n")


def _unpack(data: bytes) -> bytes:
    """The start of what `data` holds, or `data` itself where it is not compressed."""
    for magic, module in COMPRESSED_FORMATS.items():
        if data.startswith(magic):
            return _read_start(module, data) or data
    return data


def _read_start(module: str, data: bytes) -> bytes:
    unpacked = bytearray()
    open_packed = import_module(module).open
    # Each format has errors of its own for a damaged file. What came before the damage is still checked.
    with suppress(Exception), open_packed(io.BytesIO(data)) as file:
        while len(unpacked) < MAX_UNPACKED_BYTES and (piece := file.read1(BYTES_A_READ)):
            unpacked += piece
    return bytes(unpacked[:MAX_UNPACKED_BYTES])


def read_limited(path: Path) -> bytes:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise RetroError(f"Cannot read {path}: {error.strerror}", "Check the path.", Exit.UNCHECKED) from None
    return within_limit(str(path), data)


def within_limit(name: str, data: bytes) -> bytes:
    if len(data) > MAX_BYTES:
        problem = f"{name} is over the {MAX_BYTES >> 20} MiB that the guard reads"
        raise RetroError(problem, "Check it in parts.", Exit.UNCHECKED)
    return data


def draft(ws: Workspace, name: str, data: bytes) -> Document:
    """Something that will be published, such as a ticket."""
    head = ws.checkout.commit_of("HEAD") if ws.checkout else None
    return Document(name, decode(data), Past((head,) if head else ()), role="draft")


class Added:
    """A document cut down to what it adds. Every line keeps its number."""

    def __init__(self, document: Document) -> None:
        self.text = document.text
        self._numbers: list[int] | None = None  # of the added lines, from 0; None for all
        if document.before:
            lines = document.text.split("\n")
            self._numbers = _added_numbers(lines, document.before)
            reach = range(-CONTEXT_LINES, CONTEXT_LINES + 1)
            near = {number + step for number in self._numbers for step in reach}
            self.text = "\n".join(line if number in near else "" for number, line in enumerate(lines))

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self._lines)]

    def place(self, offset: int) -> tuple[int, int]:
        """Line and column, from 1."""
        line = bisect_right(self._starts, offset)
        return line, offset - self._starts[line - 1] + 1

    def lines_around(self, start: int, end: int) -> tuple[int, int]:
        """The span of the whole lines that hold this one."""
        return self._starts[self.place(start)[0] - 1], self._starts[self.place(end - 1)[0]] - 1

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")

    def lines(self, first: int = 1, last: int | None = None) -> list[str]:
        """The added lines that are not blank: all, or those between two line numbers."""
        lines = self._lines
        numbers = range(len(lines)) if self._numbers is None else self._numbers
        stop = len(lines) if last is None else last
        wanted = numbers[bisect_left(numbers, first - 1) : bisect_left(numbers, stop)]
        return [lines[number] for number in wanted if lines[number].strip()]

    def touches(self, start: int, end: int) -> bool:
        """Whether the span reaches into an added line."""
        if self._numbers is None:
            return True
        first, last = self.place(start)[0] - 1, self.place(end - 1)[0] - 1
        return bisect_left(self._numbers, first) < bisect_right(self._numbers, last)


def _added_numbers(lines: list[str], before: tuple[str, ...]) -> list[int]:
    """The lines that no parent has. A line that only moved is not among them."""
    old: Counter[str] = Counter()
    for text in before:
        old |= Counter(text.split("\n"))
    numbers = []
    for number, line in enumerate(lines):
        if old[line]:
            old[line] -= 1
        elif line.strip():
            numbers.append(number)
    return numbers
