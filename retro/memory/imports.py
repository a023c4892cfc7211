"""`@path` imports. Each agent that has them finds them in its own way."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from retro.core.markdown.frontmatter import body_start

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

CLAUDE_IMPORT = re.compile(r"(?<!\S)@((?:\\ |[^\s\\])+)")
GEMINI_IMPORT = re.compile(r"(?<!\S)@([./A-Za-z]\S*)")
COPILOT_IMPORT = re.compile(r"""(?<![^\s("'])@(\S+)""")
BACKTICKS = re.compile(r"`+")
CLOSING_MARKS = ".,;:!?)"


def claude_imports(text: str) -> Iterator[str]:
    """At the start of a word in Markdown text, bold and links included. Code and HTML hold none."""
    for block in _markdown().parse(text[body_start(text) :]):
        if block.type != "inline" or "@" not in block.content:
            continue
        for token in _markdown(inline=True).parseInline(block.content)[0].children or ():
            for name in CLAUDE_IMPORT.findall(token.content) if token.type == "text" else ():
                yield name.replace("\\ ", " ").partition("#")[0].rstrip(CLOSING_MARKS)


def gemini_imports(text: str) -> Iterator[str]:
    """Up to the next space, so a full stop after the name spoils it."""
    yield from GEMINI_IMPORT.findall(_without_code(text))


def copilot_imports(text: str) -> Iterator[str]:
    for name in COPILOT_IMPORT.findall(_without_code(text)):
        yield name.rstrip(f"{CLOSING_MARKS}\"'")


IMPORT_READERS: dict[str, Callable[[str], Iterator[str]]] = {
    "claude-code": claude_imports,
    "gemini": gemini_imports,
    "copilot": copilot_imports,
}


def imports_in(text: str, agent: str = "") -> list[str]:
    """The names that `agent` takes for imports. With no agent, those that any does."""
    if "@" not in text:
        return []
    readers = [IMPORT_READERS[agent]] if agent else IMPORT_READERS.values()
    return list(dict.fromkeys(name for read in readers for name in read(text) if name))


def _without_code(text: str) -> str:
    """These two parse no Markdown: code is whatever lies between two equal runs of backticks."""
    kept, start, opening = [], 0, None
    for run in BACKTICKS.finditer(text):
        if opening is None:
            opening = run
        elif run[0] == opening[0]:
            kept.append(text[start : opening.start()])
            start, opening = run.end(), None
    return "`".join([*kept, text[start:]])


@cache
def _markdown(inline: bool = False) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark")  # Claude Code reads a table as plain text
    return parser if inline else parser.disable("inline")
