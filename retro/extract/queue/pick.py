"""Which session `retro prompt` means."""

from pathlib import Path

from retro.core.errors import Exit, RetroError
from retro.core.workspace import Workspace
from retro.extract.queue import store
from retro.extract.queue.store import Queued
from retro.sessions.select import Selection, select


def pick(ws: Workspace, name: str | None, current: bool) -> Queued | None:
    """The session named, which is queued if it was not. With none, the oldest that waits."""
    if name and store.matching(ws, name):
        return store.find(ws, name)
    if not (name or current):
        queued = store.entries(ws)
        return next(iter([entry for entry in queued if _is_here(ws, entry)] or queued), None)
    picked = select(ws, Selection(names=(name,) if name else (), current=current))
    refs = [ref for ref in picked.refs if not ref.parent] or picked.refs
    if len(refs) != 1:
        problem = picked.empty_note or f"`{name}` does not name one session"
        raise RetroError(problem, "Give its id; see `retro sessions`.", Exit.USAGE)
    return store.keep(ws, refs[0], "named")


def _is_here(ws: Workspace, entry: Queued) -> bool:
    roots = (ws.checkout.root, ws.checkout.main_root) if ws.checkout else ()
    return any(Path(entry.project).is_relative_to(root) for root in roots)
