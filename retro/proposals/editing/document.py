"""A file as lines that turn back into exactly its bytes, and changes to such lines."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import NamedTuple

BOM = "\ufeff"
ANCHOR = re.compile(r"<!-- retro (\d{1,6}) -->\r?\n")
LINE = re.compile(r"[^\n]*\n")
MARKDOWN_SUFFIXES = (".md", ".mdc", ".markdown")

Lines = tuple[str, ...]


class Misfit(Exception):
    """A change that cannot be made to the text as it is. The message says why."""


class Hunk(NamedTuple):
    """`lines` take the place of those from `start` up to `end`, counted from 0."""

    start: int
    end: int
    lines: Lines


@dataclass(frozen=True)
class Document:
    lines: Lines = ()  # each with a line end, the last one too
    newline: str = "\n"
    bom: str = ""
    ends_open: bool = False  # the last line's end is not in the file

    @classmethod
    def read(cls, content: bytes) -> "Document":
        if b"\0" in content:
            raise Misfit("it is not UTF-8 text")
        text = content.decode("utf-8", "surrogateescape")
        bom, text = (BOM, text[1:]) if text.startswith(BOM) else ("", text)
        newline = "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n"
        ends_open = bool(text) and not text.endswith("\n")
        return cls(split(text + newline * ends_open), newline, bom, ends_open)

    @property
    def text(self) -> str:
        return "".join(self.lines)

    def content(self) -> bytes:
        text = self.text
        if self.ends_open:
            text = text.removesuffix(self.newline if text.endswith(self.newline) else "\n")
        return (self.bom + text).encode("utf-8", "surrogateescape")

    def holding(self, lines: Iterable[str]) -> "Document":
        return replace(self, lines=tuple(lines))

    def with_text(self, text: str) -> "Document":
        return self.holding(split(text if text.endswith("\n") or not text else text + self.newline))

    def ended(self, lines: Iterable[str]) -> Lines:
        return tuple(line + self.newline for line in lines)

    def without_anchors(self) -> "Document":
        """Anchors that stood between blank lines take one of them along."""
        kept: list[str] = []
        fenced = False
        for index, line in enumerate(self.lines):
            fenced ^= line.startswith(("```", "~~~"))
            if not fenced and ANCHOR.fullmatch(line):
                if self.is_blank(index + 1) and kept and not kept[-1].strip():
                    kept.pop()
            else:
                kept.append(line)
        return self.holding(kept)

    def is_blank(self, index: int) -> bool:
        """Beyond either end counts as blank."""
        return not (0 <= index < len(self.lines) and self.lines[index].strip())

    def changed(self, hunks: Iterable[Hunk]) -> "Document":
        lines = list(self.lines)
        for hunk in sorted(hunks, key=lambda hunk: hunk[:2])[::-1]:
            lines[hunk.start : hunk.end] = hunk.lines
        return self.holding(lines)


def split(text: str) -> Lines:
    """Only a line feed ends a line, as in git."""
    return tuple(LINE.findall(text))


def is_markdown(path: str) -> bool:
    return path.lower().endswith(MARKDOWN_SUFFIXES)


def shared_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """How many items the two have in common at the start, and then at the end."""
    most = min(len(old), len(new))
    head = next((index for index in range(most) if old[index] != new[index]), most)
    tail = next((index for index in range(most - head) if old[-1 - index] != new[-1 - index]), most - head)
    return head, tail


def differences(old: Lines, new: Lines) -> list[Hunk]:
    head, tail = shared_ends(old, new)  # the matcher is quadratic, so it gets only the middle
    middle = new[head : len(new) - tail]
    steps = SequenceMatcher(None, old[head : len(old) - tail], middle, autojunk=False).get_opcodes()
    return [
        Hunk(head + start, head + end, middle[first:last])
        for kind, start, end, first, last in steps
        if kind != "equal"
    ]
