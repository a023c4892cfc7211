"""What one id of `prompt`, `classify`, `record` and `drop` stands for: a queued session, or a batch."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from retro.core.errors import Exit, RetroError
from retro.core.records.session import SessionRef
from retro.core.store import QUEUE
from retro.core.workspace import Workspace
from retro.extract.llm.paid import hashed
from retro.extract.queue import store
from retro.extract.queue.store import Queued
from retro.sessions.select import Selection, key, select

BATCH_PREFIX = "batch-"


class Task(NamedTuple):
    id: str
    folder: Path  # of its prompts and replies
    sessions: Sequence[Queued]  # oldest first. A batch's logs are read where they lie.
    is_batch: bool = False

    @property
    def project(self) -> str:
        return self.sessions[0].project


def pick_task(ws: Workspace, selection: Selection) -> Task | None:
    """One session that is named is queued, and several make a batch. With none, the oldest that waits."""
    names = selection.names
    if selection == Selection():
        queued = store.entries(ws)
        here = [entry for entry in queued if _is_here(ws, entry)] or queued
        return _single(ws, here[0]) if here else None
    if len(names) == 1 and (store.matching(ws, names[0]) or _matching_batches(ws, names[0])):
        return find_task(ws, names[0])
    picked = select(ws, selection)
    mains = [ref for ref in picked.refs if not ref.parent] or picked.refs
    if not mains:
        problem = picked.empty_note or f"`{' '.join(names)}` names no session"
        raise RetroError(problem, "`retro sessions` lists them.", Exit.USAGE)
    if len(mains) == 1 and (names or selection.current):
        return _single(ws, store.keep(ws, mains[0], "named"))
    return _new_batch(ws, picked.refs)


def find_task(ws: Workspace, word: str) -> Task:
    found = _matching_batches(ws, word)
    if len(found) > 1:
        names = ", ".join(batch.id for batch in found)
        raise RetroError(f"`{word}` matches several batches: {names}", "Give more of the id.", Exit.USAGE)
    return found[0] if found else _single(ws, store.find(ws, word))


def batches(ws: Workspace) -> list[Task]:
    found = []
    for folder in sorted(QUEUE.path(ws.user, "batches").glob("*")):
        if sessions := QUEUE.load(ws.user, "sessions", list[Queued], _record_of(folder.name)):
            found.append(Task(folder.name, folder, sessions, is_batch=True))
    return found


def remove_task(ws: Workspace, task: Task) -> None:
    with store.lock(ws):
        shutil.rmtree(task.folder)


def _single(ws: Workspace, entry: Queued) -> Task:
    return Task(entry.id, store.folder_of(ws, entry.ref), [entry])


def _new_batch(ws: Workspace, refs: Sequence[SessionRef]) -> Task:
    """The same sessions give the same id, so replies that were saved for it stay."""
    project = str(ws.repo.root)
    name = BATCH_PREFIX + hashed(project, *sorted(map(key, refs)))[:6]
    sessions = [
        Queued(ref.id, ref.agent, str(ref.path), ref.cwd, ref.parent, ref.size, project, name, ref.modified)
        for ref in refs
    ]
    QUEUE.write(ws.user, {"sessions": sessions}, _record_of(name))
    return Task(name, QUEUE.folder(ws.user, _record_of(name)), sessions, is_batch=True)


def _matching_batches(ws: Workspace, word: str) -> list[Task]:
    if not word.startswith(BATCH_PREFIX):
        return []
    return [batch for batch in batches(ws) if batch.id.startswith(word)]


def _record_of(name: str) -> str:
    return f"batches/{name}/{store.RECORD}"


def _is_here(ws: Workspace, entry: Queued) -> bool:
    roots = (ws.checkout.root, ws.checkout.main_root) if ws.checkout else ()
    return any(Path(entry.project).is_relative_to(root) for root in roots)
