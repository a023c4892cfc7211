"""Memory as rules: the sentences of list items and paragraphs, table rows and commands."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate, chain, islice, pairwise
from typing import NamedTuple

from retro.core.errors import TooLarge
from retro.core.markdown.outline import HIDDEN, Block, Item, Outline, flat, outline
from retro.core.records.rule import Origin, Rule
from retro.core.text import sentence_spans
from retro.memory.limits import MAX_FILE_RULES

SHELLS = frozenset(
    {"", "sh", "bash", "zsh", "fish", "shell", "console", "shell-session", "terminal", "text", "txt"}
    | {"powershell", "pwsh", "ps1", "cmd", "bat", "markdown", "md"}
)
DIAGRAMS = frozenset({"mermaid", "dot", "plantuml"})
MAX_RULE_LINES = 10  # longer code or unpunctuated prose is cut into several rules
SHORTEST_LEAD_IN_RULE = 4  # words; "Key files:" only introduces
HAS_WORD = re.compile(r"[^\W\d_]{2}")
IMPORTS_ONLY = re.compile(r"(?:@\S+ ?)+")
CHECKBOX = re.compile(r"\[[ xX]\]\s+")
ORDERING_HEADING = re.compile(r"(?:always|never|do not|don't|use|prefer|avoid)(?: \S+){2,}", re.I)


class Located(NamedTuple):
    """A rule and the characters of the file that state it: `text[start:end]`."""

    rule: Rule
    start: int
    end: int
    block: Block


class _Piece(NamedTuple):
    """The part of one source line that is a block's own."""

    text: str
    line: int
    offset: int


def parse_rules(text: str, path: str, origin: Origin = "project", scope: tuple[str, ...] = ()) -> list[Rule]:
    return [found.rule for found in locate_rules(text, path, origin, scope)]


def locate_rules(
    text: str, path: str = "", origin: Origin = "project", scope: tuple[str, ...] = ()
) -> list[Located]:
    reader = _Reader(outline(text).whole(path), Rule("", path, 0, 0, scope=scope, origin=origin))
    stated = (
        found for block in reader.shape.blocks for found in reader.read(block) if _says_something(found)
    )
    rules = list(islice(stated, MAX_FILE_RULES + 1))
    if len(rules) > MAX_FILE_RULES:
        raise TooLarge(path or "A memory file", f"{MAX_FILE_RULES:,} rules in one file")
    return rules


def _says_something(found: Located) -> bool:
    text = found.rule.text
    if found.block.kind == "paragraph" and introduces(text) and text.isascii():
        return len(text.split()) >= SHORTEST_LEAD_IN_RULE
    return bool(HAS_WORD.search(text)) and not IMPORTS_ONLY.fullmatch(text)


def introduces(text: str) -> bool:
    return text.rstrip("*_ ").endswith((":", "："))


