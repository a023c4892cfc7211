"""The width that a Markdown file is wrapped at, and wrapping a line to it."""

import re

from retro.core.markdown.outline import Outline

NARROWEST = 40
USUAL_WIDTHS = (72, 80, 88, 100, 120)
SLACK = 4  # the longest line of a wrapped file falls about this far short of its width
WORD = re.compile(r"(?:(`+).+?\1|\S)+")  # a code span is never broken
OPENS_BLOCK = re.compile(r"(?:[-+*=_#]+|\d+[.)])$|[>|<]|```|~~~|\[[^\]]*\]:")
ENDS_CLAUSE = tuple(".:;!?)`*\\。")


def wrap_width(shape: Outline) -> int | None:
    """None where the file lets its lines run on."""
    blocks = [block for block in shape.blocks if block.kind == "paragraph"]
    paragraphs = [shape.lines[block.line - 1 : block.end_line] for block in blocks]
    broken = [line.rstrip() for lines in paragraphs for line in lines[:-1]]
    lengths = sorted(
        len(line) for line in broken if not line.endswith(ENDS_CLAUSE) and len(line) >= NARROWEST
    )
    if not lengths:
        return None
    middle = lengths[len(lengths) // 2]
    longest = max(length for length in lengths if length <= middle + 3 * SLACK)
    width = next((usual for usual in USUAL_WIDTHS if 0 <= usual - longest <= SLACK), longest)
    run_on = sum(
        len(line) > width + 3 * SLACK and "://" not in line for lines in paragraphs for line in lines
    )
    return width if len(lengths) > run_on else None


def wrap(first: str, text: str, later: str, width: int | None) -> list[str]:
    """`text` after the prefix `first`, going on after `later`. No new line starts like a Markdown block."""
    if width is None or len(first + text) <= width:
        return [first + text]
    lines: list[str] = []
    start = end = 0
    for word in WORD.finditer(text):
        prefix = later if lines else first
        too_long = len(prefix) + word.end() - start > width
        if end > start and too_long and not OPENS_BLOCK.match(word[0]) and text[end - 1] != "\\":
            lines.append(prefix + text[start:end])
            start = word.start()
        end = word.end()
    return [*lines, (later if lines else first) + text[start:]]
