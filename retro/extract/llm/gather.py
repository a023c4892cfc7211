"""Pick the entries of a session's digest. Nothing here judges what the words mean: the model does."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import PureWindowsPath
from typing import NamedTuple

from retro.core.records.session import PASTE_MARK, Cost, Event, Moment, Session
from retro.core.redact import Redactor
from retro.extract.llm import digest as kinds
from retro.extract.llm.digest import Digest, Entry, Kind, clean_text
from retro.memory.conventions import slot_of
from retro.sessions.belonging import project_of
from retro.sessions.moments.failures import CAUSE, WRAPPING, failed
from retro.sessions.moments.timeline import Step, evidence, steps_of
from retro.sessions.times import utc
from retro.sessions.tools import written_text

SHORT_MESSAGE_BYTES = 12
SUBSTANTIAL_PROSE = 110  # characters; shorter remarks between calls only announce the next one
MOST_DIAGNOSES = 6
MOST_REPORTS = 3
COMMAND_CHARACTERS = 110  # of a failed command, so that its output has room
FIX_WITHIN_STEPS = 8
FEWEST_STEPS = 3
BLOCKS = ("hook", "rule", "automode-blocked")
EFFORTS = {"slow": "slow", "search": "long search", "repeat": "typed again", "polling": "polled"}

# The commands of `gh` and `glab`, and the names of MCP tools, that fetch what reviewers wrote.
FETCHES_REVIEW = re.compile(
    r"\bgh\s+pr\s+view\b[^|;&\n]*(?:comments|reviews|\s-c\b)"
    r"|\bglab\s+mr\s+(?:view\b[^|;&\n]*(?:comments|\s-c\b)|note\s+list)"
    r"|\b(?:gh|glab)\s+api\b[^|;&\n]*/(?:comments|reviews|notes|discussions)\b"
    r"|\breviewThreads\b"
    r"|(?:get|list)_\w*(?:comments|reviews|discussions|threads)\b"
)
POSTS = re.compile(r"(?:-X|--method)[ =]?(?:POST|PATCH|PUT|DELETE)|\sbody=|\bmutation\b")
# Outputs are often cut, or passed through `jq`, so they are searched and not parsed.
COMMENT_BODY = re.compile(r'"body"\s*:\s*("(?:[^"\\]|\\.)*")')
HIDDEN_MARKUP = re.compile(r"<!--.*?-->|<details>.*?</details>|!\[[^\]]*\]\([^)]*\)", re.DOTALL)
MOST_COMMENTS = 20
MOST_CAUSE_LINES = 8
SHORT_OUTPUT = 200


class Pick(NamedTuple):
    event: int
    kind: Kind
    text: str  # not yet redacted


def digest_session(session: Session, moments: Sequence[Moment], redactor: Redactor) -> Digest:
    events, steps = session.events, steps_of(session)
    picks = [*_failures(steps, redactor, session.ref.cwd), *_tool_texts(events)]
    if session.mode != "subagent":
        picks += _conversation(events, moments)
        picks += _diagnoses(events, picks)
        picks += _effort(moments, steps)
    costs = {moment.event: moment.cost for moment in sorted(moments, key=lambda one: one.cost.seconds)}
    entries = []
    for pick in sorted(picks, key=lambda pick: (events[pick.event].line, pick.event)):
        if text := clean_text(_relative(pick.text, session.ref.cwd), pick.kind, redactor):
            pointer = evidence(session, events[pick.event])
            entries.append(Entry(pick.kind, pointer, text, costs.get(pick.event, Cost())))
    project = project_of(session.ref.cwd)
    notes = [utc(session.started)[:10] if session.started else "", project]
    if session.mode != "interactive":
        notes.append(session.mode)
    heading = redactor.excerpt(", ".join(filter(None, notes)))
    shared = bool(session.ref.published)
    return Digest(session.ref, heading, tuple(entries), (1, session.last_line), project, shared)


def _conversation(events: Sequence[Event], moments: Sequence[Moment]) -> list[Pick]:
    """The person's messages, each between the agent's last words and its next.

    Where a message looks like a correction, its context outlasts the others' as the digest shrinks.
    """
    corrections = {moment.event for moment in moments if moment.kind in ("correction", "preference")}
    messages = _distinct_messages(events)
    picks = []
    after_pointed = False
    for start, end in pairwise([-1, *messages, len(events)]):
        is_pointed = end < len(events) and (end in corrections or _stops_the_agent(events, end))
        turn = range(start + 1, end)
        picks += _prose_of_turn(events, turn, after_pointed, is_pointed)
        calls = [number for number in turn if events[number].kind == "call"]
        if is_pointed and calls and events[calls[-1]].outcome == "ok":
            picks.append(Pick(calls[-1], kinds.COMMAND, _subject(events[calls[-1]])))
        if end < len(events):
            # A few words mean little alone, unless they correct the agent or add to the last message.
            picks += _message(end, events[end], is_pointed or not turn)
        after_pointed = is_pointed
    return picks


def _distinct_messages(events: Sequence[Event]) -> list[int]:
    """One that was sent again adds nothing."""
    firsts: dict[str, int] = {}
    for number, event in enumerate(events):
        if event.kind == "human":
            firsts.setdefault(event.whole or event.text, number)
    return list(firsts.values())


def _stops_the_agent(events: Sequence[Event], message: int) -> bool:
    follows_interruption = message > 0 and events[message - 1].kind == "interruption"
    return follows_interruption or events[message].carrier == "rejection"


def _message(number: int, event: Event, matters: bool) -> Iterator[Pick]:
    is_short = len(event.text.encode("utf-8", "replace")) <= SHORT_MESSAGE_BYTES
    yield Pick(number, kinds.SHORT_MESSAGE if is_short and not matters else kinds.MESSAGE, event.text)
    pasted = event.whole
    for typed in event.text.split(PASTE_MARK):
        pasted = pasted.replace(typed.strip(), "", 1)
    yield Pick(number, kinds.PASTED, pasted)


def _prose_of_turn(
    events: Sequence[Event], turn: range, after_pointed: bool, before_pointed: bool
) -> list[Pick]:
    """The agent's first and last words between two messages."""
    prose = [number for number in turn if events[number].kind == "assistant" and not events[number].carrier]
    if not prose:
        return []
    chosen = {prose[0]: kinds.RESPONSE, prose[-1]: kinds.SUMMARY}
    if before_pointed:
        chosen[prose[-1]] = kinds.PROVOKING
    if after_pointed and chosen[prose[0]] is not kinds.PROVOKING:
        chosen[prose[0]] = kinds.ADMISSION
    return [Pick(number, kind, events[number].text) for number, kind in chosen.items()]


