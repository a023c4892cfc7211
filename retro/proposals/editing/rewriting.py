"""Replace or remove one rule, touching only the words that change."""

import re
from difflib import SequenceMatcher
from functools import lru_cache

from retro.core.lessons import as_markdown, one_line
from retro.core.markdown.outline import flat, outline
from retro.core.records.proposal import Edit
from retro.memory.parse import Located, locate_rules
from retro.proposals.editing.document import Document, Hunk, shared_ends
from retro.proposals.editing.wrapping import wrap, wrap_width

LINE_PREFIX = re.compile(r"[ \t>]*(?:(?:[-*+]|\d+[.)])[ \t]+)*")
SOURCE_WORD = re.compile(r"\n[ \t>]*|\\(?=\r?\n)|(?P<word>\S+)")  # quote marks and `\` only join lines
CELL_BORDER = re.compile(r"(?<!\\)\|")
STRAY = re.compile("[\udc80-\udcff\ufffd]+")  # bytes that are not UTF-8, however they were decoded
PUNCTUATION = ".,;:!?"


def plain(text: str) -> str:
    """For comparing a rule as memory reported it with the same rule in the file's own bytes."""
    return flat(STRAY.sub("", text))


@lru_cache(maxsize=8)
def rules_of(text: str) -> tuple[Located, ...]:
    """Every proposal of a batch asks about the same text."""
    return tuple(locate_rules(text))


def find_rule(document: Document, edit: Edit) -> Located | None:
    """The rule that `edit.old` states: one sentence, or a whole item or paragraph."""
    located, old = rules_of(document.text), plain(edit.old)
    matches = [found for found in located if plain(found.rule.text) == old]
    # An earlier extension gives the rule the full stop that it may have lacked.
    matches = matches or [found for found in located if plain(found.rule.text) == f"{old}."]
    if not matches and (whole := [found for found in located if old and plain(found.rule.block) == old]):
        last = max(found.end for found in whole if found.block == whole[0].block)
        matches = [whole[0]._replace(end=last)]
    return next(iter([found for found in matches if found.rule.section == edit.section] or matches), None)


def fits_in_place(found: Located, text: str) -> bool:
    """Whether `text` can stand where the rule does: a sentence is neither a command nor a table row."""
    if found.rule.kind == "row":
        return len(CELL_BORDER.findall(text)) >= len(CELL_BORDER.findall(found.rule.text))
    return found.rule.kind != "command" or _reads_as_prose(found.rule.text) or not _reads_as_prose(text)


def _reads_as_prose(text: str) -> bool:
    return bool(re.search(r"[^\s.][.!。]$", text)) or text.startswith(("```", "~~~")) or "` " in text


def replace_rule(document: Document, found: Located, text: str) -> Document:
    source = document.text
    spans = [
        word.span("word") for word in SOURCE_WORD.finditer(source, found.start, found.end) if word["word"]
    ]
    old = [source[start:end] for start, end in spans]
    new = one_line(text).split() if found.rule.kind == "command" else _escaped(text, old, found)
    new = _with_old_bytes(new, old)
    if new == old:
        return document
    head, tail = shared_ends(old, new)
    # At least one word is rewritten on each side, so that the spaces around the change stay right.
    if head + tail == min(len(old), len(new)):
        head, tail = (head - 1, tail) if head else (head, max(tail - 1, 0))
    start, end = spans[head][0], spans[len(old) - tail - 1][1]
    changed = document.with_text(source[:start] + " ".join(new[head : len(new) - tail]) + source[end:])
    if found.block.kind != "paragraph":
        return changed
    return _rewrapped(changed, source.count("\n", 0, start), wrap_width(outline(source)))


def _with_old_bytes(new: list[str], old: list[str]) -> list[str]:
    damaged = {plain(bare): bare for word in old if STRAY.search(bare := word.rstrip(PUNCTUATION))}
    split = [(word.rstrip(PUNCTUATION), word) for word in new]
    return [damaged.get(plain(bare), bare) + word[len(bare) :] if bare else word for bare, word in split]


