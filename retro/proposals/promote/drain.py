"""Retire the notes whose lessons are merged. Nothing is deleted, and a second run finishes a cut one."""

import os
from pathlib import Path
from typing import Literal, NamedTuple

from retro.core.errors import RetroError
from retro.core.git.blobs import read_blob
from retro.core.git.repo import find_repo
from retro.core.records.proposal import Proposal
from retro.core.store import PROMOTED, write_whole
from retro.core.text import words_of
from retro.core.workspace import Workspace
from retro.extract.builtin.outright import typed_lesson
from retro.memory.load import load_memory
from retro.memory.personal import INDEX, notes_folder
from retro.proposals import ledger
from retro.proposals.ledger.records import record_path
from retro.proposals.promote.memory_index import without_link
from retro.proposals.promote.notes import (
    TOMBSTONES,
    Promotion,
    digest_of,
    read_register,
    write_register,
)
from retro.proposals.promote.run import known_as

CHANGED = "it changed since it was proposed; run `retro promote` again"


class Drained(NamedTuple):
    note: Path
    outcome: Literal["retired", "kept"]
    detail: str  # where it is now, or why it stays
    lessons: tuple[Proposal, ...] = ()


def drain(ws: Workspace, any_project: bool) -> list[Drained]:
    here, results = notes_folder(ws.user, ws.repo), []
    ledgers: dict[str, tuple[Workspace, list[Proposal]] | None] = {}
    with PROMOTED.lock(ws.user):
        register = read_register(ws.user)
        for name, promotion in list(register.items()):
            if not (any_project or ws.config.memory_repo or Path(name).parent == here):
                continue
            if promotion.ledger not in ledgers:
                ledgers[promotion.ledger] = _ledger(ws, Path(promotion.ledger))
            result = _drain(Path(name), promotion, ledgers[promotion.ledger] or (ws, ledger.load(ws)))
            if result:
                results.append(result)
            if not result or result.outcome == "retired":
                del register[name]
                write_register(ws.user, register)
    return results


def _ledger(ws: Workspace, root: Path) -> tuple[Workspace, list[Proposal]] | None:
    repo = find_repo(root) if root.is_dir() else None
    if repo is None:
        return None
    owner = ws.in_repo(repo)
    return owner, ledger.load(owner)


def _drain(note: Path, promotion: Promotion, known: tuple[Workspace, list[Proposal]]) -> Drained | None:
    """None where the agent has removed the note itself."""
    ws, entries = known
    found = [
        known_as(typed_lesson(sentence, source="promote"), entries) for sentence in promotion.lessons.values()
    ]
    lessons = tuple(filter(None, found))
    tombstone = note.parent / TOMBSTONES / promotion.tombstone
    try:
        if not os.path.lexists(note):
            return _finish(note, tombstone, promotion, lessons) if os.path.lexists(tombstone) else None
        if digest_of(note) != promotion.digest:
            return Drained(note, "kept", CHANGED, lessons)
        if reason := next(filter(None, (_unmerged(ws, lesson) for lesson in found)), ""):
            return Drained(note, "kept", reason, lessons)
        if note.is_symlink() or (os.path.lexists(tombstone) and digest_of(tombstone) != promotion.digest):
            return Drained(
                note, "kept", f"it is a link, or {tombstone.name} is in the way; move it by hand", lessons
            )
        tombstone.parent.mkdir(exist_ok=True)
        note.replace(tombstone)
        return _finish(note, tombstone, promotion, lessons)
    except OSError as error:
        hint = "No note is lost. Mend that, then run `retro promote --drain` again."
        raise RetroError(f"Could not retire {note}: {error.strerror}", hint) from None


def _unmerged(ws: Workspace, lesson: Proposal | None) -> str:
    if lesson is None:
        return "a part of it has no proposal"
    if lesson.status == "reported" and lesson.verdict.tag == "REDUNDANT":
        unlike = f"memory has {lesson.id} only in other words: compare them, then remove the note yourself"
        return "" if _stands_on_base(ws, lesson.lesson) else unlike
    if lesson.status != "accepted":
        return f"{lesson.id} is {lesson.status}, not merged"
    owner = ledger.repository_of(ws, lesson)
    record = f"{owner.base}:{record_path(owner.config, lesson.id)}"
    is_merged = read_blob(owner.repo, record) is not None
    return "" if is_merged else f"{lesson.id} has not reached {owner.base} yet"


def _stands_on_base(ws: Workspace, sentence: str) -> bool:
    """Word for word: a REDUNDANT verdict may be wrong, and is not enough to retire a note."""
    rules, words = load_memory(ws, ws.base, personal=False).rules, words_of(sentence)
    return any(words in (words_of(rule.text), words_of(rule.block)) for rule in rules if not rule.lead_in)


def _finish(note: Path, tombstone: Path, promotion: Promotion, lessons: tuple[Proposal, ...]) -> Drained:
    # The agent may have written to the note between the check and the move.
    if digest_of(tombstone) != promotion.digest:
        tombstone.rename(note)
        return Drained(note, "kept", CHANGED, lessons)
    index = Path(os.path.realpath(note.parent / INDEX))
    if index.is_file():
        old = index.read_bytes().decode("utf-8", "surrogateescape")
        if (new := without_link(old, note.name)) != old:
            write_whole(index, new.encode("utf-8", "surrogateescape"), index.stat().st_mode & 0o777)
    return Drained(note, "retired", f"{TOMBSTONES}/{tombstone.name}", lessons)
