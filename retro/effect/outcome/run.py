"""`retro outcome`, from picking sessions to proposing what their fate teaches."""

import time
from dataclasses import replace
from typing import NamedTuple

from retro.core.errors import RetroError
from retro.core.records.session import Unread
from retro.core.workspace import Workspace
from retro.effect.outcome.findings import find_lessons
from retro.effect.outcome.follow import Followed, follow
from retro.extract.traces.store import all_traces
from retro.extract.traces.trace import Trace
from retro.proposals.process import Processed, process
from retro.sessions.select import Picked, Selection, select
from retro.sessions.window import start_of

USUAL_WINDOW = "30d"


class Outcome(NamedTuple):
    sessions: int
    commits: list[Followed]
    not_checked: list[str]
    processed: Processed
    unread: Unread
    empty_note: str


def outcome(ws: Workspace, selection: Selection, client: str | None, review_only: bool) -> Outcome:
    """With no `client`, only the facts."""
    ws.repo.require_ready()
    ws.require_base()
    if not (selection.names or selection.current or selection.since) and selection.hours is None:
        selection = replace(selection, since=USUAL_WINDOW)
    picked, traces, wanted = _sessions(ws, selection)
    followed, not_checked = follow(ws, traces, wanted)
    lessons = find_lessons(ws, client, followed, picked.refs) if client else []
    processed = process(ws, lessons, judge=client, write=not review_only) if lessons else Processed([])
    return Outcome(len(wanted), followed, not_checked, processed, picked.unread, picked.empty_note)


def _sessions(ws: Workspace, selection: Selection) -> tuple[Picked, list[Trace], set[str]]:
    """Sessions whose logs are gone are taken from their traces."""
    try:
        picked = select(ws, selection)
    except RetroError:
        traces = all_traces(ws)
        named = [
            {trace.session for trace in traces if trace.session.startswith(name)} for name in selection.names
        ]
        if not named or any(len(sessions) != 1 for sessions in named):
            raise
        return Picked(()), traces, set().union(*named)
    traces, wanted = all_traces(ws, picked.refs), {ref.parent or ref.id for ref in picked.refs}
    start = start_of(selection.hours, selection.since, time.time())
    if start is not None and not (selection.names or selection.current or selection.agents):
        wanted |= {trace.session for trace in traces if trace.ended >= start}
    return picked, traces, wanted
