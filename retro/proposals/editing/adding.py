"""Where a new rule can go in a section, and how it is written there."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import PurePosixPath

from retro.confront.words import entry_label
from retro.core.lessons import as_markdown
from retro.core.markdown.outline import Block, Item, ItemList, Section, outline
from retro.core.text import stems
from retro.memory.markers import managed_blocks
from retro.memory.parse import introduces
from retro.proposals.editing.document import Document, Hunk, Lines
from retro.proposals.editing.wrapping import wrap, wrap_width

ITEM_START = re.compile(
    r"(?P<indent>[ \t]*)(?:[-*+]|(?P<number>\d+)[.)])(?P<space>[ \t]{1,4})(?P<box>\[[ xX]\] )?"
)
# Under "Never:" or "Key files:" an added rule would read as something else.
INTRODUCES_RULES = re.compile(r"\b(?:rule|guideline|convention|principle|practice|note|tip|follow\b)", re.I)
NEGATES = re.compile(r"\b(?:never|not|don't|avoid|forbidden|bad|wrong|when|if|before|after)\b", re.I)
NAMES_PROCEDURE = re.compile(
    r"\b(?:steps?|workflow|set ?up|procedure|process|how to|order|releas\w+)\b", re.I
)
GOES_ON = re.compile(
    r"\W*(?:this|that|these|it|they|otherwise|instead|also|then|but|however|except|if (?:so|not|it))\b",
    re.I,
)
AGENT_FILES = ("agents", "claude", "gemini")


@dataclass(frozen=True)
class Style:
    marker: str = ""  # a bullet, or what follows a number; empty for a paragraph
    indent: str = ""
    space: str = ""
    box: str = ""
    number: int | None = None  # of the next item in a numbered list
    step: int = 1  # 0 where every item has the same number
    spaced: bool = False  # a blank line comes before each
    width: int | None = None

    def lines(self, text: str, earlier: int = 0) -> list[str]:
        """The rule, after `earlier` other new ones in the same place."""
        number = "" if self.number is None else str(self.number + self.step * earlier)
        first = self.indent + number + self.marker + self.space
        later = re.sub(r"\S", " ", first)
        return [""] * self.spaced + wrap(first + self.box, as_markdown(text), later, self.width)


@dataclass(frozen=True)
class Spot:
    """A gap between lines, with what must stand around the first rule that goes there."""

    gap: int
    style: Style
    opening: Lines = ()
    closing: Lines = ()
    level: int = 0  # of the heading in `opening`


def title_for(path: str, section: tuple[str, ...]) -> str:
    """The first line of a new memory file."""
    stem = PurePosixPath(path).stem
    named = "Agent instructions" if stem.lower() in AGENT_FILES else re.sub(r"[-_]", " ", stem).capitalize()
    return f"# {as_markdown(section[0] if section else named)}"


def spots_for(document: Document, section: tuple[str, ...], text: str) -> list[Spot]:
    """The places for a rule in a section, best first."""
    return _Finder(document).spots(section, text)


def other_gaps(document: Document, hunk: Hunk) -> list[int]:
    """Where else a new item of a bullet list could stand in that list, nearest first."""
    if hunk.start != hunk.end or not all(line.strip() for line in hunk.lines):
        return []
    for found in outline(document.text).lists:
        gaps = [item.end_line for item in found.items]
        is_item = hunk.lines[0].startswith(f"{found.marker} ")
        if found.depth == 0 and not found.ordered and is_item and hunk.start in (found.line - 1, *gaps):
            return sorted(gaps, key=lambda gap: abs(gap - hunk.start))
    return []


def boundaries(document: Document) -> set[int]:
    """The gaps in which a comment line breaks no paragraph, table, list item or code."""
    shape = outline(document.text)
    items = [item for found in shape.lists for item in found.items]
    prose = [block for block in shape.blocks if block.kind not in ("row", "header") and not block.quoted]
    spans = [(part.line, part.end_line) for part in items if part.parent is None]
    spans += [(block.line, block.end_line) for block in prose if block.item is None]
    return {len(document.lines), *(gap for first, last in spans for gap in (first - 1, last))} - {0}


class _Finder:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.shape = outline(document.text)
        self.width = wrap_width(self.shape)
        self.managed = managed_blocks(document.text)
        self.lists = []
        for found in self.shape.lists:
            own = replace(found, items=[item for item in found.items if not self.is_managed(item.line)])
            if own.items and own.depth == 0 and self.start_of(own, -1):
                self.lists.append(own)

    def is_managed(self, line: int) -> bool:
        return any(line in block for block in self.managed)

    def outside_managed(self, gap: int) -> int:
        """The gap itself, or the one after the tool's block that holds it."""
        return max([gap, *(block[-1] for block in self.managed if gap in block)])

    def start_of(self, found: ItemList, item: int) -> re.Match[str] | None:
        return ITEM_START.match(self.document.lines[found.items[item].line - 1])

    def spots(self, path: tuple[str, ...], text: str) -> list[Spot]:
        section = self.section(path) if path else self.unnamed_section()
        if section is None:
            return [self.new_section(path)]
        if entries := self.list_of_entries(section, text):
            return self.in_list(entries)
        lists = [found for found in self.lists_in(section) if self.takes_rules(found, section)]
        bullets = [found for found in lists if not found.ordered]
        if bullets:
            return [spot for found in reversed(bullets) for spot in self.in_list(found)]
        return self.in_list(lists[-1])[:1] if lists else self.beside_blocks(section)

    def section(self, path: tuple[str, ...]) -> Section | None:
        """A renamed parent heading or another letter case does not lose the section."""
        named = [found for found in self.shape.sections if found.path and not self.is_managed(found.line)]
        same_title = [found for found in named if found.path[-1].casefold() == path[-1].casefold()]
        return next(iter([found for found in same_title if found.path == path] or same_title), None)

    def unnamed_section(self) -> Section:
        """The top of the file where rules stand there, else the last section with a list of rules."""
        sections = self.shape.sections
        listed = []
        for section in sections:
            if any(self.takes_rules(found, section) for found in self.lists_in(section)):
                listed.append(section)
        return sections[0] if sections[0] in listed else (listed or sections)[-1]

    def lists_in(self, section: Section) -> list[ItemList]:
        return [found for found in self.lists if section.line < found.line <= section.end_line]

    def blocks_in(self, section: Section) -> list[Block]:
        blocks = [block for block in self.shape.blocks if section.line <= block.line <= section.end_line]
        return [block for block in blocks if not self.is_managed(block.line)]

    def lead_in(self, found: ItemList, section: Section) -> str:
        above = [block for block in self.blocks_in(section) if block.end_line < found.line]
        return above[-1].content.rpartition(". ")[2] if above and above[-1].kind == "paragraph" else ""

    def list_of_entries(self, section: Section, text: str) -> ItemList | None:
        """For an entry such as "`name` - text": the list of such entries that shares most words with it."""
        mark, words = entry_label(text)[:1], set(stems(text))
        best, most_shared = None, 0
        for found in self.lists_in(section) if mark else ():
            lead_in = self.lead_in(found, section)
            if found.ordered or (introduces(lead_in) and NEGATES.search(lead_in)):
                continue
            items = [ITEM_START.sub("", self.shape.lines[item.line - 1], count=1) for item in found.items]
            shared = len(words.intersection(stems(" ".join(items))))
            if shared > most_shared and all(entry_label(item)[:1] == mark for item in items):
                best, most_shared = found, shared
        return best

    def takes_rules(self, found: ItemList, section: Section) -> bool:
        lead_in = self.lead_in(found, section)
        if introduces(lead_in):
            return bool(INTRODUCES_RULES.search(lead_in)) and not NEGATES.search(lead_in)
        return not (found.ordered and section.path and NAMES_PROCEDURE.search(section.path[-1]))

    def in_list(self, found: ItemList) -> list[Spot]:
        style = self.list_style(found)
        gaps = [item.end_line for item in reversed(found.items)]
        if found.line > self.shape.body_line and not style.spaced:
            gaps.append(found.line - 1)
        tied = {one.end_line for one, later in pairwise(found.items) if self.belong_together(one, later)}
        return [Spot(gap, style) for gap in sorted(gaps, key=lambda gap: gap in tied)]

    def belong_together(self, one: Item, later: Item) -> bool:
        first, second = (" ".join(self.shape.lines[item.line - 1 : item.end_line]) for item in (one, later))
        return bool(GOES_ON.match(second)) or len(set(stems(first)).intersection(stems(second))) > 2

    def list_style(self, found: ItemList) -> Style:
        starts = [start for index in range(len(found.items)) if (start := self.start_of(found, index))]
        apart = [self.document.is_blank(later.line - 2) for _, later in pairwise(found.items)]
        numbers = [int(start["number"]) for start in starts if start["number"]]
        step = 0 if len(numbers) > 1 and len(set(numbers)) == 1 else 1
        box = "[ ] " if all(start["box"] for start in starts) else ""
        number = numbers[-1] + step if numbers else None
        last, spaced = starts[-1], 2 * sum(apart) > len(apart)
        return Style(found.marker, last["indent"], last["space"], box, number, step, spaced, self.width)

    def usual_style(self) -> Style:
        """For a place with no neighbour to copy: the file's bullet, or prose in a file of prose."""
        markers = Counter(found.marker for found in self.lists if not found.ordered)
        paragraphs = sum(block.kind == "paragraph" and not block.item for block in self.shape.blocks)
        if not markers and paragraphs > 1:
            return Style(width=self.width, spaced=True)
        return Style(max(markers, key=markers.__getitem__, default="-"), space=" ", width=self.width)

    def beside_blocks(self, section: Section) -> list[Spot]:
        blocks = [block for block in self.blocks_in(section) if not self.never_closes(block)]
        ends = [block.end_line for block in blocks] + [found.end_line for found in self.lists_in(section)]
        end = max(ends, default=section.end_line)
        if blocks and blocks[-1].kind == "header":
            end += 1  # a table with no rows ends below its header
        prose = [
            block for block in blocks if block.kind == "paragraph" and not block.item and not block.quoted
        ]
        if not prose and not self.lists_in(section):
            return [self.apart(end, self.usual_style())]
        style = Style(width=self.width, spaced=True)
        between = [
            block.end_line for block in prose if not introduces(block.content) and block.end_line < end
        ]
        return [
            self.apart(gap, style)
            for gap in (end, *reversed(between))
            if gap == end or self.document.is_blank(gap)
        ]

    def never_closes(self, block: Block) -> bool:
        last = self.shape.lines[block.end_line - 1].strip(" \t>")
        return block.kind == "fence" and (block.line == block.end_line or not last.startswith(("```", "~~~")))

    def apart(self, gap: int, style: Style, heading: str = "", level: int = 0) -> Spot:
        """A spot with blank lines around it."""
        gap = self.outside_managed(gap)
        if gap == 0:
            style = Style(
                style.marker, space=style.space, width=style.width, spaced=style.spaced and bool(heading)
            )
        opening = []
        if heading:
            opening = ["", heading] if gap else [heading]
        if not style.spaced and (gap or heading):
            opening.append("")
        closing = [] if self.document.is_blank(gap) else [""]
        return Spot(gap, style, self.document.ended(opening), self.document.ended(closing), level)

    def new_section(self, path: tuple[str, ...]) -> Spot:
        sections = self.shape.sections
        parent = self.section(path[:-1]) if len(path) > 1 else None
        if parent:
            later = sections[sections.index(parent) :]
            last = next((one for one, after in pairwise(later) if after.level <= parent.level), later[-1])
            level = min(parent.level + 1, 6)
        else:
            last, level = sections[-1], min((section.level for section in sections[2:]), default=2)
        unclosed = [block.line - 1 for block in self.blocks_in(last) if self.never_closes(block)]
        gap = min(*unclosed, last.end_line, len(self.document.lines))
        return self.apart(gap, self.usual_style(), f"{'#' * level} {as_markdown(path[-1])}", level)
