"""A file as lines that turn back into exactly its bytes, and changes to such lines."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import NamedTuple

from retro.core.lessons import one_line
from retro.core.markdown import LIST_MARKER

BOM = "\ufeff"
ANCHOR = re.compile(r"<!-- retro (\d{1,6}) -->\r?\n")
LINE = re.compile(r"[^\n]*\n")
LONGEST_QUOTE = 60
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


def quote(text: str) -> str:
    """The start of a text, for a message."""
    line = one_line(text)
    return f'"{line}"' if len(line) <= LONGEST_QUOTE else f'"{line[:LONGEST_QUOTE]}..."'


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


def transplant(old: Document, new: Document, onto: Document) -> list[Hunk]:
    """What turned `old` into `new`, as hunks of `onto`. Unlike git, this lets changes be neighbours."""
    before, after, current = (_with_line_ends_of(onto, version) for version in (old, new, onto))
    theirs = differences(before, current)
    moved = []
    for hunk in differences(before, after):
        if hunk not in theirs:
            moved += _moved(hunk, theirs)
    return moved


def _with_line_ends_of(model: Document, version: Document) -> Lines:
    if version.newline == model.newline:
        return version.lines
    return model.ended(line.removesuffix("\n").removesuffix("\r") for line in version.lines)


def _moved(ours: Hunk, theirs: list[Hunk]) -> list[Hunk]:
    shift = sum(len(other.lines) - (other.end - other.start) for other in theirs if other.end <= ours.start)
    if ours.start == ours.end:
        return [_inserted(ours, theirs, ours.start + shift)]
    inside = [other for other in theirs if other.start < ours.end and ours.start < other.end]
    if not inside:
        return [Hunk(ours.start + shift, ours.end + shift, ours.lines)]
    if any(other.start != other.end for other in inside):
        raise Misfit("the same lines were changed again since")
    # Lines were only added in between: they stay, and ours are changed around them.
    cut = inside[0].start
    return [*_moved(Hunk(ours.start, cut, ours.lines), theirs), *_moved(Hunk(cut, ours.end, ()), theirs)]


def _inserted(ours: Hunk, theirs: list[Hunk], gap: int) -> Hunk:
    for other in theirs:
        if other.start < ours.start < other.end:
            gap += other.start + len(other.lines) - ours.start
            return Hunk(gap, gap, ours.lines)
        if other.start == other.end == ours.start:
            return _after_twin(ours.lines, other.lines, gap)
    return Hunk(gap, gap, ours.lines)


def _after_twin(ours: Lines, theirs: Lines, gap: int) -> Hunk:
    """Both added lines at one place. A heading that both brought is written once."""
    head, tail = shared_ends(ours, theirs)
    if not any(line.startswith("#") for line in ours[:head]) and not LIST_MARKER.match("".join(ours[head:])):
        return Hunk(gap, gap, ours)
    own = ours[head : len(ours) - tail]
    if own and head and not ours[head - 1].strip() and not LIST_MARKER.match(own[0]):
        own = (ours[head - 1], *own)
    return Hunk(gap - tail, gap - tail, own)
