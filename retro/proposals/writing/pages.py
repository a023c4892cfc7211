"""The memory files as the model sees them: who owns each, who loads it, and its lines.

They go into the prompt whole where they fit, and otherwise as their outlines and closest sections.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

from retro.agents.exchange import estimate_tokens
from retro.agents.prompt import quoted
from retro.core.markdown.frontmatter import front_matter, text_of
from retro.core.markdown.outline import outline
from retro.core.records.rule import Rule
from retro.core.redact import Redactor
from retro.core.workspace import Workspace
from retro.memory.files import MARKDOWN, Memory, MemoryFile
from retro.memory.ownership import Ownership
from retro.memory.personal import shown
from retro.proposals.editing.document import ANCHOR, Document
from retro.proposals.planning.other_repositories import owner_of
from retro.proposals.writing.word_overlap import words_in

PART_CHARACTERS = 1500
TOKENS_AROUND_A_LINE = 3
LONGEST_DESCRIPTION = 200
STEM_LETTERS = 5
# Shares of the room, where not everything fits.
FOR_FILE_LIST, FOR_OUTLINES, FOR_MAIN_FILES = 0.15, 0.15, 0.7
LOADS = {
    "start": "in every session",
    "folder": "on work in its folder",
    "match": "on work on its files",
    "demand": "on demand",
    "manual": "when named",
}


@dataclass(frozen=True)
class Page:
    name: str  # what the model calls it
    file: MemoryFile
    redactor: Redactor
    read_only: str = ""  # why it may not be edited
    has_own_text: bool = True  # False for a copy, a pointer, or the output of a source that is shown
    managed: tuple[range, ...] = ()
    repo: str = ""  # the repository that holds it, where that is not this one
    path: str = ""  # in the repository that holds it

    @cached_property
    def document(self) -> Document:
        return Document().with_text(self.file.text)

    @cached_property
    def lines(self) -> list[str]:
        return [line.rstrip("\r\n") for line in self.document.lines]

    @cached_property
    def redacted_lines(self) -> list[str]:
        """As many as `lines`. A secret that spans lines takes all of them along."""
        cleaned = self.redactor.clean("\n".join(self.lines)).split("\n")
        if len(cleaned) == len(self.lines):
            return cleaned
        intact = set(cleaned)
        return [line if line in intact else "[withheld]" for line in self.lines]

    @property
    def always_loads(self) -> bool:
        return self.file.origin == "project" and any(load.when == "start" for load in self.file.loads)

    def rules_at(self, line: int) -> list[Rule]:
        return [rule for rule in self.file.rules if rule.line <= line <= rule.end_line]


def list_pages(ws: Workspace, memory: Memory, ownership: Ownership) -> dict[str, Page]:
    """By name, those that every session loads first. An agent's private notes are never sent."""
    redactor = Redactor(ws.config, ws.user)
    editable = {file.path: file for file in ownership.editable()}
    pages = []
    for path, file in ({file.path: file for file in memory.files} | editable).items():
        if file.kind.startswith("auto"):
            continue
        owner = ownership.of(path)
        name, read_only, repo = redactor.clean(shown(ws.user, path)), owner.read_only, ""
        is_copy = path not in editable and not read_only
        if is_copy:
            read_only = f"It is kept identical to {owner.copies[0]}."
        elif file.kind == "check" or (
            file.kind == "import" and not path.lower().endswith((*MARKDOWN, ".txt"))
        ):
            read_only = "It is not a Markdown file."
        elif file.outside and not file.plugin:
            held = owner_of(ws, ws.repo.root / path)
            if held and held.text == file.text:
                read_only, repo, path = "", held.repo, held.path
        has_own_text = not (is_copy or (owner.edit_instead and file.rules[3:]))
        pages.append(Page(name, file, redactor, read_only, has_own_text, owner.managed, repo, path))
    return {page.name: page for page in sorted(pages, key=lambda page: not page.always_loads)}


class Part(NamedTuple):
    page: Page
    indexes: range


def show_pages(pages: Sequence[Page], queries: Sequence[str], room: int) -> list[str]:
    """Lines for the prompt, in about `room` tokens. `queries` say what each lesson is about."""
    chosen = _Choice(room)
    readable = [page for page in pages if page.has_own_text]
    whole = [Part(page, range(len(page.lines))) for page in readable]
    if sum(map(_cost, whole)) + sum(map(_header_cost, pages)) <= room:
        chosen.take_while(pages, whole, room)
    else:
        _choose_closest(chosen, pages, queries)
    lines: list[str] = []
    for page in pages:
        if page.name in chosen.lines:
            lines += _listing(page, chosen.lines[page.name])
    return lines


class _Choice:
    def __init__(self, room: int) -> None:
        self.room = room
        self.spent = 0
        self.lines: dict[str, set[int]] = {}

    def take_while(self, listed: Sequence[Page], parts: Sequence[Part], tokens: float) -> None:
        """Take each that fits into `tokens` more. A page that is `listed` gets its header."""
        limit = min(self.room, self.spent + tokens)
        for part in (*(Part(page, range(0)) for page in listed), *parts):
            have = self.lines.get(part.page.name)
            new = [index for index in part.indexes if have is None or index not in have]
            cost = _lines_cost(part.page, new) + (_header_cost(part.page) if have is None else 0)
            if self.spent + cost <= limit:
                self.lines.setdefault(part.page.name, set()).update(new)
                self.spent += cost


