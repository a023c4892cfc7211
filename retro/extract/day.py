"""The day as `--thorough` describes it: its shape, its mistakes, and what is open or blocked."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from pathlib import Path

from retro.core.records.session import Moment, Session
from retro.core.redact import Redactor
from retro.core.workspace import Workspace
from retro.sessions.belonging import project_of
from retro.sessions.moments.failures import failed
from retro.sessions.moments.timeline import Timeline

SHAPE = "The day's shape"
MISTAKES = "Mistakes and corrections"
LOOPS = "Open loops"
BLOCKERS = "Blockers"
NOTE = "Daily note"
MISTAKE_KINDS = ("correction", "unverified", "replan")
MOST_LINES = 25  # under one heading
MOST_NOTES = 7
NOTE_BYTES = 64_000
_UNCHECKED = re.compile(r"\[ \]\s*|todo\b:?\s*|open:\s*", re.IGNORECASE)
_BLOCKED = re.compile(r"\bblock(?:ed|er|ers)\b|\bwaiting (?:on|for)\b", re.IGNORECASE)
_NO_ACCESS = re.compile(
    r"permission denied|not permitted|unauthori[sz]ed|forbidden|authentication|rate limit|connection refused"
    r"|could not resolve host|\b40[13]\b",
    re.IGNORECASE,
)


def describe(ws: Workspace, scanned: Iterable[tuple[Session, Sequence[Moment]]]) -> dict[str, list[str]]:
    """Redacted lines by heading, for the buffer alone: they quote the sessions."""
    redactor = Redactor(ws.config, ws.user)
    day: dict[str, list[str]] = {SHAPE: [], MISTAKES: [], LOOPS: [], BLOCKERS: []}
    dates = {date.today()}
    for session, moments in scanned:
        if session.mode != "subagent" and session.events:
            timeline = Timeline(session)
            day[SHAPE].append(_shape(timeline, moments, redactor))
            day[MISTAKES] += (
                _line(moment, moment.kind) for moment in moments if moment.kind in MISTAKE_KINDS
            )
            day[LOOPS] += _open_loops(timeline, moments, redactor)
            if session.ended:
                dates.add(_local(session.ended).date())
        day[BLOCKERS] += (_line(moment, moment.how or moment.kind) for moment in moments if _blocks(moment))
    for path in _daily_notes(ws, dates):
        for heading, text in _note_lines(path):
            day.setdefault(heading, []).append(f"{path.name}: {redactor.excerpt(text)}")
    return {heading: _latest(lines) for heading, lines in day.items()}


def _latest(lines: list[str]) -> list[str]:
    left_out = len(lines) - MOST_LINES
    return [f"({left_out} earlier ones are left out)", *lines[-MOST_LINES:]] if left_out > 0 else lines


def _local(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds).astimezone()


def _line(moment: Moment, label: str) -> str:
    return f"{moment.at.session[:8]}:{moment.at.line} {label}: {moment.excerpt}"


def _shape(timeline: Timeline, moments: Sequence[Moment], redactor: Redactor) -> str:
    session = timeline.session
    span = ""
    if session.started and session.ended:
        span = f"{_local(session.started):%Y-%m-%d %H:%M}–{_local(session.ended):%H:%M} "
    task = session.title or (session.events[timeline.humans[0]].text if timeline.humans else "no prompt")
    edited = {step.event.path for step in timeline.steps if step.event.action == "edit"}
    kinds = Counter(moment.kind for moment in moments)
    counts = (
        f"agent time {_duration(timeline.cost(0, len(session.events) - 1).seconds)}",
        f"messages {len(timeline.humans)}",
        f"calls {len(timeline.steps)}",
        f"files edited {len(edited)}",
        f"corrections {kinds['correction']}",
        f"errors {kinds['error']}",
    )
    place = redactor.excerpt(f"{session.ref.agent} in {project_of(session.ref.cwd) or 'an unknown folder'}")
    return f"{span}{place}: {redactor.excerpt(task, 80)} ({', '.join(counts)})"


def _open_loops(timeline: Timeline, moments: Sequence[Moment], redactor: Redactor) -> Iterator[str]:
    """What the log ends on: a command still failing, a to-do not done, words with no answer."""
    session = timeline.session
    last_runs = {step.name: step for step in timeline.steps if step.commands and not step.looks_up}
    failing = {step.at for step in last_runs.values() if failed(step)}
    for moment in moments:
        if moment.kind == "error" and moment.event in failing:
            yield _line(moment, "last run failed")
    for line, task in _unfinished_tasks(session):
        yield f"{session.ref.id[:8]}:{line} not done: {redactor.excerpt(task)}"
    turns = [event for event in session.events if event.kind in ("human", "assistant", "call")]
    last = turns[-1] if turns else None
    if last and last.kind == "human":
        yield f"{session.ref.id[:8]}:{last.line} not answered: {redactor.excerpt(last.text)}"
    elif last and last.kind == "assistant" and last.text.rstrip().endswith(("?", "？")):
        question = last.text.rstrip().rpartition("\n")[2]
        yield f"{session.ref.id[:8]}:{last.line} the agent asked: {redactor.excerpt(question)}"


def _unfinished_tasks(session: Session) -> Iterator[tuple[int, str]]:
    """From the last to-do list that the agent wrote."""
    for event in reversed(session.events):
        tasks = (event.input or {}).get("todos") or (event.input or {}).get("plan")
        if isinstance(tasks, list):
            for task in tasks:
                if isinstance(task, dict) and task.get("status") in ("pending", "in_progress"):
                    yield event.line, str(task.get("content") or task.get("step") or task.get("description"))
            return


def _blocks(moment: Moment) -> bool:
    if moment.kind == "error":
        return bool(_NO_ACCESS.search(moment.excerpt))
    return moment.kind == "block" or (moment.kind == "refusal" and moment.how != "user-rejected")


def _daily_notes(ws: Workspace, dates: set[date]) -> list[Path]:
    """`YYYY-MM-DD.md` in the memory folder or in OpenClaw's. A link in a clone could point anywhere."""
    folders, roots = [], [ws.user.home / ".openclaw"]
    if ws.checkout:
        memory = ws.checkout.root / ws.config.memory_dir
        folders += [memory, memory / "daily", memory / "working"]
        roots.append(ws.checkout.root)
    folders.append(ws.user.home / ".openclaw/workspace/memory")
    notes = []
    for day in sorted(dates)[-MOST_NOTES:]:
        for folder in dict.fromkeys(folders):
            path = folder / f"{day}.md"
            if path.is_file() and any(path.resolve().is_relative_to(root.resolve()) for root in roots):
                notes.append(path)
    return notes


def _note_lines(path: Path) -> Iterator[tuple[str, str]]:
    try:
        with path.open("rb") as note:
            text = note.read(NOTE_BYTES).decode("utf-8-sig", "replace")
    except OSError as error:
        yield NOTE, f"could not be read ({error.strerror})"
        return
    for line in text.splitlines():
        entry = line.strip().lstrip("-*+ ")
        if unchecked := _UNCHECKED.match(entry):
            yield LOOPS, entry[unchecked.end() :]
        elif entry and not entry.startswith("#"):
            yield BLOCKERS if _BLOCKED.search(entry) else NOTE, entry


def _duration(seconds: float) -> str:
    return f"{max(round(seconds), 1)} s" if seconds < 90 else f"{round(seconds / 60)} min"
