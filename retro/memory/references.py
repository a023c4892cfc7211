"""The files that a memory file leads to: its `@path` imports, and those that it sends the agent to."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import unquote

from retro.core.known_agents import REGISTRY
from retro.core.markdown.frontmatter import body_start
from retro.core.records.rule import Rule

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

CLAUDE_IMPORT = re.compile(r"(?<!\S)@((?:\\ |[^\s\\])+)")
GEMINI_IMPORT = re.compile(r"(?<!\S)@([./A-Za-z]\S*)")
COPILOT_IMPORT = re.compile(r"""(?<![^\s("'])@(\S+)""")
BACKTICKS = re.compile(r"`+")
CLOSING_MARKS = ".,;:!?)"

MARKDOWN_PATH = re.compile(
    r"""
      (?:\]\(<|`)([^<>`\n]{1,300}?\.mdc?)(?=[>`\#])     # may hold spaces
    | (?<![\w@%./~+:-])([\w%./~+-]{1,300}\.mdc?)(?![\w-])
    """,
    re.VERBOSE | re.IGNORECASE,
)
ORDERS_READING = re.compile(r"\b(?:read|follow|obey|adhere|comply|consult|load)\b", re.IGNORECASE)
NAMES_RULES = re.compile(
    r"rules?\b|convention|guideline|standards|style|instruction|polic(?:y|ies)|contributing|practices", re.I
)
# Read for facts, so they count only where they are said to hold rules.
FACT_FILES = re.compile(
    r"(?:^|/)(?:readme|change(?:log|s)|licen[cs]e|history|news|todo)[^/]*$", re.IGNORECASE
)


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


IMPORT_STYLES = {"claude": claude_imports, "gemini": gemini_imports, "copilot": copilot_imports}
IMPORT_READERS = {agent.name: IMPORT_STYLES[agent.import_style] for agent in REGISTRY if agent.import_style}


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


def mentions_in(rules: Iterable[Rule]) -> dict[str, bool]:
    """Each Markdown file that the rules name, and whether it is named as a place for rules."""
    found: dict[str, bool] = {}
    for rule in rules:
        for quoted, bare in MARKDOWN_PATH.findall(rule.text) if rule.kind != "command" else ():
            name = unquote(quoted or bare)
            found[name] = found.get(name, False) or _holds_rules(name, rule)
    return found


def _holds_rules(name: str, rule: Rule) -> bool:
    said = f"{rule.lead_in} {rule.text}"
    if FACT_FILES.search(name):
        return bool(ORDERS_READING.search(said) and NAMES_RULES.search(said))
    return bool(ORDERS_READING.search(said) or NAMES_RULES.search(said))
