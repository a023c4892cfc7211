"""A session as a fresh agent sees it: every message of the person's, and each moment in its context."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from retro.agents.prompt import quoted
from retro.core.records.session import Cost, Event, Moment, Session
from retro.core.redact import Redactor

# Characters kept of a text's start and end.
PERSON_LIMITS = (2400, 600)
AGENT_LIMITS = (220, 330)
CALL_LIMITS = (160, 60)
OUTPUT_LIMITS = (160, 160)
# Redacted beyond each cut, so that a secret which straddles it is still recognised.
REDACTION_MARGIN = 4000
GAP = " [...] "

STEPS_BEFORE_MESSAGE = 3
STEPS_AFTER_MESSAGE = 1
STEPS_AFTER_MOMENT = 3
SHOWN_KINDS = ("human", "assistant", "call", "interruption", "skill")
FAILURES = ("error", "hook", "rule", "automode-blocked")
CARRIERS = {"rejection": "refusing that call", "typed-answer": "answering a question"}


@dataclass(frozen=True)
class Entry:
    event: Event
    text: str  # redacted and shortened: all that the agent sees of the event
    shown: str
    notable: bool  # the person's, or a moment; the rest is context
    cost: Cost


def digest(session: Session, moments: Sequence[Moment], redactor: Redactor) -> list[Entry]:
    """The entries, in the order of their lines."""
    if session.own:
        return []
    events = session.events
    marks: dict[int, list[Moment]] = defaultdict(list)
    # The agent reads the person's words for itself: a detector's guess would only bias it.
    for moment in moments:
        if events[moment.event].kind != "human":
            marks[moment.event].append(moment)
    steps = [at for at, event in enumerate(events) if event.kind in SHOWN_KINDS]
    chosen = {steps[step] for step in _chosen(events, steps, marks) if 0 <= step < len(steps)}
    costs = {moment.event: moment.cost for moment in sorted(moments, key=lambda x: x.cost.seconds)}
    ordered = sorted(chosen, key=lambda at: (events[at].line, at))
    return [_entry(events[at], marks.get(at, []), costs.get(at, Cost()), redactor) for at in ordered]


def _chosen(events: Sequence[Event], steps: list[int], marks: dict[int, list[Moment]]) -> Iterator[int]:
    last_prose = -1
    for step, at in enumerate(steps):
        if events[at].kind == "human":
            yield last_prose
            yield from range(step - STEPS_BEFORE_MESSAGE, step + STEPS_AFTER_MESSAGE + 1)
        elif at in marks:
            yield from range(step, step + STEPS_AFTER_MOMENT + 1)
            yield from (_end_of_search(events, steps, step, moment) for moment in marks[at])
        if events[at].kind == "assistant":
            last_prose = step
    yield last_prose


def _end_of_search(events: Sequence[Event], steps: list[int], start: int, moment: Moment) -> int:
    """The step that ended a long search: it shows what was being looked for."""
    later = range(start, len(steps)) if moment.kind == "search" else ()
    return next((step for step in later if events[steps[step]].action not in ("read", "search")), start)


def _entry(event: Event, moments: list[Moment], cost: Cost, redactor: Redactor) -> Entry:
    notes = "".join(f" ({_note(moment)})" for moment in moments)
    if event.kind == "call":
        text, body = _call(event, bool(moments), redactor)
    elif event.kind == "human":
        text = _shortened(event.text, PERSON_LIMITS, redactor)
        how = f", {CARRIERS[event.carrier]}" if event.carrier in CARRIERS else ""
        body = f"PERSON{how}: {quoted(text)}"
    elif event.kind == "assistant":
        text = _shortened(event.text, AGENT_LIMITS, redactor)
        body = f"agent: {quoted(text)}"
    elif event.kind == "skill":
        text = _shortened(event.tool, CALL_LIMITS, redactor)
        body = f"skill loaded: {quoted(text)}"
    else:
        text = body = "interrupted by the person"
    notable = event.kind == "human" or bool(moments)
    return Entry(event, text, f"L{event.line} {body}{notes}", notable, cost)


def _call(event: Event, marked: bool, redactor: Redactor) -> tuple[str, str]:
    given = json.dumps(dict(event.input or {}), ensure_ascii=False, default=str)
    subject = _shortened(f"{event.tool} {_subject(event) or given}", CALL_LIMITS, redactor)
    telling = event.outcome in FAILURES or (marked and event.action == "shell" and event.outcome == "ok")
    output = _shortened(event.text, OUTPUT_LIMITS, redactor) if telling else ""
    body = f"call: {quoted(subject)} -> {event.outcome}" + (f" {quoted(output)}" if output else "")
    return f"{subject} {event.outcome} {output}", body


def _subject(event: Event) -> str:
    """The command or the file, and for an edit how its new text begins."""
    given = event.input or {}
    written = next((given[key] for key in ("new_string", "newText", "content") if key in given), "")
    name = event.path.replace("\\", "/").rpartition("/")[2] if written else event.path
    return f"{event.command or name} {written}".strip()


def _note(moment: Moment) -> str:
    times = f" x{moment.times}" if moment.times > 1 else ""
    seconds = f", {moment.cost.seconds:.0f} s" if moment.kind == "slow" else ""
    return f"{moment.kind}{times}{seconds}"


def _shortened(text: str, limits: tuple[int, int], redactor: Redactor) -> str:
    head, tail = limits
    if len(text) > head + tail + 2 * REDACTION_MARGIN:
        start, end = text[: head + REDACTION_MARGIN], text[-tail - REDACTION_MARGIN :]
        return " ".join((redactor.clean(start)[:head] + GAP + redactor.clean(end)[-tail:]).split())
    clean = " ".join(redactor.clean(text).split())
    return clean if len(clean) <= head + tail + len(GAP) else clean[:head] + GAP + clean[-tail:]
