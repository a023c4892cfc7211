"""What a reviewer is shown of a proposal: its diff, and its evidence as the logs still have it."""

from collections.abc import Sequence
from typing import NamedTuple

from retro.core.records.lesson import Lesson
from retro.core.records.session import Event, Evidence, Session
from retro.core.redact import Redactor
from retro.core.workspace import Workspace
from retro.memory.cause import read_again
from retro.proposals import ledger
from retro.proposals.message import SHARED_TRAILER
from retro.proposals.records import record_path
from retro.proposals.survey import Survey

GONE = "(the log is no longer here)"


class Change(NamedTuple):
    patch: str
    compare: str  # the range that `git diff` takes


def change_of(ws: Workspace, lesson: Lesson, sharing: Sequence[Lesson] = ()) -> Change | None:
    """The branch's own diff: without the records, and without a parent commit that it shares."""
    home = ledger.home_of(ws, lesson) if lesson.branch else ws
    survey = Survey(home)
    entry = survey.entries().get(lesson.id)
    if entry is None or not (branch := entry.lesson.branch):
        return None
    repo, tip, base = home.repo, survey.tips[branch], survey.commit_of(entry.base)
    shared = repo.git("rev-list", "-1", "--fixed-strings", f"--grep={SHARED_TRAILER}", tip, f"^{base}")
    start = shared or repo.maybe("merge-base", base, tip) or base
    hidden = [f":(exclude,literal){record_path(home.config, x.id)}" for x in (lesson, *sharing)]
    options = ("-c", "core.quotePath=false", "diff-tree", "-p", "--no-renames", "--no-ext-diff", "--no-color")
    patch = repo.raw(*options, start, tip, "--", *hidden).decode("utf-8", "replace")
    return Change(patch, f"{entry.base}...{branch}")


class Excerpts:
    """Redacted words for pointers. Each log is read once."""

    def __init__(self, ws: Workspace) -> None:
        self.ws, self.redactor = ws, Redactor(ws.config, ws.user)
        self.sessions: dict[tuple[str, str], Session | None] = {}

    def at(self, place: Evidence) -> str:
        key = place.path, place.session
        if key not in self.sessions:
            self.sessions[key] = read_again(self.ws, place)
        session = self.sessions[key]
        event = _cited(session, place) if session else None
        return self.redactor.excerpt(_words(event)) if event else GONE


def _cited(session: Session, place: Evidence) -> Event | None:
    """The record's id finds it even in a log that was rewritten. A person's words come first."""
    on_line = [event for event in session.events if place.line in (event.line, event.result_line)]
    by_record = [event for event in session.events if place.record and event.record == place.record]
    return min(by_record or on_line, key=lambda event: event.kind != "human", default=None)


def _words(event: Event) -> str:
    if event.kind != "call":
        return event.text or f"({event.kind})"
    doing = event.command or f"{event.tool} {event.path}".strip()
    return doing if event.outcome == "ok" else f"{doing} ({event.outcome}) {event.text}"
