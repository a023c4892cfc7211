"""One sweep: sessions → evidence → lessons → verdicts → proposals."""

import time
from pathlib import Path

from retro.confront.models import embed
from retro.core.errors import RetroError
from retro.core.records.lesson import Findings, Theme
from retro.core.workspace import Workspace
from retro.extract import builtin
from retro.extract.extraction import Extraction, assign, find_lessons, show_cost
from retro.extract.llm.choose import ask_once, choose_clients, describe_gain, reads_shared_text
from retro.extract.queue.store import queue_unread, release
from retro.extract.reading import Reader, pick_window
from retro.extract.themes import find_themes
from retro.proposals.branches.restack import tidy
from retro.proposals.judging.judge import named_judge
from retro.proposals.process import Processed, process
from retro.proposals.sweeps import buffer
from retro.proposals.sweeps.other_projects import mark_foreign
from retro.proposals.sweeps.report import Report, Request, make_report
from retro.proposals.sweeps.review_threads import Reviews, gather_reviews, mark_read
from retro.proposals.sweeps.tally import add_tally, earlier_notes, save_tally
from retro.proposals.team.closed import reject_closed
from retro.sessions.window import start_of


def sweep(ws: Workspace, request: Request) -> tuple[Report, Path]:
    """The report and its buffer. A failure after some work was done is in `Report.error`."""
    _prepare(ws, request)
    whole = request.thorough or request.review_only or bool(request.problem)
    window = pick_window(ws, request.selection, request.extractor, whole)
    reader = Reader(ws, window, request.problem, keep_whole=request.thorough)
    reviews = _gather_reviews(ws, request, whole)

    extraction = _extract(ws, request, reader, reviews)
    findings = extraction.findings
    if not (window.ours or ws.config.memory_repo):
        findings = mark_foreign(ws, findings, window.refs)
    findings = add_tally(ws, findings)

    processed = _propose(ws, request, reader, extraction, findings)
    if not (request.review_only or request.problem or reader.failed):
        _remember(ws, reader, extraction, findings)
        mark_read(ws, reviews, extraction.read)

    themes = _find_themes(ws, request, reader, findings)

    report = make_report(ws, request, reader, reviews, extraction, findings, processed, themes)
    return report, buffer.write(ws, report)


def _prepare(ws: Workspace, request: Request) -> None:
    """Refuse what cannot work before anything is paid for, and catch up with decisions made in git."""
    ws.repo.require_ready()
    ws.require_base()
    buffer.require_writable(ws, request.out)
    if not request.review_only:
        reject_closed(ws)
        tidy(ws)


def _gather_reviews(ws: Workspace, request: Request, whole: bool) -> Reviews:
    if not (request.reviews or request.reviews_from):
        return Reviews()
    since = start_of(request.selection.hours, request.selection.since, time.time())
    reader = "model" if reads_shared_text(ws, request.extractor, request.can_ask) else "builtin"
    only_new = since is None and not whole
    return gather_reviews(ws, request.reviews, request.reviews_from, since, reader if only_new else None)


def _extract(ws: Workspace, request: Request, reader: Reader, reviews: Reviews) -> Extraction:
    """A model reads all the evidence that the person lets it, together. `builtin` reads the rest."""
    refs = reader.window.refs
    choice = choose_clients(ws, [*refs, *reviews.requests], request.extractor)
    offered = {**choice.agreed, **choice.unasked} if request.can_ask else choice.agreed
    digests = [*reader.digests(ref for ref in refs if ref in offered), *reviews.digests(ws, offered)]
    if reviews.requests:
        digests.sort(key=lambda digest: digest.ref.modified)
    notes = earlier_notes(ws) if digests else []
    show_cost(ws, assign(digests, offered), notes, request.problem)
    clients = ask_once(ws, choice) if request.can_ask else choice.agreed
    extraction = find_lessons(ws, assign(digests, clients), notes, request.problem)

    rest = [ref for ref in refs if ref not in clients]
    unsent = [ref for ref in reviews.requests if ref not in clients]
    if (rest or unsent) and request.extractor == "auto":
        ws.notify(describe_gain(choice, len(rest) if clients else None, request.can_ask))
    if unsent:
        extraction.add(reviews.remarks(ws, unsent), "builtin", unsent)
    if rest:
        stated = reader.only_new(builtin.extract(ws, reader.stream(rest)))
        extraction.add(stated, "builtin", [ref for ref in rest if ref in reader.sessions])
    return extraction


def _propose(
    ws: Workspace, request: Request, reader: Reader, extraction: Extraction, findings: Findings
) -> Processed:
    """Confront each lesson with memory, write its edit, and give the best ones branches."""
    judge = extraction.clients[0] if request.judge == "auto" and extraction.clients else request.judge
    sessions = {session.ref.id: session for session in reader.main_sessions}
    unfinished = [ref for ref in extraction.unread if ref in reader.sessions]
    try:
        return process(
            ws,
            findings.lessons,
            sessions=sessions,
            judge=named_judge(ws, judge, offer=False),
            write=not request.review_only,
            backlog=not request.problem,
        )
    except RetroError:
        unfinished += [ref for ref in extraction.read_by_models if ref in reader.sessions]
        raise
    finally:
        queue_unread(ws, unfinished)


def _find_themes(ws: Workspace, request: Request, reader: Reader, findings: Findings) -> list[Theme]:
    """What the person keeps saying in the sessions that no model read."""
    if request.problem or not findings.remarks:
        return []
    keep = reader.window.ours and not request.review_only
    return find_themes(ws, findings.remarks, lambda texts: embed(ws, texts), keep)


def _remember(ws: Workspace, reader: Reader, extraction: Extraction, findings: Findings) -> None:
    """Only now, with the proposals made, does anything count as read."""
    save_tally(ws, findings)
    # A first run takes the history that fits the cap, and later runs do not go further back.
    is_behind = extraction.error or (extraction.capped and not reader.window.first_run)
    reader.mark_read(extraction.read, caught_up=not is_behind)
    for ref in extraction.read_by_models:
        if ref in reader.sessions:
            release(ws, ref)
