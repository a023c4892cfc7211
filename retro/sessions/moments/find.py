"""Run every detector over a session, and redact what they find."""

from collections.abc import Mapping

from retro.core.records.session import Event, Evidence, Moment, Session
from retro.core.redact import Redactor
from retro.sessions.moments import conduct, effort, failures, people
from retro.sessions.moments.corrections import Judgement, judge_messages
from retro.sessions.moments.timeline import Found, Timeline
from retro.sessions.window import utc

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


def evidence(session: Session, event: Event) -> Evidence:
    time = utc(event.time) if event.time else None
    ref = session.ref
    return Evidence(ref.id, event.line, event.record, time, str(ref.path), ref.agent)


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
