"""The shape of a Markdown file: its sections, lists and blocks, with their source lines.

Lines count from 1, end at `\\n` as git's do, and ranges include their last line.
"""

import re
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING, Literal

from retro.core.errors import TooLarge
from retro.core.markdown.frontmatter import body_start

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

HIDDEN = "\x01"  # stands in for each character of a comment, so that offsets stay true
CODE_OR_COMMENT = re.compile(
    r"""
      ^[ \t>]*(?:[-*+][ ]|\d+[.)][ ])?(?P<fence>```+(?=[^`\n]*$)|~~~+) .*? (?:^[ \t>]*(?P=fence)|\Z)
    | `[^`\n]+`
    | <!--.*?(?:(?P<comment>-->)|\Z)
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
# Agents read through tags such as <rules>; to Markdown they would swallow the lines below.
NO_TEXT = re.compile(rf"(?:[ \t{HIDDEN}]|</?[A-Za-z][\w-]*(?:[ \t][^<>\n]*)?/?>)+")

MAX_LIST_DEPTH = 30
MAX_LEVEL = 2 * MAX_LIST_DEPTH  # to markdown-it, a list and its item are a level each
CONTAINERS = ("list_item_open", "blockquote_open")

BlockKind = Literal["heading", "paragraph", "header", "row", "fence", "code"]


@dataclass(frozen=True)
class Section:
    path: tuple[str, ...]  # its title and those above it; empty before the first heading
    level: int
    line: int  # of the heading; 0 before the first heading
    end_line: int  # the last line that is not blank before the next heading of any level


@dataclass(frozen=True)
class Item:
    line: int
    end_line: int  # with its nested lists and code
    step: int  # its place in a numbered list, else 0
    parent: "Item | None"


@dataclass(frozen=True)
class ItemList:
    section: tuple[str, ...]
    marker: str  # `-`, `*` or `+`; of a numbered list, `.` or `)`
    ordered: bool
    depth: int  # 0 at the top
    items: list[Item] = field(default_factory=list)

    @property
    def line(self) -> int:
        return self.items[0].line

    @property
    def end_line(self) -> int:
        return self.items[-1].end_line


@dataclass(frozen=True)
class Block:
    kind: BlockKind
    line: int
    end_line: int
    content: str  # without bullets, quote marks, fences or indentation
    section: tuple[str, ...]
    item: Item | None = None
    language: str = ""
    quoted: bool = False


@dataclass(frozen=True)
class Outline:
    lines: tuple[str, ...]  # as Markdown saw them: no line ends, front matter or comments
    offsets: tuple[int, ...]  # where each of them starts in the text
    body_line: int  # the first line after the front matter
    sections: tuple[Section, ...]
    lists: tuple[ItemList, ...]
    blocks: tuple[Block, ...]
    too_deep: int  # the line past which markdown-it gave up; 0 where it read all

    def whole(self, path: str) -> "Outline":
        if self.too_deep:
            raise TooLarge(f"{path or 'memory'}:{self.too_deep}", f"{MAX_LIST_DEPTH} levels of nesting")
        return self


@lru_cache(maxsize=32)
def outline(text: str) -> Outline:
    front = body_start(text)
    body_line = text.count("\n", 0, front) + 2 if front else 1
    masked = hide_comments(text).replace("\r", " ").replace("\0", HIDDEN).split("\n")
    offsets = [0, *accumulate(len(line) + 1 for line in masked[:-1])]
    if text.startswith("\ufeff"):
        masked[0], offsets[0] = masked[0][1:], 1
    lines = ["" if n < body_line or NO_TEXT.fullmatch(line) else line for n, line in enumerate(masked, 1)]
    walk = _Walk(lines)
    walk.over(_markdown().parse("\n".join(lines)))
    sections = _with_ends(walk.sections, text.removeprefix("\ufeff").split("\n"))
    lists = tuple(found for found in walk.lists if found.items)
    return Outline(
        tuple(lines), tuple(offsets), body_line, sections, lists, tuple(walk.blocks), walk.too_deep
    )


def hide_comments(text: str) -> str:
    """`text` with each character of an HTML comment outside code replaced by HIDDEN."""

    def hide(found: re.Match[str]) -> str:
        return re.sub(r"[^\n]", HIDDEN, found[0]) if found["comment"] else found[0]

    return CODE_OR_COMMENT.sub(hide, text)


def flat(text: str) -> str:
    """On one line, with single spaces and no comments."""
    return " ".join(text.replace(HIDDEN, " ").split())


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Only blocks are needed, and inline parsing is most of the time.
    return (
        MarkdownIt("commonmark", {"html": False, "maxNesting": MAX_LEVEL + 1})
        .enable("table")
        .disable("inline")
    )


def _with_ends(sections: list[Section], lines: list[str]) -> tuple[Section, ...]:
    ends = [*(section.line - 1 for section in sections[1:]), len(lines)]
    return tuple(
        replace(section, end_line=_last_filled(lines, section.line, end))
        for section, end in zip(sections, ends, strict=True)
    )


def _last_filled(lines: list[str], first: int, last: int) -> int:
    while last > first and not lines[last - 1].strip(" \t\r>"):
        last -= 1
    return last


class _Walk:
    """Collects the parts from markdown-it's flat stream of tokens."""

    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.sections = [Section((), 0, 0, 0)]
        self.lists: list[ItemList] = []
        self.blocks: list[Block] = []
        self.headings: list[tuple[int, str]] = []
        self.open_lists: list[ItemList] = []
        self.item: Item | None = None
        self.quotes = 0
        self.too_deep = 0

    def over(self, tokens: list["Token"]) -> None:
        for index, token in enumerate(tokens):
            if token.level >= MAX_LEVEL and token.type in CONTAINERS:
                self.too_deep = self.too_deep or self.span(token)[0]
            if token.type.startswith(("bullet_list", "ordered_list", "list_item")):
                self.list_part(token)
            elif token.type.startswith("blockquote"):
                self.quotes += token.nesting
            elif token.type == "heading_open":
                self.heading(token, tokens[index + 1].content)
            elif token.type == "paragraph_open":
                self.add("paragraph", token, tokens[index + 1].content)
            elif token.type == "tr_open":
                self.row(token, header=tokens[index - 1].type == "thead_open")
            elif token.type in ("fence", "code_block"):
                self.add("fence" if token.type == "fence" else "code", token, token.content)

    def span(self, token: "Token") -> tuple[int, int]:
        first, last = token.map or (0, 1)
        return first + 1, _last_filled(self.lines, first + 1, min(last, len(self.lines)))

    def add(self, kind: BlockKind, token: "Token", content: str) -> None:
        language = token.info.strip().partition(" ")[0].lower()
        section, quoted = self.sections[-1].path, self.quotes > 0
        self.blocks.append(Block(kind, *self.span(token), content, section, self.item, language, quoted))

    def row(self, token: "Token", header: bool) -> None:
        cells = self.lines[self.span(token)[0] - 1].strip(" \t>" + HIDDEN)
        self.add("header" if header else "row", token, cells.removeprefix("|").removesuffix("|").strip())

    def heading(self, token: "Token", title: str) -> None:
        if self.item or self.quotes:
            self.add("paragraph", token, title)
            return
        level = int(token.tag[1:])
        self.headings = [*(above for above in self.headings if above[0] < level), (level, flat(title))]
        path = tuple(name for _, name in self.headings)
        self.sections.append(Section(path, level, *self.span(token)))
        self.add("heading", token, title)

    def list_part(self, token: "Token") -> None:
        if token.type == "list_item_open":
            within = self.open_lists[-1]
            self.item = Item(*self.span(token), len(within.items) + 1 if within.ordered else 0, self.item)
            within.items.append(self.item)
        elif token.type == "list_item_close":
            self.item = self.item.parent if self.item else None
        elif token.nesting > 0:
            ordered = token.type == "ordered_list_open"
            self.lists.append(ItemList(self.sections[-1].path, token.markup, ordered, len(self.open_lists)))
            self.open_lists.append(self.lists[-1])
        else:
            self.open_lists.pop()
