"""Run every detector over the chosen sessions: on every core, oldest first, and each record only once."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple
from zlib import crc32

from retro.core.records.session import Event, Moment, Session, SessionRef
from retro.core.redact import Redactor
from retro.core.workspace import Workspace
from retro.sessions import catalog, pool
from retro.sessions.moments import conduct, effort, failures, people
from retro.sessions.moments.corrections import Judgement, judge_messages
from retro.sessions.moments.people import REPEATED_PROMPTS, prompts_of
from retro.sessions.moments.timeline import Found, Timeline, evidence
from retro.sessions.totals import Totals, totals_of

OUTPUT_CHARS = 8000  # of a call's output, its start and end are kept

EXCERPT_CHARS = 160
FIRST_PART_CHARS = 64
KINDS = (
    *("correction", "preference", "interruption", "refusal", "error", "retry", "search", "slow", "stop"),
    *("block", "rework", "reread", "polling", "repeat", "repeated-prompt", "unused-skill", "unverified"),
    *("replan", "deprecation"),
)
DETECTORS = (
    people.interruptions,
    people.stops,
    people.approvals,
    people.repeated_prompts,
    people.unused_skills,
    failures.failures,
    failures.retries,
    effort.searches,
    effort.slow_steps,
    effort.rework,
    effort.rereads,
    effort.repeats,
    conduct.unverified_claims,
    conduct.changes_of_plan,
    conduct.deprecations,
)


class Scanned(NamedTuple):
    session: Session
    moments: tuple[Moment, ...]
    totals: Totals  # of the whole log, a fork's copied records included
    marks: frozenset[int]  # one for each record
    prompts: dict[str, tuple[int, Event]]  # by wording, the prompts that no moment calls repeated yet


def scan(ws: Workspace, refs: Sequence[SessionRef]) -> Iterator[tuple[Session, tuple[Moment, ...]]]:
    """Each session, without what a fork copied from an earlier one. retro's own are left out."""
    return ((scanned.session, scanned.moments) for scanned in survey(ws, refs, keep_events=True))


def survey(ws: Workspace, refs: Sequence[SessionRef], keep_events: bool = False) -> Iterator[Scanned]:
    """Like `scan`, but with no `keep_events` only counts and moments cross between processes."""
    job = _Job(Redactor(ws.config, ws.user), keep_events)
    known: set[int] = set()
    typed: Counter[str] = Counter()
    oldest_first = sorted(refs, key=lambda ref: ref.modified)
    for scanned in pool.each(job, oldest_first, "Reading sessions", ws.progress):
        if scanned.session.own:
            continue
        if not known.isdisjoint(scanned.marks):
            scanned = job.without(scanned, known)
        known |= scanned.marks
        typed.update(scanned.prompts.keys())
        yield _with_repeated_prompts(scanned, typed, job.redactor)


@dataclass(frozen=True)
class _Job:
    redactor: Redactor
    keep_events: bool

    def __call__(self, ref: SessionRef) -> Scanned:
        session = catalog.read(ref, OUTPUT_CHARS)
        moments = () if session.own else find_moments(session, self.redactor)
        return self._scanned(session, moments, totals_of(session))

    def without(self, scanned: Scanned, known: set[int]) -> Scanned:
        """A fork again, without its copies. Its messages are still judged with what came before them."""
        if scanned.marks <= known:
            return self._scanned(replace(scanned.session, events=()), (), scanned.totals)
        whole = scanned.session if self.keep_events else catalog.read(scanned.session.ref, OUTPUT_CHARS)
        kept = [at for at, event in enumerate(whole.events) if _mark(event) not in known]
        judged = judge_messages(whole)
        judgements = {now: judged[at] for now, at in enumerate(kept) if at in judged}
        session = replace(whole, events=tuple(whole.events[at] for at in kept))
        return self._scanned(session, find_moments(session, self.redactor, judgements), scanned.totals)

    def _scanned(self, session: Session, moments: tuple[Moment, ...], totals: Totals) -> Scanned:
        events = session.events
        places = prompts_of(events) if session.mode == "interactive" else {}
        prompts = {key: (at[0], events[at[0]]) for key, at in places.items() if len(at) < REPEATED_PROMPTS}
        marks = frozenset(filter(None, map(_mark, events)))
        return Scanned(
            session if self.keep_events else replace(session, events=()), moments, totals, marks, prompts
        )


def _mark(event: Event) -> int:
    """The same for a record and a fork's copy of it, in any process; 0 for one that every session keeps."""
    identified = event.record or (event.carrier == "queue-only" and event.time)
    if not identified or event.kind in ("loaded", "skill"):
        return 0
    content = event.text[:40] if event.kind == "human" else event.command[:40]
    return int((event.time or 0) * 1000) << 32 | crc32(f"{event.record}{content}".encode())


def _with_repeated_prompts(scanned: Scanned, typed: Counter[str], redactor: Redactor) -> Scanned:
    """Add a moment for each prompt that has now been typed in several sessions."""
    habits = [
        Moment(
            "repeated-prompt",
            evidence(scanned.session, event),
            at,
            redactor.excerpt(event.text),
            how="across-sessions",
            times=typed[wording],
        )
        for wording, (at, event) in scanned.prompts.items()
        if typed[wording] == REPEATED_PROMPTS
    ]
    return scanned._replace(
        moments=tuple(sorted((*scanned.moments, *habits), key=lambda moment: moment.event))
    )


def find_moments(
    session: Session, redactor: Redactor, judgements: Mapping[int, Judgement] | None = None
) -> tuple[Moment, ...]:
    """In the order of the log. `judgements` are those of the person's messages, where known already."""
    timeline = Timeline(session)
    if judgements is None:
        judgements = judge_messages(session) if timeline.humans else {}
    found = list(people.judged(timeline, judgements))
    for detector in DETECTORS:
        found += detector(timeline)
    found.sort(key=lambda one: one.at)
    subjects = {subject: redactor.excerpt(subject) for subject in {one.subject for one in found} if subject}
    return tuple(
        _moment(session, one, _excerpt(one, redactor), subjects.get(one.subject, "")) for one in found
    )


def _excerpt(found: Found, redactor: Redactor) -> str:
    if not found.then:
        return redactor.excerpt(found.text, EXCERPT_CHARS)
    first = redactor.excerpt(found.text, FIRST_PART_CHARS) + " → "
    return first + redactor.excerpt(found.then, EXCERPT_CHARS - len(first))


def _moment(session: Session, found: Found, excerpt: str, subject: str) -> Moment:
    at = evidence(session, session.events[found.at])
    return Moment(found.kind, at, found.at, excerpt, found.how, subject, found.times, found.cost, found.score)