def _choose_closest(chosen: _Choice, pages: Sequence[Page], queries: Sequence[str]) -> None:
    readable = [page for page in pages if page.has_own_text]
    main = [page for page in readable if page.always_loads]
    closest = list(_closest_first([part for page in readable for part in _parts_of(page)], queries))
    chosen.take_while(main, [], chosen.room * FOR_FILE_LIST)
    chosen.take_while([], closest[: 2 * len(queries)], chosen.room * (1 - FOR_MAIN_FILES))
    chosen.take_while([], [Part(page, range(len(page.lines))) for page in main], chosen.room * FOR_MAIN_FILES)
    chosen.take_while([], [part for page in main for part in _headings(page)], chosen.room * FOR_OUTLINES)
    chosen.take_while([page for page in pages if not page.file.outside], [], chosen.room * FOR_FILE_LIST)
    chosen.take_while([], closest, (chosen.room - chosen.spent) * (1 - FOR_OUTLINES))
    opened = [page for page in readable if chosen.lines.get(page.name)]
    chosen.take_while([], [part for page in opened for part in _headings(page)], chosen.room)


def _headings(page: Page) -> list[Part]:
    sections = sorted(outline(page.file.text).sections[1:], key=lambda section: section.level)
    return [Part(page, range(section.line - 1, section.line)) for section in sections]


def _parts_of(page: Page) -> Iterator[Part]:
    """Its sections, with a long one cut between blocks."""
    shape = outline(page.file.text)
    headings = {section.line - 1 for section in shape.sections}
    blocks = {block.line - 1 for block in shape.blocks if not block.item or not block.item.parent}
    start = size = 0
    for index, line in enumerate(page.lines):
        if index > start and (index in headings or (size > PART_CHARACTERS and index in blocks)):
            yield Part(page, range(start, index))
            start, size = index, 0
        size += len(line)
    yield Part(page, range(start, len(page.lines)))


def _closest_first(parts: Sequence[Part], queries: Sequence[str]) -> Iterator[Part]:
    """By the rare words that they share. The lessons take turns to pick."""
    terms = [_terms(" ".join(part.page.lines[index] for index in part.indexes)) for part in parts]
    holders = Counter(term for held in terms for term in held)
    rankings = []
    for query in map(_terms, queries):
        scores = {}
        for number, held in enumerate(terms):
            score = math.fsum(math.log(len(parts) / holders[term] + 0.01) for term in query & held)
            # Another project's skills touch on everything, and are seldom the place.
            scores[number] = score / 2 if parts[number].page.file.outside else score
        rankings.append(
            sorted((number for number in scores if scores[number]), key=lambda number: -scores[number])
        )
    turns = (number for row in zip_longest(*rankings) for number in row if number is not None)
    return (parts[number] for number in dict.fromkeys(turns))


def _terms(text: str) -> set[str]:
    return {word[:STEM_LETTERS] for word in words_in(text)}


def _cost(part: Part) -> int:
    return _lines_cost(part.page, part.indexes)


def _lines_cost(page: Page, indexes: Sequence[int]) -> int:
    lines = (page.lines[index] for index in indexes)
    return sum(estimate_tokens(line) + TOKENS_AROUND_A_LINE for line in lines if line.strip())


def _header_cost(page: Page) -> int:
    return estimate_tokens(_header(page, is_whole=False)) + TOKENS_AROUND_A_LINE


def _header(page: Page, is_whole: bool) -> str:
    file = page.file
    agents: dict[str, list[str]] = {}
    for load in file.loads:
        agents.setdefault(LOADS[load.when], []).append(load.agent)
    about: dict[str, object] = {"kind": "personal" if file.origin == "personal" else file.kind}
    if file.kind == "skill" and not is_whole:
        about["description"] = text_of(front_matter(file.text).get("description"))[:LONGEST_DESCRIPTION]
    elif file.kind != "skill":
        about["loaded"] = {when: " ".join(names) for when, names in agents.items()}
    about["only for"] = file.scope
    about["read-only"] = "It is installed." if file.plugin else page.read_only
    about["managed lines"] = [f"{block.start}-{block.stop - 1}" for block in page.managed]
    about["shown in part"] = not is_whole and page.has_own_text
    known = {name: value for name, value in about.items() if value}
    return f"FILE {quoted(page.name)} {quoted(known)}"


def _listing(page: Page, indexes: set[int]) -> Iterator[str]:
    yield page.redactor.clean(_header(page, is_whole=len(indexes) == len(page.lines)))
    previous = -1
    for index in sorted(indexes):
        if index > previous + 1:
            yield "..."
        previous = index
        if page.lines[index].strip() and not ANCHOR.fullmatch(page.document.lines[index]):
            yield f"{index + 1} {quoted(page.redacted_lines[index])}"
    if indexes and previous < len(page.lines) - 1:
        yield "..."
    yield ""
