"""One sweep, from picking sessions to writing the buffer."""

from collections.abc import Iterable
from pathlib import Path

from retro.confront.verdicts import Judge
from retro.errors import Exit, RetroError
from retro.extract.day import describe
from retro.pipeline.process import Processed, named_judge, process
from retro.queue.store import keep, release
from retro.sources.select import key
from retro.sweep import buffer
from retro.sweep.cursor import Mark, advance
from retro.sweep.extraction import Extraction, extract
from retro.sweep.reading import Reading, Scanned, start_reading
from retro.sweep.report import Report, Request
from retro.team.sent import reject_closed
from retro.workspace import Workspace

MOST_QUESTIONS = 5


def sweep(ws: Workspace, request: Request) -> tuple[Report, Path]:
    """The report and its buffer. A failure after some work was done is in `Report.error`."""
    ws.repo.require_ready()
    ws.require_base()
    buffer.require_writable(ws, request.out)
    if not request.review_only:
        reject_closed(ws)
    whole = request.thorough or request.review_only
    reading = start_reading(ws, request.selection, request.extractor, request.problem, whole)
    scanned: Iterable[Scanned] = list(reading.stream()) if request.thorough else reading.stream()
    extraction = extract(reading, scanned, request.extractor)
    for ref in extraction.left:
        keep(ws, ref)
    processed = _propose(ws, request, reading, extraction)
    report = Report(
        request,
        reading.main_sessions,
        sorted(set(extraction.used.values())),
        reading.kinds,
        reading.bearing,
        processed,
        extraction.findings.open_questions[:MOST_QUESTIONS],
        extraction.findings.dropped + processed.dropped,
        len(extraction.left),
        reading.unread,
        reading.empty_note,
        describe(ws, list(scanned)) if request.thorough else {},
        extraction.error or _unreadable(reading),
    )
    return report, buffer.write(ws, report)


def _propose(ws: Workspace, request: Request, reading: Reading, extraction: Extraction) -> Processed:
    answered = [ref for ref, extractor in extraction.used.items() if extractor != "builtin"]
    try:
        processed = process(
            ws,
            extraction.findings.lessons,
            sessions={session.ref.id: session for session in reading.main_sessions},
            judge=_judge(ws, request.judge, extraction.used.values()),
            write=not request.review_only,
            backlog=not request.problem,
        )
    except RetroError:
        for ref in answered:
            keep(ws, ref)
        raise
    if not (request.review_only or request.problem or reading.failed):
        used = extraction.used.items()
        marks = {key(ref): Mark(ref.size, reading.outlines[ref].last_line, by) for ref, by in used}
        advance(ws.repo, marks, None if extraction.left else reading.began)
        for ref in answered:
            release(ws, ref)
    return processed


def _judge(ws: Workspace, requested: str, extractors: Iterable[str]) -> Judge | None:
    if requested == "auto":
        requested = next((name for name in extractors if name != "builtin"), "local")
    return named_judge(ws, requested)


def _unreadable(reading: Reading) -> RetroError | None:
    hint = "`retro doctor` lists the logs that retro sees; a newer retro may know this format."
    return RetroError("None of the sessions could be read", hint, Exit.UNCHECKED) if reading.failed else None
