"""A note's text as statements that each stand alone, and its Why and How to apply."""

import re

from retro.core.lessons import MAX_LESSON_CHARACTERS, one_line
from retro.core.markdown.outline import Block, Outline, flat
from retro.core.text import sentence_spans
from retro.proposals.planning.sections import FORBIDDING

LABEL = re.compile(r"(?:^|(?<=\s))[*_]*(Why|How to apply)(?::[*_]*|[*_]+:)\s*", re.MULTILINE)
FIELDS = ("why", "how to apply")
WIKI_LINK = re.compile(r"\[\[([^\[\]]+)\]\]")  # to another note, which the team doesn't have
CROSS_REFERENCE = re.compile(
    r"(?:^|(?<=[.!?]\s))[*_]*(?:(?:related(?: notes?)?|see(?: also)?|links?)[*_:\s]*)?"
    r"(?:\[\[[^\[\]\n]+\]\](?:[,;.· ]|and\b)*)+$",
    re.IGNORECASE | re.MULTILINE,
)


class _Part:
    """Paragraphs. A list item stays with what introduces it, and a step with the one before."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self.lead_in = ""  # of the list that is being read

    def add(self, text: str, block: Block) -> None:
        if not (text := flat(text)):
            return
        if block.kind in ("fence", "code") and self.texts:
            self.texts[-1] += f" {text}"
        elif self.texts and self.texts[-1].rstrip("*_").endswith(":"):
            self.lead_in = self.lead_in or (self.texts[-1] if block.item else "")
            self.texts[-1] += f" {text}"
        elif self.texts and block.item and (self.lead_in or block.item.step > 1 or block.item.parent):
            self.go_on(text, "; then " if block.item.step > 1 else "; ")
        else:
            self.start(text)

    def start(self, text: str) -> None:
        self.texts.append(text)
        self.lead_in = ""

    def go_on(self, text: str, joint: str) -> None:
        joined = self.texts[-1].rstrip(".;,") + joint + text
        if len(joined) > MAX_LESSON_CHARACTERS and self.lead_in:
            self.texts.append(f"{self.lead_in} {text}")
        else:
            self.texts[-1] = joined


def parts_of(shape: Outline) -> dict[str, list[str]]:
    """By field; under "" is what is neither Why nor How to apply."""
    parts = {field: _Part() for field in ("", *FIELDS)}
    field = ""
    for block in shape.blocks:
        if block.kind == "heading":
            parts[""].start(f"{flat(block.content).rstrip(':')}:" if FORBIDDING.match(block.content) else "")
        if block.kind in ("heading", "header"):
            continue
        heading = "".join(block.section[-1:]).lower().rstrip(":?")
        # A label covers its own paragraph, and the list or code below it.
        goes_on = block.item or block.kind != "paragraph" or (field and not parts[field].texts)
        field = heading if heading in FIELDS else field if goes_on else ""
        first, *labelled = LABEL.split(_wording(block))
        parts[field].add(first, block)
        for label, rest in zip(labelled[::2], labelled[1::2], strict=True):
            field = label.lower()
            parts[field].add(rest, block)
    return {field: part.texts for field, part in parts.items()}


def _wording(block: Block) -> str:
    if block.kind in ("fence", "code"):
        lines = filter(None, map(flat, block.content.replace("\\\n", " ").split("\n")))
        return ", ".join(f"`` {line} ``" if "`" in line else f"`{line}`" for line in lines)
    return WIKI_LINK.sub(r"\1", CROSS_REFERENCE.sub("", block.content))


def statements_in(paragraphs: list[str]) -> list[str]:
    """A paragraph that is too long for one lesson is cut between sentences."""
    found: list[str] = []
    for paragraph in filter(None, paragraphs):
        found.append("")
        for start, end in sentence_spans(paragraph):
            if found[-1] and len(found[-1]) + end - start > MAX_LESSON_CHARACTERS:
                found.append("")
            found[-1] += paragraph[start:end]
    return list(dict.fromkeys(one_line(text) for text in found if any(map(str.isalnum, text))))
