"""A private note read as lessons, and the register of the notes that were proposed."""

import hashlib
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from retro.core.errors import RetroError
from retro.core.lessons import MAX_LESSON_CHARACTERS
from retro.core.markdown.frontmatter import front_matter, text_of
from retro.core.markdown.outline import outline
from retro.core.records.lesson import Destination, Lesson
from retro.core.records.user import User
from retro.core.store import PROMOTED
from retro.extract.builtin.outright import typed_lesson
from retro.memory.limits import MAX_FILE_BYTES, decoded
from retro.memory.settings import dig
from retro.proposals.promote.statements import FIELDS, parts_of, statements_in

TOMBSTONES = ".promoted"
MOST_STATEMENTS = 10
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
    parts = parts_of(outline(text).whole(path.name))
    statements = statements_in(parts[""]) or statements_in([text_of(front.get("description"))])
    if not 0 < len(statements) <= MOST_STATEMENTS or max(map(len, statements)) > MAX_LESSON_CHARACTERS:
        limits = f"1 to {MOST_STATEMENTS} statements of up to {MAX_LESSON_CHARACTERS} characters"
        raise RetroError(f"{path.name} does not hold {limits}", "Split it, or use `retro learn`.")
    why, how = (" ".join(parts[field]) for field in FIELDS)
    lessons = (replace(_lesson(sentence, kind, why, how), project=project) for sentence in statements)
    return Note(path, hashlib.sha256(data).hexdigest(), kind, tuple(lessons))


def _lesson(sentence: str, kind: str, why: str, how: str) -> Lesson:
    typed = typed_lesson(sentence, source="promote")
    is_personal = kind != "project" and ABOUT_THE_PERSON.search(sentence)
    skill = NAMED_SKILL.search(sentence)
    return replace(
        typed,
        why=why or typed.why,
        how_to_apply=how,
        destination="personal-rule" if is_personal else DESTINATIONS.get(kind, "project-rule"),
        skill=skill[1] or skill[2] if skill else "",
    )


class Promotion(NamedTuple):
    digest: str
    ledger: str  # the repository that knows what became of its lessons
    lessons: dict[str, str]  # sentences by id
    tombstone: str  # the name that it will be retired under


def read_register(user: User) -> dict[str, Promotion]:
    """By the note's path. Hold the lock of `PROMOTED` from here to `write_register`."""
    return PROMOTED.load(user, "notes", dict[str, Promotion]) or {}


def write_register(user: User, notes: dict[str, Promotion]) -> None:
    PROMOTED.write(user, {"notes": notes})
