"""One private note, read as the lessons that it holds."""

import hashlib
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from retro.errors import RetroError
from retro.extract.typed import typed_lesson
from retro.lessons import MAX_LESSON_CHARACTERS, one_line
from retro.memory.frontmatter import front_matter, text_of
from retro.memory.limits import MAX_FILE_BYTES, decoded
from retro.memory.outline import Block, Outline, flat, outline
from retro.memory.sentences import sentence_spans
from retro.memory.settings import dig
from retro.model.lesson import Destination, Lesson

TOMBSTONES = ".promoted"
MOST_STATEMENTS = 10
LABEL = re.compile(r"(?:^|(?<=\s))[*_]*(Why|How to apply)(?::[*_]*|[*_]+:)\s*", re.MULTILINE)
FIELDS = ("why", "how to apply")
WIKI_LINK = re.compile(r"\[\[([^\[\]]+)\]\]")  # to another note, which the team doesn't have
DESTINATIONS: dict[str, Destination] = {"user": "personal-rule", "reference": "memory-note"}
ABOUT_THE_PERSON = re.compile(r"\b(?:the user|user) (?:is|prefers|likes|dislikes|wants|speaks|works)\b", re.I)
NAMED_SKILL = re.compile(r"`?/?([\w:-]+)`? skill\b|\bskill `([\w:-]+)`")


class Note(NamedTuple):
    path: Path
    digest: str
    type: str  # user, feedback, project or reference
    lessons: tuple[Lesson, ...]


def digest_of(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except FileNotFoundError:
        return None


def tombstone_name(note: Note) -> str:
    """Its own name, unless an earlier note was retired under that."""
    if not os.path.lexists(note.path.parent / TOMBSTONES / note.path.name):
        return note.path.name
    return f"{note.path.stem}.{note.digest[:8]}{note.path.suffix}"


def read_note(path: Path, project: str) -> Note:
    """Each statement is a lesson, so that a note is never retired with part of it left behind."""
    with path.open("rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    text = decoded(path.name, data)
    front = front_matter(text)
    kind = text_of(front.get("type") or dig(front, "metadata", "type")).lower()
    parts = _parts(outline(text).whole(path.name))
    statements = _statements(parts[""]) or _statements([text_of(front.get("description"))])
    if not 0 < len(statements) <= MOST_STATEMENTS or max(map(len, statements)) > MAX_LESSON_CHARACTERS:
        limits = f"1 to {MOST_STATEMENTS} statements of up to {MAX_LESSON_CHARACTERS} characters"
        raise RetroError(f"{path.name} does not hold {limits}", "Split it, or use `retro learn`.")
    why, how = (" ".join(parts[field]) for field in FIELDS)
    lessons = (replace(_lesson(sentence, kind, why, how), project=project) for sentence in statements)
    return Note(path, hashlib.sha256(data).hexdigest(), kind, tuple(lessons))


def _parts(shape: Outline) -> dict[str, list[str]]:
    """The note's paragraphs and items: under "" those that are neither Why nor How to apply."""
    parts: dict[str, list[str]] = {field: [] for field in ("", *FIELDS)}
    field = ""
    for block in shape.blocks:
        if block.kind in ("heading", "header"):
            continue
        heading = "".join(block.section[-1:]).lower().rstrip(":?")
        # A label covers its own paragraph, and the list or code below it.
        goes_on = block.item or block.kind != "paragraph" or (field and not parts[field])
        field = heading if heading in FIELDS else field if goes_on else ""
        first, *labelled = LABEL.split(_wording(block))
        _append(parts[field], first, joins=block.kind in ("fence", "code"))
        for label, rest in zip(labelled[::2], labelled[1::2], strict=True):
            field = label.lower()
            _append(parts[field], rest, joins=False)
    return parts


def _wording(block: Block) -> str:
    if block.kind in ("fence", "code"):
        lines = filter(None, map(flat, block.content.replace("\\\n", " ").split("\n")))
        return ", ".join(f"`` {line} ``" if "`" in line else f"`{line}`" for line in lines)
    return WIKI_LINK.sub(r"\1", block.content)


def _append(parts: list[str], text: str, joins: bool) -> None:
    """Code belongs to the sentence above it, and so does whatever follows a colon."""
    if not (text := flat(text)):
        return
    if parts and (joins or parts[-1].endswith(":")):
        parts[-1] += f" {text}"
    else:
        parts.append(text)


def _statements(paragraphs: list[str]) -> list[str]:
    """A paragraph that is too long for one lesson is cut between sentences."""
    found: list[str] = []
    for paragraph in filter(None, paragraphs):
        found.append("")
        for start, end in sentence_spans(paragraph):
            if found[-1] and len(found[-1]) + end - start > MAX_LESSON_CHARACTERS:
                found.append("")
            found[-1] += paragraph[start:end]
    return list(dict.fromkeys(one_line(text) for text in found if any(map(str.isalnum, text))))


def _lesson(sentence: str, kind: str, why: str, how: str) -> Lesson:
    typed = typed_lesson(sentence, source="promote")
    is_personal = kind != "project" and ABOUT_THE_PERSON.search(sentence)
    skill = NAMED_SKILL.search(sentence)
    return replace(
        typed,
        what_happened="The agent kept this in a private note, which no teammate and no other agent sees.",
        why=why or typed.why,
        how_to_apply=how or typed.how_to_apply,
        destination="personal-rule" if is_personal else DESTINATIONS.get(kind, "project-rule"),
        skill=typed.skill or (skill[1] or skill[2] if skill else ""),
    )
