"""Pick the sessions for a sweep, and stream them while keeping only what later stages need."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from retro.core.records.lesson import Findings, Lesson, OpenQuestion
from retro.core.records.session import Evidence, Moment, Session, SessionRef, Unread
from retro.core.workspace import Workspace
from retro.extract.cursor import Mark, read_cursor
from retro.extract.spotlight import bearing_on
from retro.extract.traces.store import keep_trace
from retro.sessions.moments.scan import scan
from retro.sessions.select import Selection, key, select
from retro.sessions.unread import total

Scanned = tuple[Session, Sequence[Moment]]
Found = TypeVar("Found", Lesson, OpenQuestion)
NOTHING_NEW = "Nothing is new since the last sweep; `--hours 4` reads those sessions again."


@dataclass
class Reading:
    """The sessions of one sweep. Its counts fill in as `stream` is consumed."""

    ws: Workspace
    refs: Sequence[SessionRef]
    empty_note: str
    problem: str = ""
    earlier: dict[str, Mark] = field(default_factory=dict)  # where to read on from
    outlines: dict[SessionRef, Session] = field(default_factory=dict)
    kinds: Counter[str] = field(default_factory=Counter)
    bearing: list[Moment] = field(default_factory=list)  # of a spotlight
    unread_parts: list[Unread] = field(default_factory=list)
    began: float | None = None  # set where this sweep takes all that is new
    ours: bool = False  # whether they were picked as this repository's
    named: bool = False  # whether the person named them outright
    blank: int = 0  # sessions of which nothing could be used

    def stream(self) -> Iterator[Scanned]:
        for session, moments in scan(self.ws, self.refs):
            self.outlines[session.ref] = _outline(session)
            self.unread_parts.append(session.unread)
            keep_trace(self.ws, session, moments, self.ours)
            self.blank += not session.events and session.unread != Unread()
            if self.problem:
                moments = bearing_on(self.problem, session, moments)
                self.bearing += moments
            self.kinds.update(m.kind for m in moments if m.at.line > self.start_of(session.ref))
            # A fresh agent may see a bearing that matching words does not.
            if moments or not self.problem or self.named:
                yield session, moments

    def skip_what_was_read(self, marks: Mapping[str, Mark], extractor: str) -> None:
        """An extractor that the person names reads again what another one has read."""
        self.earlier = {name: mark for name, mark in marks.items() if extractor in ("auto", mark.extractor)}
        sizes = {name: mark.size for name, mark in self.earlier.items()}
        new = [ref for ref in self.refs if sizes.get(key(ref)) != ref.size]
        if self.refs and not new:
            self.empty_note = NOTHING_NEW
        self.refs = new

    def start_of(self, ref: SessionRef) -> int:
        mark = self.earlier.get(key(ref))
        return mark.line if mark and mark.size <= ref.size else 0

    def only_new(self, findings: Findings) -> Findings:
        """Whole sessions are read, since a fix may follow an old failure; old findings end here."""
        starts = {(str(ref.path), ref.id): self.start_of(ref) for ref in self.refs}
        bearing = {(moment.at.session, moment.at.line) for moment in self.bearing}

        def wanted(evidence: Sequence[Evidence]) -> bool:
            return any(at.line > starts.get((at.path, at.session), 0) for at in evidence)

        def on_topic(evidence: Sequence[Evidence]) -> bool:
            return not self.problem or any((at.session, at.line) in bearing for at in evidence)

        def only(found: Sequence[Found]) -> tuple[Found, ...]:
            return tuple(each for each in found if wanted(each.evidence) and on_topic(each.evidence))

        return Findings(
            only(findings.lessons), only(findings.open_questions), findings.dropped, only(findings.possible)
        )

    @property
    def unread(self) -> Unread:
        return total(self.unread_parts)

    @property
    def main_sessions(self) -> list[Session]:
        """Those that a person started; a subagent's log counts only where it stands alone."""
        sessions = list(self.outlines.values())
        return [session for session in sessions if session.mode != "subagent"] or sessions

    @property
    def failed(self) -> bool:
        """Whether there were logs, and none of them could be read."""
        return bool(self.blank or self.unread.unreadable) and self.blank == len(self.outlines)


def start_reading(ws: Workspace, selection: Selection, extractor: str, problem: str, whole: bool) -> Reading:
    """With no session or window named, skip what earlier sweeps have read, unless `whole`."""
    began = time.time()
    marks, swept_at = read_cursor(ws.repo)
    # Until a plain sweep has run, it is still the first run, whatever was swept by name.
    sizes = {name: mark.size for name, mark in marks.items()} if swept_at else None
    picked = select(ws, selection, sizes, swept_at)
    reading = Reading(ws, picked.refs, picked.empty_note, problem, unread_parts=[picked.unread])
    reading.ours = not (selection.names or selection.any_project)
    reading.named = bool(selection.names or selection.current)
    if not reading.named and selection.hours is None and selection.since is None:
        reading.began = None if selection.agents else began
        reading.skip_what_was_read({} if problem or whole else marks, extractor)
    return reading


def _outline(session: Session) -> Session:
    """What finding a cause needs: what was loaded, and which files were touched."""
    events = (
        event if event.kind != "call" else event._replace(text="", input=None)
        for event in session.events
        if event.kind in ("loaded", "skill") or event.action in ("read", "edit", "skill")
    )
    return replace(session, events=tuple(events))
