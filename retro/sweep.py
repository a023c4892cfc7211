"""One sweep, from picking sessions to writing the buffer."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from retro.confront.verdicts import Judge
from retro.core.errors import Exit, RetroError
from retro.core.lessons import pointer
from retro.core.records.lesson import Findings, OpenQuestion
from retro.core.workspace import Workspace
from retro.extract.cursor import Mark, advance
from retro.extract.day import describe
from retro.extract.extraction import Extraction, extract
from retro.extract.queue.store import keep, release
from retro.extract.reading import Reading, Scanned, start_reading
from retro.proposals import buffer, ledger
from retro.proposals.pipeline.foreign import mark_foreign
from retro.proposals.pipeline.hints import keep_hints, with_recurring
from retro.proposals.pipeline.process import Processed, named_judge, process
from retro.proposals.report import Report, Request
from retro.proposals.restack import tidy
from retro.proposals.team.sent import reject_closed
from retro.sessions.select import key

MOST_QUESTIONS = 5


def sweep(ws: Workspace, request: Request) -> tuple[Report, Path]:
    """The report and its buffer. A failure after some work was done is in `Report.error`."""
    ws.repo.require_ready()
    ws.require_base()
    buffer.require_writable(ws, request.out)
    if not request.review_only:
        reject_closed(ws)
        tidy(ws)
    whole = request.thorough or request.review_only
    reading = start_reading(ws, request.selection, request.extractor, request.problem, whole)
    scanned: Iterable[Scanned] = list(reading.stream()) if request.thorough else reading.stream()
    extraction = extract(reading, scanned, request.extractor)
    extraction = extraction._replace(findings=_in_context(reading, extraction.findings))
    for ref in extraction.left:
        keep(ws, ref)
    processed = _propose(ws, request, reading, extraction)
    report = Report(
        request=request,
        sessions=reading.main_sessions,
        extractors=sorted(set(extraction.used.values())),
        moments=reading.kinds,
        bearing=reading.bearing,
        processed=processed,
        open_questions=_unanswered(ws, extraction.findings.open_questions),
        dropped=extraction.findings.dropped + processed.dropped,
        queued=len(extraction.left),
        unread=reading.unread,
        empty_note=reading.empty_note,
        day=describe(ws, list(scanned)) if request.thorough else {},
        error=extraction.error or _unreadable(reading),
    )
    return report, buffer.write(ws, report)


def _in_context(reading: Reading, findings: Findings) -> Findings:
    ws = reading.ws
    if not (reading.ours or ws.config.memory_repo):
        findings = mark_foreign(ws, findings, reading.refs)
    return with_recurring(ws, findings)


def _unanswered(ws: Workspace, questions: Sequence[OpenQuestion]) -> list[OpenQuestion]:
    """The likeliest few, without those that `learn --from` has answered."""
    cited = {pointer(at) for lesson in ledger.load(ws) for at in lesson.evidence} if questions else set()
    return [x for x in questions if cited.isdisjoint(map(pointer, x.evidence))][:MOST_QUESTIONS]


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
        keep_hints(ws, extraction.findings)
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
