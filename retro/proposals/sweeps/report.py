"""What a sweep did, for the terminal, the JSON and the buffer."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from retro.agents.calls import describe_cost
from retro.core.errors import Exit, RetroError
from retro.core.lessons import pointer
from retro.core.records.lesson import Findings, OpenQuestion, Theme
from retro.core.records.session import Moment, Session, Unread
from retro.core.workspace import Workspace
from retro.extract.day import describe
from retro.extract.extraction import Extraction
from retro.extract.reading import Reader
from retro.proposals import ledger
from retro.proposals.process import Processed
from retro.proposals.sweeps.request import Request
from retro.proposals.sweeps.review_threads import Reviews

MOST_QUESTIONS = 5


@dataclass(frozen=True)
class Report:
    request: Request
    sessions: Sequence[Session]
    threads: int  # review threads that were read
    threads_left: int
    extractors: Sequence[str]
    moments: Counter[str]  # by kind
    bearing: Sequence[Moment]
    processed: Processed
    open_questions: Sequence[OpenQuestion]
    themes: Sequence[Theme]
    dropped: int
    queued: int  # sessions that a model has yet to read
    capped: bool
    cost: str  # of the model calls
    unread: Unread
    empty_note: str
    day: Mapping[str, Sequence[str]]
    error: RetroError | None

    @property
    def agents(self) -> str:
        """Such as "claude-code 2, codex 1"."""
        counts = Counter(session.ref.agent for session in self.sessions)
        return ", ".join(f"{agent} {number}" for agent, number in counts.most_common())


def make_report(
    ws: Workspace,
    request: Request,
    reader: Reader,
    reviews: Reviews,
    extraction: Extraction,
    findings: Findings,
    processed: Processed,
    themes: Sequence[Theme],
) -> Report:
    error = extraction.error
    if reader.failed and not error:
        hint = "`retro doctor` lists the logs that retro sees; a newer retro may know this format."
        error = RetroError("None of the sessions could be read", hint, Exit.UNCHECKED)
    scanned = [(session, reader.moments[ref]) for ref, session in reader.sessions.items()]
    return Report(
        request=request,
        sessions=reader.main_sessions,
        threads=reviews.count(extraction.read),
        threads_left=reviews.count(set(extraction.unread)) + reviews.left,
        extractors=sorted({*extraction.read.values(), *extraction.clients}),
        moments=reader.moment_counts,
        bearing=reader.bearing,
        processed=processed,
        open_questions=_unanswered(ws, findings.open_questions, themes),
        themes=themes,
        dropped=findings.dropped + processed.dropped,
        queued=len({ref.parent or ref.id for ref in extraction.unread if ref not in reviews.requests}),
        capped=extraction.capped,
        cost=describe_cost(ws),
        unread=reader.unread,
        empty_note=reader.window.empty_note,
        day=describe(ws, scanned) if request.thorough else {},
        error=error,
    )


def _unanswered(
    ws: Workspace, questions: Sequence[OpenQuestion], themes: Sequence[Theme]
) -> list[OpenQuestion]:
    """The likeliest few, without those that a theme shows or `learn --from` has answered."""
    if not questions:
        return []
    cited = {pointer(place) for lesson in ledger.load(ws) for place in lesson.evidence}
    cited.update(pointer(place) for theme in themes for place in theme.evidence)
    unanswered = [question for question in questions if cited.isdisjoint(map(pointer, question.evidence))]
    return unanswered[:MOST_QUESTIONS]