def _diagnoses(events: Sequence[Event], picks: Sequence[Pick]) -> list[Pick]:
    """Where the agent is likeliest to name a cause: just after a failure, and at length in mid-work."""
    taken = {pick.event for pick in picks}
    failures = {pick.event for pick in picks if pick.kind is kinds.FAILURE}
    after_failure: list[int] = []
    others: list[int] = []
    has_failed = False
    for number, event in enumerate(events):
        has_failed = has_failed or number in failures
        if event.kind == "assistant":
            if number not in taken and len(event.text) >= SUBSTANTIAL_PROSE:
                (after_failure if has_failed else others).append(number)
            has_failed = False
    others.sort(key=lambda number: -len(events[number].text))
    return [
        *(Pick(number, kinds.DIAGNOSIS, events[number].text) for number in after_failure),
        *(Pick(number, kinds.SUMMARY, events[number].text) for number in others[:MOST_DIAGNOSES]),
    ]


def _failures(steps: Sequence[Step], redactor: Redactor, cwd: str) -> list[Pick]:
    """Each distinct failure or block once, and the changed command that then worked.

    A failed look-up, and any but a command's first failure, is minor.
    """
    positions: dict[tuple[str, str], list[int]] = defaultdict(list)
    for position, step in enumerate(steps):
        is_error = step.event.action in ("shell", "mcp") and failed(step)
        if is_error or step.event.outcome in BLOCKS:
            positions[step.name, explaining_lines(step.event.text)].append(position)
    fixes: dict[int, Pick] = {}
    picks, names = [], set()
    for (name, cause), (first, *again) in positions.items():
        step = steps[first]
        is_minor = step.looks_up or name in names
        names.add(name)
        command = redactor.excerpt(_relative(_subject(step.event), cwd), COMMAND_CHARACTERS)
        remarks = " (blocked)" if step.event.outcome in BLOCKS else ""
        remarks += f" ({len(again) + 1} times)" if again else ""
        kind = kinds.MINOR_FAILURE if is_minor else kinds.FAILURE
        picks.append(Pick(step.at, kind, f"{command}{remarks} => {cause}"))
        fix = _fix_of(step, steps[first + 1 : first + 1 + FIX_WITHIN_STEPS])
        if fix and fix.target != step.target:
            kind = kinds.MINOR_FIX if is_minor else kinds.FIX
            fixes.setdefault(fix.at, Pick(fix.at, kind, _subject(fix.event)))
    return [*picks, *fixes.values()]


