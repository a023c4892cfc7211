"""Take a queued session through by hand: write its prompts, get replies, record them."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from retro.agents.meter import Meter
from retro.core.errors import RetroError
from retro.core.git.repo import find_repo
from retro.core.records.session import Unread
from retro.core.store import write_whole
from retro.core.workspace import Workspace
from retro.extract.llm.digest import digest
from retro.extract.llm.job import Job
from retro.extract.llm.paid import load_paid, one_run_at_a_time
from retro.extract.llm.parts import Part, Prompter
from retro.extract.queue import store
from retro.extract.queue.sheets import Sheet, sheets_in
from retro.extract.queue.store import Queued
from retro.memory.load import load_memory
from retro.proposals.pipeline.process import Processed, named_judge, process
from retro.sessions.catalog import read
from retro.sessions.moments.scan import find_moments


class Recorded(NamedTuple):
    processed: Processed
    unplaced: int
    unread: Unread
    grown: bool  # it holds more than the prompts covered, so it stays queued


def project_of(ws: Workspace, entry: Queued) -> Workspace:
    """The queue holds every project's sessions, and a lesson belongs in its own."""
    folder = Path(entry.project)
    repo = find_repo(folder) if folder.is_absolute() and folder.is_dir() else None
    return ws.in_repo(repo) if repo and not ws.config.memory_repo else ws


def write_prompts(ws: Workspace, entry: Queued) -> dict[Sheet, Part]:
    """Prompts for all that has no answer yet."""
    return _write_prompts(*_open(ws, entry))


def classify(ws: Workspace, entry: Queued, client: str) -> list[Sheet]:
    """Have `client` answer each prompt that has no reply. Each reply is saved as it comes."""
    with one_run_at_a_time(ws):
        job, prompter = _open(ws, entry)
        _answer(job, _write_prompts(job, prompter), client)
    return [sheet for sheet in sheets_in(store.folder_of(ws, entry.ref)) if sheet.reply.exists()]


def record(ws: Workspace, entry: Queued, judge: str) -> Recorded:
    """Nothing is deleted until the proposals are made."""
    ws.repo.require_ready()
    ws.require_base()
    job, prompter = _open(ws, entry)
    sheets = sheets_in(store.folder_of(ws, entry.ref))
    if not (sheets or job.paid.answers) and prompter.parts(job.entries):
        hint = f"Run `retro classify {entry.id}`, or `retro prompt {entry.id}` to get one by hand."
        raise RetroError(f"There is no reply for {entry.id}", hint)
    _check(job, sheets)
    findings, session = job.findings(), job.session
    judge = (job.paid.client or "local") if judge == "auto" else judge
    processed = process(ws, findings.lessons, sessions={entry.id: session}, judge=named_judge(ws, judge))
    grown = bool(prompter.parts(job.entries, job.paid.spans))
    for file in (file for sheet in sheets for file in (sheet.prompt, sheet.reply)):
        file.unlink(missing_ok=True)
    if not grown:
        store.release(ws, entry.ref)
    return Recorded(processed, findings.dropped, session.unread, grown)


def _open(ws: Workspace, entry: Queued) -> tuple[Job, Prompter]:
    log = store.log_of(ws, entry.ref)
    # Evidence points at the agent's own log, which outlasts the copy.
    session = replace(read(replace(entry.ref, path=log)), ref=entry.ref)
    if not session.events and session.unread.unreadable:
        hint = f"Forget the session with `retro drop {entry.id}`"
        raise RetroError(f"Cannot read {session.unread.unreadable[0]}", hint)
    has_memory = ws.checkout and ws.checkout.commit_of(ws.base)
    prompter = Prompter(ws, load_memory(ws, ws.base).rules if has_memory else ())
    entries = digest(session, find_moments(session, prompter.redactor), prompter.redactor)
    return Job(ws, session, entries, load_paid(ws, entry.ref), log), prompter


def _write_prompts(job: Job, prompter: Prompter) -> dict[Sheet, Part]:
    folder = store.folder_of(job.ws, job.session.ref)
    with store.lock(job.ws):
        answered = [sheet.span for sheet in sheets_in(folder) if sheet.is_answered()]
        parts = prompter.parts(job.entries, [*answered, *job.paid.spans])
        for sheet in sheets_in(folder):
            if sheet.span not in answered:
                sheet.prompt.unlink(missing_ok=True)
        written = {Sheet(folder, part.span): part for part in parts}
        for sheet, part in written.items():
            write_whole(sheet.prompt, part.request.prompt.encode())
    return written


def _answer(job: Job, prompts: dict[Sheet, Part], client: str) -> None:
    if not prompts:
        return
    job.paid.client, meter = client, Meter(job.ws)
    job.ws.notify(f"For {client}: about {sum(part.request.tokens for part in prompts.values()):,} tokens")
    try:
        for sheet, part in prompts.items():
            reply = meter.ask(client, part.request)
            job.take(sheet.span, reply, client)
            write_whole(sheet.reply, reply.encode("utf-8", "replace"))
    finally:
        meter.say_cost("Extracting")


def _check(job: Job, sheets: list[Sheet]) -> None:
    """Every reply is read before any is taken, so a missing one changes nothing."""
    replies = {x: x.read_reply() for x in sheets if x.reply.exists() or x.span not in job.paid.spans}
    for sheet, reply in replies.items():
        job.take(sheet.span, reply, str(sheet.reply))
    meter = Meter(job.ws)
    job.reword(meter, job.paid.client)
    meter.say_cost("Rewording")
