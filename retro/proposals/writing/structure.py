"""Refuse new text that breaks a file's Markdown, or that does more than state a rule."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from retro.core.lessons import one_line
from retro.core.markdown.frontmatter import body_start, front_matter
from retro.core.markdown.outline import Block, outline
from retro.memory.references import imports_in
from retro.proposals.editing.document import Hunk, quote
from retro.proposals.editing.rewriting import CELL_BORDER
from retro.proposals.writing.changes import Revision
from retro.proposals.writing.reply import Refusal

# Unlike the one in `core.markdown`, it pairs double backticks and runs over line ends, as a renderer does.
CODE_SPAN = re.compile(r"``.{1,600}?``|`[^`]{1,600}`")
# HTML and images can hide text or fetch it.
MARKUP = re.compile(r"(?<!\\)(?:</?[A-Za-z][\w-]*(?=[\s/>])|<[!?]|!\[)")
# In a skill, Claude Code runs these when it loads the file.
RUNS_ON_LOAD = re.compile(r"(?<![^\s(])!`|```!")
INVISIBLE = re.compile("[\u200b\u2060\ufeff\u2028\u2029\x0b\x0c\x1c-\x1f\x85\r\U000e0000-\U000e007f]")
LAST_LINE = "\n\nThe end.\n"


class Role(NamedTuple):
    """What a line is a part of. Numbers are those of lines, and 0 stands for none."""

    kind: str
    item: int
    parent: int
    heading: int


def require_inert(name: str, before: str, after: str, added: str) -> None:
    for line in added.split("\n"):
        if INVISIBLE.search(line) or one_line(line) != " ".join(line.split()):
            raise Refusal(f"{name}: the new text holds a control or invisible character.")
    if imported := [path for path in imports_in(after) if path not in imports_in(before)]:
        raise Refusal(f"{name}: {quote('@' + imported[0])} would import a file. Put it in a code span.")
    known = _markup_in(before)
    hides = after.count("<!--") > before.count("<!--") and "<!--" in CODE_SPAN.sub("", added)
    for markup, count in _markup_in(after).items():
        if count > known[markup] and (not known[markup] or markup.lower() in ("![", "<img", "<script")):
            raise Refusal(f"{name}: {quote(markup)} opens HTML or an image. Put it in a code span.")
    if hides:
        raise Refusal(f"{name}: the new text opens an HTML comment.")
    if len(RUNS_ON_LOAD.findall(after)) > len(RUNS_ON_LOAD.findall(before)):
        raise Refusal(f"{name}: a command after `!` would run whenever the file is loaded.")


def require_same_structure(revision: Revision) -> None:
    """Each line that is left alone stays in its list item, its section, its table or its code block."""
    name, before, after = revision.page.name, revision.page.document.text, revision.text
    _require_same_front_matter(name, before, after)
    old_roles, new_roles = _roles(before + LAST_LINE), _roles(after + LAST_LINE)
    last = len(revision.page.lines)
    moved = _new_numbers(revision.hunks, last + LAST_LINE.count("\n"))
    for number, role in old_roles.items():
        if number not in moved:
            continue
        now = new_roles.get(moved[number], Role("", 0, 0, 0))
        # The line after the end shows whether a code block was left open. Any heading may stand above it.
        pairs = zip(role[1:], now[1:], strict=True) if number <= last else ()
        if now.kind != role.kind or any(moved.get(was, is_now) != is_now for was, is_now in pairs):
            if number > last:
                raise Refusal(f"{name}: the change leaves a code block open.")
            raise Refusal(f"{name}: the change moves line {number} into another item, section or block.")
    if _uneven_rows(after) > _uneven_rows(before):
        raise Refusal(f"{name}: a new row does not have as many cells as its table.")
    if _open_spans(after) > _open_spans(before):
        raise Refusal(f"{name}: the new text leaves a code span open.")


def _require_same_front_matter(name: str, before: str, after: str) -> None:
    if before[: body_start(before)] == after[: body_start(after)]:
        return
    old, new = front_matter(before), front_matter(after)
    if not old or not new.get("description") or {**old, "description": ""} != {**new, "description": ""}:
        raise Refusal(
            f"{name}: in the front matter only `description` may change, and it must stay valid YAML."
        )


def _new_numbers(hunks: Sequence[Hunk], count: int) -> dict[int, int]:
    """For each line that is left alone, its number after the change."""
    numbers, shift, start = {0: 0}, 0, 0
    for hunk in (*hunks, Hunk(count, count, ())):
        numbers |= {index + 1: index + 1 + shift for index in range(start, hunk.start)}
        shift += len(hunk.lines) - (hunk.end - hunk.start)
        start = hunk.end
    return numbers


def _roles(text: str) -> dict[int, Role]:
    roles: dict[int, Role] = {}
    heading = 0
    for block in outline(text).blocks:
        heading = block.line if block.kind == "heading" else heading
        item = block.item
        role = Role(
            block.kind, item.line if item else 0, item.parent.line if item and item.parent else 0, heading
        )
        roles |= dict.fromkeys(range(block.line, block.end_line + 1), role)
    return roles


def _prose(text: str) -> list[Block]:
    return [block for block in outline(text).blocks if block.kind not in ("fence", "code")]


def _markup_in(text: str) -> Counter[str]:
    """Read from the file's own lines, since the outline passes over those that hold only a tag."""
    lines = text.split("\n")
    for block in outline(text).blocks:
        if block.kind in ("fence", "code"):
            lines[block.line - 1 : block.end_line] = [""] * (block.end_line - block.line + 1)
    return Counter(MARKUP.findall(CODE_SPAN.sub("", "\n".join(lines))))


def _uneven_rows(text: str) -> int:
    uneven = columns = 0
    for block in outline(text).blocks:
        cells = len(CELL_BORDER.findall(block.content))
        if block.kind == "header":
            columns = cells
        elif block.kind == "row" and cells != columns:
            uneven += 1
    return uneven


def _open_spans(text: str) -> int:
    return sum("`" in CODE_SPAN.sub("", block.content.replace("\\`", "")) for block in _prose(text))
