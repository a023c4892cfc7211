"""`retro outcome`: pick the sessions, follow their commits, and hand the facts to a model for lessons."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from retro.agents.calls import ask
from retro.agents.exchange import Request
from retro.agents.failure import PromptRefusedError, UnusableReplyError
from retro.agents.prompt import compose, prompt_budget
from retro.core.errors import RetroError
from retro.core.git.history import list_commits
from retro.core.git.patches import commit_lines
from retro.core.records.lesson import Lesson
from retro.core.records.session import SessionRef, Unread
from retro.core.redact import Redactor
from retro.core.workspace import Workspace
from retro.effect.cost import client_after_cost, counted
from retro.effect.outcome.follow import Followed, follow
from retro.extract.llm.digest import Digest, Entry, Kind, clean_text
from retro.extract.llm.gather import digest_session
from retro.extract.llm.parts import Part, plan_parts, render
from retro.extract.llm.reply import SCHEMA, RawReply, check_reply, parse_reply
from retro.extract.llm.revise import reword
from retro.extract.merge import merge
from retro.extract.traces.store import all_traces
from retro.extract.traces.trace import Trace
from retro.proposals.process import Processed, process
from retro.sessions.moments.scan import scan
from retro.sessions.select import Picked, Selection, select
from retro.sessions.times import start_of

USUAL_WINDOW = "30d"

MOST_FAILED_SESSIONS = 30
MOST_LASTING_SESSIONS = 10
MOST_PATHS = 6
MOST_ADDED_LINES = 40
FACT = Kind("git", (2400, 2000, 1600, 1200, 900, 700, 600, 500))


class Outcome(NamedTuple):
    sessions: int
    commits: list[Followed]
    not_checked: list[str]
    processed: Processed
    unread: Unread
    empty_note: str
    client: str | None


def outcome(ws: Workspace, selection: Selection, judge: str, review_only: bool) -> Outcome:
    """With no model, only the facts."""
    ws.repo.require_ready()
    ws.require_base()
    if not (selection.names or selection.current or selection.since) and selection.hours is None:
        selection = replace(selection, since=USUAL_WINDOW)
    picked, traces, wanted = _sessions(ws, selection)
    followed, not_checked = follow(ws, traces, wanted)
    client, lessons = _find_lessons(ws, judge, followed, picked.refs)
    processed = process(ws, lessons, judge=client, write=not review_only) if lessons else Processed([])
    return Outcome(len(wanted), followed, not_checked, processed, picked.unread, picked.empty_note, client)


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


def has_failed(work: Followed) -> bool:
    if work.state in ("reverted", "superseded") or work.repaired_by:
        return True
    if work.reviewed is None:
        return False
    request, review = work.reviewed
    return request.state == "closed" or review.changes_requested or bool(review.failed_checks)


def _find_lessons(
    ws: Workspace, judge: str, followed: Sequence[Followed], refs: Sequence[SessionRef]
) -> tuple[str | None, list[Lesson]]:
    """The client, and its lessons that cite one of git's facts. A sweep finds the others."""

    @cache
    def parts() -> list[Part]:
        digests = _digests(ws, followed, refs)
        room = prompt_budget(ws) - compose("outcome", {"The sessions": [" "]}, SCHEMA).tokens
        return plan_parts(digests, room) if digests else []

    def requests() -> Iterator[Request]:
        yield from map(_request, parts())

    client = client_after_cost(ws, judge, f"what became of {counted(len(followed), 'commit')}", requests())
    return client, _ask_all(ws, client, parts()) if client else []


def _request(part: Part) -> Request:
    return compose("outcome", {"The sessions": render(part)}, SCHEMA)


def _ask_all(ws: Workspace, client: str, parts: Sequence[Part]) -> list[Lesson]:
    digests = [digest for part in parts for digest in part]
    facts = {entry.evidence for digest in digests for entry in digest.entries if entry.kind is FACT}
    lessons: list[Lesson] = []
    for part in parts:
        try:
            reply = parse_reply(ask(ws, client, _request(part), RawReply), client)
            found = check_reply(reply, part, "outcome", ()).lessons
            lessons += [lesson for lesson in found if facts.intersection(lesson.evidence)]
        except RetroError as error:
            ws.notify(f"Some sessions were not read: {error.message}. {error.hint}")
            if not isinstance(error, PromptRefusedError | UnusableReplyError):
                break
    reworded = reword(ws, client, lessons, list(dict.fromkeys(digest.ref.path for digest in digests)))
    return merge(list(filter(None, (reworded.get(lesson.id, lesson) for lesson in lessons))))


def _digests(ws: Workspace, followed: Sequence[Followed], refs: Sequence[SessionRef]) -> list[Digest]:
    """Of the newest sessions whose work failed, and of a few whose work has all lasted."""
    by_session = defaultdict(list)
    for work in followed:
        by_session[work.session].append(work)
    failed = [name for name, works in by_session.items() if any(map(has_failed, works))]
    lasting = [name for name, works in by_session.items() if all(work.has_lasted for work in works)]
    wanted = {*failed[-MOST_FAILED_SESSIONS:], *lasting[-MOST_LASTING_SESSIONS:]}
    redactor = Redactor(ws.config, ws.user)
    digests = {}
    for session, moments in scan(ws, [ref for ref in refs if ref.id in wanted]):
        digests[session.ref.id] = digest_session(session, moments, redactor)
    for name, digest in digests.items():
        facts = [
            Entry(FACT, work.links[-1].evidence, clean_text(" ".join(_facts(ws, work)), FACT, redactor))
            for work in by_session[name]
            if has_failed(work) or work.has_lasted
        ]
        entries = sorted((*digest.entries, *facts), key=lambda entry: entry.line)
        last_line = max([digest.span[1], *(fact.line for fact in facts)])  # a subagent's log may be longer
        digests[name] = replace(digest, entries=tuple(entries), span=(1, last_line))
    return list(digests.values())


def _facts(ws: Workspace, work: Followed) -> Iterator[str]:
    commit = work.commit
    state = "has lasted over a week" if work.has_lasted else f"is {work.state}"
    yield f"Commit {commit.sha[:7]} ({commit.subject}) of {', '.join(commit.paths[:MOST_PATHS])} {state}."
    if work.repaired_by:
        yield "A later session had to repair it."
    if work.reviewed:
        request, review = work.reviewed
        yield f"Its request, number {request.number}, is {request.state}."
        if review.changes_requested:
            yield "A reviewer asked for changes."
        if review.failed_checks:
            yield f"These CI checks failed: {', '.join(review.failed_checks)}."
    if work.by:
        yield f"Commit {work.by.sha[:7]} did that, with the message: {work.by.message}"
    if work.by and work.state == "superseded":
        [(_, added)] = commit_lines(ws.repo, list_commits(ws.repo, [work.by.sha], most=1))
        lines = [line.text for line in added if line.path in commit.paths]
        yield f"It wrote instead: {' '.join(lines[:MOST_ADDED_LINES])}"
