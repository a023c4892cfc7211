"""One sweep: sessions → evidence → lessons → verdicts → proposals."""

from pathlib import Path

from retro.core.workspace import Workspace
from retro.extract.reading import Reader, pick_window
from retro.proposals.branches.restack import tidy
from retro.proposals.judging.judge import judge_all, named_judge
from retro.proposals.ledger.recovery import exclusive
from retro.proposals.process import make_proposals, pick_candidates
from retro.proposals.sweeps import buffer
from retro.proposals.sweeps.finding import extract_lessons, mark_foreign, recurring_themes
from retro.proposals.sweeps.next_run import queuing_unfinished, save_progress
from retro.proposals.sweeps.report import Report, make_report
from retro.proposals.sweeps.request import Request
from retro.proposals.sweeps.review_threads import gather_reviews
from retro.proposals.sweeps.tally import add_tally
from retro.proposals.team.closed import reject_closed


def sweep(ws: Workspace, request: Request) -> tuple[Report, Path]:
    """The report and its buffer. A failure after some work was done is in `Report.error`."""
    _prepare(ws, request)

    # Sessions: those that are new or were named, and the threads of code reviews.
    window = pick_window(ws, request.selection, request.extractor, request.rereads, request.can_ask)
    reader = Reader(ws, window, request.problem, keep_whole=request.thorough)
    reviews = gather_reviews(ws, request)

    # Evidence to lessons: a model reads a redacted digest of each, or `builtin` reads the session.
    # What earlier sweeps saw too seldom is added, and may now be enough for a lesson.
    extraction = extract_lessons(ws, request, reader, reviews)
    findings = extraction.findings
    if not (window.ours or ws.config.memory_repo):
        findings = mark_foreign(ws, findings, window.refs)
    findings = add_tally(ws, findings)

    with queuing_unfinished(ws, reader, extraction):
        judge = named_judge(ws, request.judge_after(extraction.clients), offer=False)
        sessions = {session.ref.id: session for session in reader.main_sessions}
        with exclusive(ws):
            # Verdicts: each lesson that is not open or decided is compared with memory, and gets its edits.
            candidates = pick_candidates(ws, findings.lessons, backlog=request.keeps_progress)
            judged = judge_all(ws, candidates.lessons, candidates.known, sessions, judge)

            # Proposals: the best get branches, up to the cap, and the others wait in the ledger.
            processed = make_proposals(ws, candidates, judged, write=not request.review_only)

    # Nothing counts as read until the proposals are made, so a failed sweep can be run again.
    if request.keeps_progress and not reader.failed:
        save_progress(ws, reader, reviews, extraction, findings)

    themes = recurring_themes(ws, request, reader, findings)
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
