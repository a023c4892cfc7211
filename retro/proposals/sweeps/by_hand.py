"""The retrospective in steps: write its prompts, get their replies, record them."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

from retro.agents.by_hand import BY_HAND, Prompt
from retro.agents.failure import CapReachedError
from retro.core.errors import RetroError
from retro.core.git.repo import find_repo
from retro.core.records.session import Evidence, Session, SessionRef, Unread, is_published_path
from retro.core.redact import Redactor
from retro.core.store import write_whole
from retro.core.workspace import Workspace
from retro.extract.extraction import show_cost
from retro.extract.llm.answers import one_run_at_a_time
from retro.extract.llm.digest import Digest
from retro.extract.llm.gather import digest_session
from retro.extract.llm.parts import Part
from retro.extract.llm.reply import RawReply
from retro.extract.llm.retrospective import Retrospective
from retro.extract.queue import store
from retro.extract.queue.tasks import Task, new_sheet, remove_task, sheets_in
from retro.extract.reading import Reader, Window
from retro.proposals.judging.judge import named_judge
from retro.proposals.process import Processed, process
from retro.proposals.sweeps.finding import mark_foreign
from retro.proposals.sweeps.tally import add_tally, earlier_notes, save_tally
from retro.sessions.catalog import read
from retro.sessions.moments.scan import find_moments
from retro.sessions.published import cited
from retro.sessions.totals import total_unread


class Recorded(NamedTuple):
    processed: Processed
    unplaced: int
    unread: Unread
    grown: bool  # the sessions hold more than the prompts covered


def project_of(ws: Workspace, task: Task) -> Workspace:
    """The queue holds every project's sessions, and a lesson belongs in its own."""
    folder = Path(task.project)
    repo = find_repo(folder) if folder.is_absolute() and folder.is_dir() else None
    return ws.in_repo(repo) if repo and not ws.config.memory_repo else ws


def refs_of(ws: Workspace, task: Task) -> list[SessionRef]:
    """A published session is looked up again, since its place on the branch changes."""
    published = [Evidence(one.id, 0, path=one.path) for one in task.sessions if is_published_path(one.path)]
    found = {ref.id: ref for ref in cited(ws.checkout, published)} if published else {}
    return [found.get(one.id, one.ref) if is_published_path(one.path) else one.ref for one in task.sessions]


def write_prompts(ws: Workspace, task: Task) -> list[Prompt]:
    """Prompts for all that has no answer yet."""
    _, digests = _read(ws, task)
    retrospective = Retrospective(ws, "", digests, earlier_notes(ws))
    prompts = []
    with store.lock(ws):
        for part in _unanswered_parts(retrospective, task):
            sheet, request = new_sheet(task.folder, part), retrospective.request(part)
            write_whole(sheet.prompt, request.prompt.encode())
            prompts.append(Prompt(sheet.prompt, sheet.reply, request.tokens))
    return prompts


def classify(ws: Workspace, task: Task, client: str) -> list[Path]:
    """Have `client` answer what has no reply, and return all the replies' files."""

    def save(part: Part, reply: RawReply) -> None:
        with store.lock(ws):
            write_whole(new_sheet(task.folder, part).reply, json.dumps(asdict(reply)).encode())

    _, digests = _read(ws, task)
    notes = earlier_notes(ws)
    with one_run_at_a_time(ws):
        show_cost(ws, {client: digests}, notes, "")
        retrospective = Retrospective(ws, client, digests, notes)
        try:
            retrospective.send(_unanswered_parts(retrospective, task), save)
        finally:
            write_prompts(ws, task)
    if retrospective.skipped:
        raise retrospective.skipped[0]
    if retrospective.capped:
        raise CapReachedError(ws.config.agent.run_tokens)
    return [sheet.reply for sheet in sheets_in(task.folder) if sheet.reply.exists()]


