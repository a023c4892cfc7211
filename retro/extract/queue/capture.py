"""Read the logs that the hook noted, and keep those with something to learn."""

from collections import Counter
from pathlib import Path

from retro.agents import reply_cache
from retro.core.errors import RetroError
from retro.core.records.session import Session
from retro.core.store import QUEUE
from retro.core.workspace import Workspace
from retro.extract.llm.answers import covers, load_answers
from retro.extract.queue import store
from retro.extract.queue.notes import notes, queue_folder
from retro.sessions.catalog import identify, read
from retro.sessions.moments.corrections import judge_messages
from retro.sessions.moments.effort import REWORK_EDITS

FAILURE = "last-failure.txt"


def settle(ws: Workspace) -> None:
    """The hook starts this in the background. Every queue command runs it too, in case that died."""
    if not queue_folder(ws.user).exists():
        return
    with store.lock(ws):
        for note in notes(ws.user):
            try:
                _capture(ws, note)
            except (RetroError, OSError) as error:
                _remember_failure(ws, str(error))
            except Exception as error:
                # One bad log must not block the queue for good. The message could quote it.
                _remember_failure(ws, f"a bug in retro ({type(error).__name__})")
            note.unlink()
        store.prune(ws)
    reply_cache.prune(ws)


def take_failure(ws: Workspace) -> str:
    """Why the last capture that failed did so. A hook has no other way to say it."""
    file = queue_folder(ws.user) / FAILURE
    reason = file.read_text("utf-8", "replace") if file.exists() else ""
    file.unlink(missing_ok=True)
    return reason


def _remember_failure(ws: Workspace, reason: str) -> None:
    (queue_folder(ws.user) / FAILURE).write_text(reason, "utf-8", "replace")


def _capture(ws: Workspace, note: Path) -> None:
    noted = QUEUE.read_file(note)
    for ref in identify(Path(noted["log"])):
        session = read(ref)
        if not (session.own or ref.parent) and (reason := _worth_keeping(ws, session)):
            store.keep(ws, ref, reason, noted["project"] or ref.cwd)


def _worth_keeping(ws: Workspace, session: Session) -> str:
    """Why the session should be queued, or "". Lines that a model has read already do not count."""
    covered = load_answers(ws, session.ref).spans
    new = {at: event for at, event in enumerate(session.events) if not covers(covered, event.line)}
    reasons = []
    judged = judge_messages(session)
    corrections = sum(at in new and judgement.kind == "correction" for at, judgement in judged.items())
    if corrections:
        reasons.append(f"{corrections} correction{'s' * (corrections > 1)}")
    edits = Counter(event.path for event in new.values() if event.action == "edit" and event.outcome == "ok")
    most = max((times for path, times in edits.items() if path), default=0)
    if most >= REWORK_EDITS:
        reasons.append(f"a file edited {most} times")
    return ", ".join(reasons)
