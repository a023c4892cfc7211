"""The queue on disk: for each session a private folder with a copy of its log, prompts and replies."""

import os
import shutil
import time
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import msgspec

from retro.agents.reply_cache import KEPT_SECONDS, fingerprint
from retro.core.errors import Exit, RetroError
from retro.core.records.session import SessionRef, is_published_path
from retro.core.store import QUEUE
from retro.core.workspace import Workspace
from retro.extract.queue.notes import queue_folder

MOST_UNREAD_COPIES = 20
RECORD = "entry.json"
# Any other log is a database of many sessions, which is read where it lies.
COPIED_SUFFIXES = (".jsonl", ".json")


@dataclass(frozen=True)
class Queued:
    id: str
    agent: str
    path: str
    cwd: str
    parent: str
    size: int
    project: str  # the folder whose repository gets the proposals
    reason: str
    queued: float

    @property
    def ref(self) -> SessionRef:
        return SessionRef(self.id, self.agent, Path(self.path), self.cwd, self.queued, self.size, self.parent)


def folder_of(ws: Workspace, ref: SessionRef) -> Path:
    # An id comes from a log, so it cannot be trusted as a file name.
    return queue_folder(ws.user) / "sessions" / fingerprint(ref.agent, ref.parent, ref.id)


def log_of(ws: Workspace, ref: SessionRef) -> Path:
    if ref.path.suffix not in COPIED_SUFFIXES or is_published_path(str(ref.path)):
        return ref.path
    return folder_of(ws, ref) / "log" / ref.path.name


def lock(ws: Workspace) -> AbstractContextManager[None]:
    return QUEUE.lock(ws.user)


def keep(
    ws: Workspace, ref: SessionRef, reason: str = "not yet read by an agent", project: str = ""
) -> Queued:
    """Queue a session, or bring its copy up to date. It keeps its place and its replies."""
    with lock(ws):
        folder = folder_of(ws, ref)
        for private in (folder.parent, folder, folder / "log"):
            private.mkdir(mode=0o700, exist_ok=True)
        home = project or (str(ws.checkout.root) if ws.checkout else ref.cwd)
        new = Queued(
            ref.id, ref.agent, str(ref.path), ref.cwd, ref.parent, ref.size, home, reason, time.time()
        )
        entry = replace(_read(folder) or new, path=str(ref.path), size=ref.size)
        if log_of(ws, ref) != ref.path:
            _copy(ref.path, log_of(ws, ref))
        QUEUE.write_file(folder / RECORD, asdict(entry))
        return entry


def queue_unread(ws: Workspace, refs: Iterable[SessionRef]) -> None:
    """Keep copies of the newest that a model has yet to read. Git keeps the published ones."""
    local = sorted((ref for ref in refs if not ref.published), key=lambda ref: ref.modified)
    for ref in local[-MOST_UNREAD_COPIES:]:
        keep(ws, ref)


def _copy(log: Path, target: Path) -> None:
    draft = target.with_name("partial")
    try:
        with (
            log.open("rb") as source,
            open(draft, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as copy,
        ):
            shutil.copyfileobj(source, copy)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def entries(ws: Workspace) -> list[Queued]:
    """Oldest first."""
    found = (_read(folder) for folder in queue_folder(ws.user).glob("sessions/*"))
    return sorted(filter(None, found), key=lambda entry: entry.queued)


def matching(ws: Workspace, word: str) -> list[Queued]:
    queued = entries(ws)
    exact = [entry for entry in queued if entry.id == word]
    return exact or [entry for entry in queued if word and entry.id.startswith(word)]


def find(ws: Workspace, word: str) -> Queued:
    found = matching(ws, word)
    if not found:
        raise RetroError(f"No queued session has the id `{word}`", "`retro queue` lists them.", Exit.USAGE)
    if len(found) > 1:
        names = ", ".join(entry.id for entry in found)
        raise RetroError(
            f"`{word}` matches several queued sessions: {names}", "Give more of the id.", Exit.USAGE
        )
    return found[0]


def remove(ws: Workspace, ref: SessionRef) -> None:
    if folder_of(ws, ref).exists():
        with lock(ws):
            shutil.rmtree(folder_of(ws, ref))


def release(ws: Workspace, ref: SessionRef) -> None:
    """Unqueue a session that a sweep's agent has read, unless the copy holds more than it saw."""
    entry = _read(folder_of(ws, ref))
    if entry and entry.size <= ref.size:
        remove(ws, ref)


def prune(ws: Workspace) -> None:
    """Delete what has not been touched for 30 days. Hold the lock."""
    queue = queue_folder(ws.user)
    for folder in (*queue.glob("sessions/*"), *queue.glob("batches/*")):
        dated = folder / RECORD if (folder / RECORD).exists() else folder
        if time.time() - dated.stat().st_mtime > KEPT_SECONDS:
            shutil.rmtree(folder)


def _read(folder: Path) -> Queued | None:
    stored = QUEUE.read_file(folder / RECORD)
    try:
        return msgspec.convert(stored, Queued) if stored else None
    except msgspec.ValidationError:
        raise RetroError(
            f"{folder / RECORD} is damaged", f"Delete {folder}, and queue the session again."
        ) from None
