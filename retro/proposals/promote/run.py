"""Propose private notes upward: to a skill, else the project, else personal memory."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from retro.core.errors import RetroError
from retro.core.records.lesson import Lesson
from retro.core.records.proposal import Proposal
from retro.core.store import PROMOTED
from retro.core.workspace import Workspace
from retro.extract.merge import same_lesson
from retro.guard.own import allow_wording, check_own
from retro.memory.personal import note_paths
from retro.proposals import ledger
from retro.proposals.ledger.store import UNWRITTEN
from retro.proposals.process import Processed, process
from retro.proposals.promote.note_folders import NoteFolder, note_folders
from retro.proposals.promote.notes import (
    Note,
    Promotion,
    read_note,
    read_register,
    tombstone_name,
    write_register,
)


class Promoted(NamedTuple):
    ws: Workspace  # of the repository that keeps these lessons
    notes: list[Note]
    processed: Processed
    skipped: list[str]  # notes that could not be used, each with the reason


def promote(ws: Workspace, any_project: bool, judge: str | None, wording_allowed: bool) -> list[Promoted]:
    return [_promote(ws, place, judge, wording_allowed) for place in note_folders(ws, any_project)]


def _promote(ws: Workspace, place: NoteFolder, judge: str | None, wording_allowed: bool) -> Promoted:
    notes, skipped = _read(place)
    if place.repo and not ws.config.memory_repo:
        ws = ws.in_repo(place.repo)
    elif not ws.config.memory_repo:
        notes, homeless = _only_personal(notes)
        skipped += homeless
    if not notes:
        return Promoted(ws, notes, Processed([]), skipped)
    lessons = list({lesson.id: lesson for note in notes for lesson in note.lessons}.values())
    known = ledger.load(ws)
    new, earlier = [], []
    for lesson in lessons:
        same = known_as(lesson, known)
        if same and same.status not in UNWRITTEN:
            earlier.append(same)
        else:
            new.append(lesson)
    # Before the branches: a crash in between must not leave a proposal whose note can never be retired.
    _register(ws, notes)
    _clear_wording(ws, new, wording_allowed)
    processed = process(ws, new, judge=judge)
    listed = {lesson.id: lesson for lesson in (*processed.lessons, *earlier)}
    return Promoted(ws, notes, processed._replace(lessons=list(listed.values())), skipped)


def known_as(lesson: Lesson, known: Sequence[Proposal]) -> Proposal | None:
    """The ledger's entry for a note's lesson, which may have come first in another wording."""
    same = (other for other in known if other.id == lesson.id)
    reworded = (other for other in known if same_lesson(other, lesson))
    return next(same, None) or next(reworded, None)


def _read(place: NoteFolder) -> tuple[list[Note], list[str]]:
    notes, skipped = [], []
    for path in note_paths(place.folder):
        try:
            notes.append(read_note(path, place.project))
        except RetroError as error:
            skipped.append(f"{error.message}. {error.hint}")
        except OSError as error:
            skipped.append(f"{path.name} cannot be read: {error.strerror}.")
    return notes, skipped


def _only_personal(notes: list[Note]) -> tuple[list[Note], list[str]]:
    """With no repository to take them, only notes on how the person works can go up."""
    kept, homeless = [], []
    for note in notes:
        if note.type in ("user", "feedback"):
            personal = (replace(lesson, destination="personal-rule", chosen=True) for lesson in note.lessons)
            kept.append(note._replace(lessons=tuple(personal)))
        else:
            homeless.append(
                f"{note.path.name} belongs to a repository that was not found. Run `retro promote` in it."
            )
    return kept, homeless


def _register(ws: Workspace, notes: list[Note]) -> None:
    with PROMOTED.lock(ws.user):
        register = read_register(ws.user)
        for note in notes:
            sentences = {lesson.id: lesson.lesson for lesson in note.lessons}
            register[str(note.path)] = Promotion(
                note.digest, str(ws.repo.main_root), sentences, tombstone_name(note)
            )
        write_register(ws.user, register)


def _clear_wording(ws: Workspace, lessons: list[Lesson], allowed: bool) -> None:
    """A note was written during a session, so the guard may know its words from there."""
    texts = {
        f"{lesson.id}.md": "\n\n".join((lesson.lesson, lesson.why, lesson.how_to_apply)) for lesson in lessons
    }
    echoed = {hit.path for hit in check_own(ws, texts) if hit.kind == "transcript"} if texts else set()
    for lesson in lessons:
        name = f"{lesson.id}.md"
        if name not in echoed:
            continue
        question = f"{texts[name]}\n\nSome of this note's words are also in a transcript. Propose it?"
        if allowed or ws.ask(question):
            allow_wording(ws, {name: texts[name]})
        else:
            ws.notify(f"The words of {lesson.id} are also in a transcript; `--allow-wording` goes on.")