def _escaped(text: str, old: list[str], found: Located) -> list[str]:
    """New words are made inert. Words that the rule already had keep their Markdown."""
    raw, safe = one_line(text).split(), as_markdown(text).split()
    borders = len(CELL_BORDER.findall(found.rule.text))
    if found.rule.kind == "row" and len(CELL_BORDER.findall(text)) > borders:
        safe = [CELL_BORDER.sub(r"\\|", word) for word in safe]
    bare_old, bare_new = ([plain(word).rstrip(PUNCTUATION) for word in words] for words in (old, raw))
    for was, now, size in SequenceMatcher(None, bare_old, bare_new, autojunk=False).get_matching_blocks():
        skip = int(now == 0 and was > 0)  # a word that moves to the front could open a block
        safe[now + skip : now + size] = raw[now + skip : now + size]
    return safe


def _rewrapped(document: Document, index: int, width: int | None) -> Document:
    line = document.lines[index]
    text = line.rstrip("\r\n")
    first = _prefix(text)
    lines = wrap(first, text[len(first) :], re.sub(r"[^\s>]", " ", first), width)
    return document.changed(
        [Hunk(index, index + 1, (*document.ended(lines[:-1]), lines[-1] + line[len(text) :]))]
    )


def _prefix(line: str) -> str:
    found = LINE_PREFIX.match(line)
    return found[0] if found else ""


def remove_rule(document: Document, found: Located) -> Document:
    source, block = document.text, found.block
    first, last = source.count("\n", 0, found.start), source.count("\n", 0, found.end) + 1
    siblings = [other for other in rules_of(source) if other.block == block]
    alone = all(found.start <= other.start < found.end for other in siblings)
    if block.kind == "row":
        return without_lines(document, *_rows_to_drop(document, first))
    if found.rule.kind == "command":
        return without_lines(document, *((block.line - 1, block.end_line) if alone else (first, last)))
    if not alone:
        return _without_sentence(document, found, is_last=siblings[-1].end <= found.end)
    if block.item and block.item.line == block.line and block.item.end_line > block.end_line:
        document = _children_promoted(document, block.line - 1, range(block.end_line, block.item.end_line))
    return without_lines(document, block.line - 1, block.end_line)


def _rows_to_drop(document: Document, row: int) -> tuple[int, int]:
    """The last row of a table takes its header along."""
    kinds = {block.line - 1: block.kind for block in outline(document.text).blocks}
    only_row = kinds.get(row - 2) == "header" and kinds.get(row + 1) != "row"
    return (row - 2 if only_row else row), row + 1


def _without_sentence(document: Document, found: Located, is_last: bool) -> Document:
    before, after = document.text[: found.start], document.text[found.end :]
    starts_line = before.rpartition("\n")[2].strip(" \t>") == ""
    if is_last or (not starts_line and after[:1] in "\r\n" and found.start > _block_start(document, found)):
        before = re.sub(r"\r?\n[ \t>]*\Z|[ \t]+\Z", "", before)
    else:
        after = re.sub(r"\A[ \t]*(?:\r?\n[ \t>]*)?", "", after)
    return document.with_text(before + after)


def _block_start(document: Document, found: Located) -> int:
    return min(other.start for other in rules_of(document.text) if other.block == found.block)


def _children_promoted(document: Document, parent: int, children: range) -> Document:
    """What was nested in a removed item moves up to its level."""
    lines = document.lines
    depth = {index: len(lines[index]) - len(lines[index].lstrip(" \t")) for index in (parent, *children)}
    step = min(depth[index] for index in children if lines[index].strip()) - depth[parent]
    promoted = tuple(lines[index][min(max(step, 0), depth[index]) :] for index in children)
    return document.changed([Hunk(children.start, children.stop, promoted)])


def without_lines(document: Document, start: int, end: int) -> Document:
    """A block that stood between blank lines takes one of them along."""
    if document.is_blank(start - 1) and document.is_blank(end):
        start, end = (start - 1, end) if start else (start, min(end + 1, len(document.lines)))
    return document.changed([Hunk(start, end, ())])
