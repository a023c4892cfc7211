"""The marks that tools leave in the memory files that they write."""

import re

from retro.core.markdown.frontmatter import body_start
from retro.core.markdown.outline import outline
from retro.core.text import split_words

HEADER_LINES = 8
COMMENT = re.compile(r"<!--(.*?)-->", re.DOTALL)
GENERATED = re.compile(r"generated|do not (?:edit|modify)", re.IGNORECASE)
# Outside a comment the words may be a rule about other files, so the line must speak of this one.
GENERATED_NOTICE = re.compile(
    r"\W*(?:\w+\W+)?(?:this (?:file|document) (?:is|was) (?:auto(?:matically)?[- ]?)?generated"
    r"|do not (?:edit|modify)(?: this file| directly| by hand| manually|\W*$| [-–—])"
    r"|auto-?generated (?:file\W*$|file [-–—]|by|from))",
    re.IGNORECASE,
)
MANAGED_TAGS = ("laravel-boost-guidelines", "claude-mem-context", "skills_system")
# Pairs of comments that keep a tool out, or steer a formatter.
HAND_WRITTEN = frozenset({"manual", "custom", "user", "ignore", "disable"})


def generated_header(text: str) -> str:
    """The top of the file, if it says there that a tool wrote all of it."""
    lines = text[body_start(text) :].lstrip("\ufeff \r\n").split("\n")
    top = "\n".join(lines)
    in_blocks = {number for block in managed_blocks(top) for number in block}
    for comment in COMMENT.finditer(top):
        number = top.count("\n", 0, comment.start()) + 1
        if not _only_title(COMMENT.sub("", top[: comment.start()])):
            break
        if number not in in_blocks and GENERATED.search(comment[1]):
            return "\n".join(lines[: number + comment[0].count("\n") + HEADER_LINES // 2])
    for number, line in enumerate(lines[:HEADER_LINES], 1):
        if line.startswith(("## ", "- ", "* ")):
            break
        if number not in in_blocks and GENERATED_NOTICE.match(line):
            return "\n".join(lines[: number + 1])
    return ""


def _only_title(text: str) -> bool:
    lines = [line for line in text.split("\n") if line.strip()]
    return len(lines) <= 1 and all(line.startswith("# ") for line in lines)


def managed_blocks(text: str) -> list[range]:
    """The lines between a tool's opening and closing marks, both included. Lines count from 1."""
    if "<" not in text:
        return []
    fences = [block for block in outline(text).blocks if block.kind == "fence"]
    in_code = {number for block in fences for number in range(block.line, block.end_line + 1)}
    blocks = []
    opened: list[tuple[int, set[str]]] = []
    for number, line in enumerate(text.removeprefix("\ufeff").split("\n"), 1):
        mark = "" if number in in_code else _mark_in(line.strip())
        words = split_words(mark)
        if not words:
            continue
        if not _closes(mark, words):
            opened.append((number, set(words)))
            continue
        name = set(words) - {"end", "of"}
        openings = [(start, said) for start, said in opened if _opens(said, name)]
        # A remark inside the block may repeat its name, so a mark that says "start" goes first.
        explicit = [opening for opening in openings if opening[1] & {"begin", "start"}]
        if openings:
            start = (explicit or openings)[-1][0]
            opened = [opening for opening in opened if opening[0] < start]
            if name.isdisjoint(HAND_WRITTEN):
                blocks.append(range(start, number + 1))
    return blocks


def _mark_in(line: str) -> str:
    if line.startswith("<!--"):
        return line.removeprefix("<!--").partition("-->")[0].strip()
    tag = line.strip("<>").partition(" ")[0]
    return tag if line.startswith("<") and tag.lstrip("/") in MANAGED_TAGS else ""


def _closes(mark: str, words: list[str]) -> bool:
    return mark.startswith("/") or ("end" in words[:4] + words[-1:] and not {"begin", "start"} & set(words))


def _opens(words: set[str], name: set[str]) -> bool:
    """Whether a mark with these words opens the block that a closing mark calls `name`."""
    says_start = bool(words & {"begin", "start"})
    return (bool(name) and name <= words) or (says_start and (not name or bool(name & words)))