def record(ws: Workspace, task: Task, judge: str, by_hand: bool) -> Recorded:
    """Raises `ReplyNeeded` where a later step is to be answered by hand; a batch's are, unless classified."""
    ws.repo.require_ready()
    ws.require_base()
    ws = ws._replace(prompt_folder=task.folder)
    sessions, digests = _read(ws, task)
    retrospective = Retrospective(ws, "", digests, earlier_notes(ws))
    _take_replies(retrospective, task)
    client = next((paid.client for paid in retrospective.answers.by_session.values() if paid.client), "")
    if by_hand or (task.is_batch and not client and judge == "auto"):
        client = BY_HAND
    elif judge not in ("auto", "local"):
        client = client or judge
    copies = [] if task.is_batch else [store.log_of(ws, digest.ref) for digest in digests]
    findings = retrospective.finish(client, copies)
    if task.is_batch and not ws.config.memory_repo:
        findings = mark_foreign(ws, findings, [digest.ref for digest in digests])
    findings = add_tally(ws, findings)
    processed = process(
        ws,
        findings.lessons,
        sessions={session.ref.id: session for session in sessions},
        judge=named_judge(ws, client if client and judge == "auto" else judge, offer=False),
    )
    save_tally(ws, findings)
    grown = {digest.ref for digest in retrospective.answers.unread()}
    _clear(ws, task, [digest.ref for digest in digests if digest.ref not in grown])
    unread = total_unread([session.unread for session in sessions])
    return Recorded(processed, findings.dropped, unread, bool(grown))


def _read(ws: Workspace, task: Task) -> tuple[list[Session], list[Digest]]:
    refs = refs_of(ws, task)
    if task.is_batch:
        reader = Reader(ws, Window(refs))
        digests = reader.digests(refs)
        return list(reader.sessions.values()), digests
    # Evidence points at the agent's own log, which outlasts the copy.
    [ref] = refs
    session = replace(read(replace(ref, path=store.log_of(ws, ref))), ref=ref)
    if not session.events and session.unread.unreadable:
        hint = f"Forget the session with `retro drop {task.id}`"
        raise RetroError(f"Cannot read {session.unread.unreadable[0]}", hint)
    redactor = Redactor(ws.config, ws.user)
    digest = digest_session(session, find_moments(session, redactor), redactor)
    return [session], [replace(digest, entries=()) if session.own else digest]


def _unanswered_parts(retrospective: Retrospective, task: Task) -> list[Part]:
    """Prompts that have no usable reply are withdrawn, to be planned again."""
    answered: list[Digest] = []
    for sheet in sheets_in(task.folder):
        if sheet.is_answered():
            answered += sheet.part(retrospective.answers.digests)
        else:
            sheet.prompt.unlink(missing_ok=True)
    unread: list[Digest] = []
    for digest in retrospective.answers.unread():
        unread += digest.without(other.span for other in answered if other.ref == digest.ref)
    return retrospective.parts(unread)


def _take_replies(retrospective: Retrospective, task: Task) -> None:
    """Every reply is read before any is taken, so a missing one changes nothing."""
    answers, sheets = retrospective.answers, sheets_in(task.folder)
    unread = {digest.ref for digest in answers.unread()}
    if unread and not sheets and not any(answers.current()):
        hint = f"Run `retro classify {task.id}`, or `retro prompt {task.id}` to get one by hand."
        raise RetroError(f"There is no reply for {task.id}", hint)
    replies = {}
    for sheet in sheets:
        if sheet.reply.exists() or any(digest.ref in unread for digest in sheet.part(answers.digests)):
            replies[sheet] = sheet.read_reply()
    for sheet, reply in replies.items():
        retrospective.take(sheet.part(answers.digests), reply, str(sheet.reply))
    for sheet in sheets:
        sheet.delete()


def _clear(ws: Workspace, task: Task, finished: list[SessionRef]) -> None:
    for step in task.folder.glob("step-*"):
        step.unlink()
    if task.is_batch:
        remove_task(ws, task)
    for ref in finished:
        store.release(ws, ref)
