"""The sessions of one sweep: which they are, how far earlier sweeps read them, and what they hold."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

from retro.core.git.repo import Repo
from retro.core.records.lesson import Findings, Lesson, OpenQuestion
from retro.core.records.session import Evidence, Moment, Session, SessionRef, Unread
from retro.core.redact import Redactor
from retro.core.store import SWEEPS
from retro.core.workspace import Workspace
from retro.extract.extraction import choose_clients, reads_shared_text
from retro.extract.llm.digest import Digest
from retro.extract.llm.gather import digest_session
from retro.extract.spotlight import bearing_on
from retro.extract.traces.store import keep_trace
from retro.sessions.moments.scan import scan
from retro.sessions.select import Selection, key, select
from retro.sessions.totals import total_unread

Scanned = tuple[Session, Sequence[Moment]]
Found = TypeVar("Found", Lesson, OpenQuestion)
NOTHING_NEW = "Nothing is new since the last sweep; `--hours 4` reads those sessions again."


class Mark(NamedTuple):
    size: int
    line: int
    extractor: str


class Cursor(NamedTuple):
    marks: dict[str, Mark]  # by session key
    swept_at: float | None  # when the last sweep with no session or window named began


def read_cursor(repo: Repo) -> Cursor:
    stored = SWEEPS.read(repo)
    return Cursor({key: Mark(**mark) for key, mark in stored.get("sessions", {}).items()}, stored.get("time"))


def advance(repo: Repo, marks: Mapping[str, Mark], swept_at: float | None) -> None:
    if not marks:
        return
    with SWEEPS.changing(repo) as stored:
        stored.setdefault("sessions", {}).update({key: mark._asdict() for key, mark in marks.items()})
        stored["time"] = swept_at or stored.get("time")


@dataclass(frozen=True)
class Window:
    refs: Sequence[SessionRef]  # oldest first
    empty_note: str = ""
    unread: Unread = field(default_factory=Unread)
    starts: Mapping[SessionRef, int] = field(default_factory=dict)  # the last line that was read before
    began: float | None = None  # set where this sweep takes all that is new
    first_run: bool = False
    ours: bool = False  # whether they were picked as this repository's


def pick_window(ws: Workspace, selection: Selection, extractor: str, whole: bool, can_ask: bool) -> Window:
    """With no session or span of time named, skip what earlier sweeps have read, unless `whole`."""
    cursor = read_cursor(ws.repo)
    # A person who tried retro with no model, and now has one, expects it to read the same history.
    is_all_builtin = {mark.extractor for mark in cursor.marks.values()} == {"builtin"}
    if is_all_builtin and reads_shared_text(ws, extractor, can_ask):
        history = _window_after(Cursor({}, None), ws, selection, extractor, whole)
        choice = choose_clients(ws, history.refs, extractor)
        if choice.agreed or (can_ask and choice.unasked):
            return history
    return _window_after(cursor, ws, selection, extractor, whole)


def _window_after(cursor: Cursor, ws: Workspace, selection: Selection, extractor: str, whole: bool) -> Window:
    began = time.time()
    marks, swept_at = cursor
    # Until a plain sweep has run, it is still the first run, whatever was swept by name.
    sizes = {name: mark.size for name, mark in marks.items()} if swept_at else None
    picked = select(ws, selection, sizes, swept_at)
    ours = not (selection.names or selection.any_project)
    window = Window(picked.refs, picked.empty_note, picked.unread, ours=ours)
    if selection.names or selection.current or (selection.hours, selection.since) != (None, None):
        return window
    refs, starts = [], {}
    for ref in picked.refs:
        mark = None if whole else marks.get(key(ref))
        # An extractor that the person names reads again what another one has read.
        if mark and extractor in ("auto", mark.extractor) and mark.size <= ref.size:
            if mark.size == ref.size:
                continue
            starts[ref] = mark.line
        refs.append(ref)
    return replace(
        window,
        refs=refs,
        starts=starts,
        empty_note=NOTHING_NEW if picked.refs and not refs else picked.empty_note,
        began=None if selection.agents else began,
        first_run=swept_at is None,
    )


class Reader:
    """Streams a window's sessions, and keeps only what later stages need of each, unless `keep_whole`."""

    def __init__(self, ws: Workspace, window: Window, problem: str = "", keep_whole: bool = False) -> None:
        self.ws, self.window, self.problem, self.keep_whole = ws, window, problem, keep_whole
        self.sessions: dict[SessionRef, Session] = {}
        self.moments: dict[SessionRef, Sequence[Moment]] = {}
        self._blank: set[SessionRef] = set()  # of which nothing could be used

    def digests(self, refs: Iterable[SessionRef]) -> list[Digest]:
        """For a model: what is new in each session, the oldest first."""
        redactor = Redactor(self.ws.config, self.ws.user)
        return [
            digest_session(session, moments, redactor).cut(self._start(session.ref) + 1, session.last_line)
            for session, moments in self._scan(refs)
        ]

    def stream(self, refs: Iterable[SessionRef]) -> Iterator[Scanned]:
        """For `builtin`: whole sessions, since a fix may follow an old failure. See `only_new`."""
        for session, moments in self._scan(refs):
            if self.moments[session.ref] or not self.problem:
                yield session, self.moments[session.ref] if self.problem else moments

    def only_new(self, findings: Findings) -> Findings:
        """Without what an earlier sweep has found, or what does not bear on a spotlight's problem."""
        starts = {(str(ref.path), ref.id): line for ref, line in self.window.starts.items()}
        bearing = {(moment.at.session, moment.at.line) for moment in self.bearing}

        def is_wanted(evidence: Sequence[Evidence]) -> bool:
            if self.problem:
                return any((pointer.session, pointer.line) in bearing for pointer in evidence)
            return any(pointer.line > starts.get((pointer.path, pointer.session), 0) for pointer in evidence)

        def only(found: Sequence[Found]) -> tuple[Found, ...]:
            return tuple(each for each in found if is_wanted(each.evidence))

        return replace(
            findings,
            lessons=only(findings.lessons),
            open_questions=only(findings.open_questions),
            possible=only(findings.possible),
        )

    def mark_read(self, extractors: Mapping[SessionRef, str], caught_up: bool) -> None:
        """Only if `caught_up` may the next sweep pass over what is older than this one."""
        marks = {
            key(ref): Mark(ref.size, self.sessions[ref].last_line, extractor)
            for ref, extractor in extractors.items()
            if ref in self.sessions
        }
        advance(self.ws.repo, marks, self.window.began if caught_up else None)

    @property
    def main_sessions(self) -> list[Session]:
        """Those that a person started; a subagent's log counts only where it stands alone."""
        sessions = sorted(self.sessions.values(), key=lambda session: session.ref.modified)
        return [session for session in sessions if session.mode != "subagent"] or sessions

    @property
    def bearing(self) -> list[Moment]:
        """The moments that bear on a spotlight's problem."""
        return [moment for moments in self.moments.values() for moment in moments] if self.problem else []

    @property
    def moment_counts(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for ref, moments in self.moments.items():
            counts.update(moment.kind for moment in moments if moment.at.line > self._start(ref))
        return counts

    @property
    def unread(self) -> Unread:
        return total_unread([self.window.unread, *(session.unread for session in self.sessions.values())])

    @property
    def failed(self) -> bool:
        """Whether there were logs, and none of them could be read."""
        return bool(self._blank or self.unread.unreadable) and len(self._blank) == len(self.sessions)

    def _scan(self, refs: Iterable[SessionRef]) -> Iterator[Scanned]:
        for session, moments in scan(self.ws, list(refs)):
            ref = session.ref
            keep_trace(self.ws, session, moments, self.window.ours)
            self.sessions[ref] = session if self.keep_whole else outline(session)
            self.moments[ref] = bearing_on(self.problem, session, moments) if self.problem else moments
            if not session.events and session.unread != Unread():
                self._blank.add(ref)
            yield session, moments

    def _start(self, ref: SessionRef) -> int:
        return self.window.starts.get(ref, 0)


def outline(session: Session) -> Session:
    """What finding a cause needs: what was loaded, and which files were touched."""
    events = (
        event if event.kind != "call" else event._replace(text="", input=None)
        for event in session.events
        if event.kind in ("loaded", "skill") or event.action in ("read", "edit", "skill")
    )
    return replace(session, events=tuple(events))