def _fix_of(failure: Step, later: Sequence[Step]) -> Step | None:
    """The same program succeeding in another form, or else the next real command that does."""
    worked = [step for step in later if step.event.outcome == "ok" and step.turn == failure.turn]
    same = [step for step in worked if step.name == failure.name and step.target not in failure.target]
    others = [step for step in worked if step.event.action == "shell" and not step.looks_up]
    return next(iter(same + others), None)


def _tool_texts(events: Sequence[Event]) -> Iterator[Pick]:
    """Plans, refused calls, edits of memory, documents that the person named, reports and review comments."""
    reports, message = [], ""
    for number, event in enumerate(events):
        name = PureWindowsPath(event.path).name
        if event.kind == "human":
            message = event.text
        elif event.kind == "skill":
            yield Pick(number, kinds.SKILL, event.tool)
        elif "plan" in (event.action, event.carrier):
            yield Pick(number, kinds.PLAN, str((event.input or {}).get("plan") or event.text))
        elif event.outcome in ("user-rejected", "interrupted"):
            yield Pick(number, kinds.STOPPED, _subject(event))
        elif event.outcome not in ("ok", "unknown"):
            continue
        elif event.action == "edit" and (kind := _memory_kind(event.path)):
            yield Pick(number, kind, f"{name}: {written_text(event)}")
        elif event.action == "read" and name.endswith(".md") and name in message and not slot_of(name):
            yield Pick(number, kinds.DOCUMENT, f"{name}: {event.text}")
        elif event.action == "agent":
            reports.append(Pick(number, kinds.REPORT, event.text))
        else:
            yield from (Pick(number, kinds.REVIEW, comment) for comment in review_comments(event))
    yield from sorted(reports, key=lambda pick: -len(pick.text))[:MOST_REPORTS]


def _memory_kind(path: str) -> Kind | None:
    """An agent's own notes are not the project's memory, so what it put there is still worth proposing."""
    path = path.replace("\\", "/")
    if "/.claude/projects/" in path and "/memory/" in path:
        return kinds.PRIVATE_NOTE
    return kinds.MEMORY_EDIT if slot_of(path.lstrip("/")) else None


def _effort(moments: Sequence[Moment], steps: Sequence[Step]) -> Iterator[Pick]:
    """Slow steps and long searches, and the commands in order, which show a procedure that recurs."""
    for moment in moments:
        if moment.kind in EFFORTS:
            spent = f"{moment.times} calls, {moment.cost.seconds:.0f} s"
            yield Pick(moment.event, kinds.EFFORT, f"{EFFORTS[moment.kind]} ({spent}): {moment.excerpt}")
    work = [step for step in steps if step.commands and not step.looks_up and step.event.outcome == "ok"]
    names = dict.fromkeys(step.name for step in work)
    if len(names) >= FEWEST_STEPS:
        yield Pick(work[0].at, kinds.STEPS, "; ".join(names))


def _subject(call: Event) -> str:
    if call.action == "shell":
        return call.command
    written = written_text(call) if call.action == "edit" else ""
    return f"{call.tool} {call.command or PureWindowsPath(call.path).name} {written}".strip()


def _relative(text: str, cwd: str) -> str:
    """Without the session's folder, which is long and says nothing."""
    if len(PureWindowsPath(cwd).parts) < 3:
        return text
    return text.replace(f"cd {cwd} && ", "").replace(f"{cwd}/", "")


def review_comments(call: Event) -> list[str]:
    """The comments that a call fetched from a pull request, if it did."""
    if call.outcome != "ok" or call.action not in ("shell", "mcp"):
        return []
    asked = call.command or f"{call.tool} {(call.input or {}).get('method', '')}"
    if not FETCHES_REVIEW.search(asked) or POSTS.search(asked):
        return []
    bodies = [_decode(literal) for literal in COMMENT_BODY.findall(call.text)] or [call.text]
    comments = (HIDDEN_MARKUP.sub("", body).strip() for body in bodies)
    return [comment for comment in dict.fromkeys(comments) if len(comment.split()) > 1][:MOST_COMMENTS]


def _decode(literal: str) -> str:
    try:
        return str(json.loads(literal, strict=False))
    except ValueError:
        return literal[1:-1]


def explaining_lines(output: str) -> str:
    """Of a failure's output, each line that reports an error with the line after it, and the last line."""
    text = WRAPPING.sub("", output).strip()
    if len(text) <= SHORT_OUTPUT:
        return text
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    reports = [number for number, line in enumerate(lines) if CAUSE.search(line)]
    if not reports:
        return "\n".join(lines[-MOST_CAUSE_LINES:])
    wanted = sorted({*reports, *(number + 1 for number in reports)})[:MOST_CAUSE_LINES]
    kept = [lines[number] for number in wanted if number < len(lines)]
    return "\n".join(dict.fromkeys([*kept, lines[-1]]))