class _Reader:
    """Reads blocks in order, remembering what introduces the next one."""

    def __init__(self, shape: Outline, blank: Rule) -> None:
        self.shape = shape
        self.blank = blank
        self.last_sentence: dict[Item | None, str] = {}
        self.header = ""

    def read(self, block: Block) -> Iterable[Located]:
        if block.kind == "heading":
            self.last_sentence = {}
            return self.prose(block) if ORDERING_HEADING.match(block.content) else []
        if block.kind == "header":
            self.header = flat(block.content)
            return []
        if block.kind == "row":
            return self.whole(block, self.pieces(block), self.header)
        return self.prose(block) if block.kind == "paragraph" else self.code(block)

    def pieces(self, block: Block) -> list[_Piece]:
        found, line = [], block.line + (block.kind == "fence")
        for text in filter(None, map(str.strip, block.content.split("\n"))):
            while line <= block.end_line and text not in self.shape.lines[line - 1]:
                line += 1
            if line <= block.end_line:
                offset = self.shape.offsets[line - 1] + self.shape.lines[line - 1].rfind(text)
                found.append(_Piece(text, line, offset))
            line += 1
        return found

    def rule(self, block: Block, text: str, first: _Piece, last: _Piece, lead_in: str) -> Rule:
        step = block.item.step if block.item else 0
        where = replace(self.blank, line=first.line, end_line=last.line, section=block.section, step=step)
        return replace(where, text=flat(text), lead_in=lead_in)

    def whole(self, block: Block, pieces: list[_Piece], lead_in: str) -> list[Located]:
        """A table row or a command."""
        if not pieces:
            return []
        first, last = pieces[0], pieces[-1]
        text = " ".join([*(piece.text.removesuffix("\\") for piece in pieces[:-1]), last.text])
        rule = self.rule(block, text, first, last, lead_in)
        rule = replace(rule, kind="row" if block.kind == "row" else "command")
        return [Located(rule, first.offset, last.offset + len(last.text), block)]

    def prose(self, block: Block) -> Iterator[Located]:
        pieces = self.pieces(block)
        joined = "\n".join(piece.text for piece in pieces)
        starts = [0, *accumulate(len(piece.text) + 1 for piece in pieces)]
        spans = _trimmed_sentences(joined, starts)
        opening = list(islice(spans, 2))  # the rest wait, so that too many rules are refused early
        whole, lead_in = flat(joined) if len(opening) > 1 else "", self.lead_in(block.item)
        for start, end in chain(opening, spans):
            first, last = bisect_right(starts, start) - 1, bisect_right(starts, end - 1) - 1
            rule = self.rule(block, joined[start:end], pieces[first], pieces[last], lead_in)
            rule = replace(rule, kind="item" if block.item else "sentence", block=whole)
            offsets = pieces[first].offset + start - starts[first], pieces[last].offset + end - starts[last]
            if block.kind == "paragraph":
                self.last_sentence[block.item] = rule.text
            yield Located(rule, *offsets, block)

    def lead_in(self, item: Item | None) -> str:
        """Of a list item: its parent item, or the sentence that ends in a colon above the list."""
        if item is None:
            return ""
        above = self.last_sentence.get(item.parent, "")
        is_label = above.startswith("**") and above.endswith("**")
        return above if item.parent or introduces(above) or is_label else ""

    def code(self, block: Block) -> list[Located]:
        if block.language in DIAGRAMS:
            return []
        above = self.last_sentence.get(block.item, "")
        if block.item is None:
            self.last_sentence[None] = ""
        found: list[Located] = []
        shell = block.language in SHELLS
        for run in _runs(self.pieces(block)):
            if not shell:
                found += [rule for part in _cut(run) for rule in self.whole(block, part, above)]
                continue
            comment, commands = _commands(run)
            for lead_in, command in commands:
                found += self.whole(block, command, lead_in or above)
            if comment:
                found += self.whole(block, [piece for piece in run if piece.text[0] == "#"][-1:], above)
        return found


def _trimmed_sentences(text: str, line_starts: list[int]) -> Iterator[tuple[int, int]]:
    box = CHECKBOX.match(text)
    for start, end in sentence_spans(text):
        inner = line_starts[bisect_right(line_starts, start) : bisect_right(line_starts, end - 1)]
        cuts = [max(start, box.end() if box else 0), *(inner if len(inner) >= MAX_RULE_LINES else ()), end]
        for first, last in pairwise(cuts):
            part = text[first:last].replace(HIDDEN, " ")
            if part.strip():
                yield first + len(part) - len(part.lstrip()), first + len(part.rstrip())


def _runs(pieces: list[_Piece]) -> list[list[_Piece]]:
    """Lines of code, grouped between blank lines."""
    runs: list[list[_Piece]] = []
    for piece in pieces:
        if not runs or runs[-1][-1].line != piece.line - 1:
            runs.append([])
        runs[-1].append(piece)
    return runs


def _cut(run: list[_Piece]) -> list[list[_Piece]]:
    return [run[index : index + MAX_RULE_LINES] for index in range(0, len(run), MAX_RULE_LINES)]


def _commands(run: list[_Piece]) -> tuple[str, list[tuple[str, list[_Piece]]]]:
    """A closing comment that no command follows, and each command under the comment above it."""
    commands: list[tuple[str, list[_Piece]]] = []
    comment, unused, continued = "", False, False
    for piece in run:
        if piece.text.startswith("#") and not continued:
            comment = flat(f"{comment if unused else ''} {piece.text.lstrip('#')}")
            unused = True
            continue
        if not continued or len(commands[-1][1]) == MAX_RULE_LINES:
            commands.append((comment, []))
        commands[-1][1].append(piece)
        unused, continued = False, piece.text.endswith("\\")
    return comment if unused else "", commands
