"""What a sweep is asked to do, and what it did."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from retro.core.errors import RetroError
from retro.core.records.lesson import OpenQuestion
from retro.core.records.session import Moment, Session, Unread
from retro.proposals.pipeline.process import Processed
from retro.sessions.select import Selection


@dataclass(frozen=True)
class Request:
    selection: Selection
    extractor: str = "auto"
    judge: str = "auto"
    problem: str = ""  # of a spotlight
    thorough: bool = False
    review_only: bool = False
    out: Path | None = None


@dataclass(frozen=True)
class Report:
    request: Request
    sessions: Sequence[Session]
    extractors: Sequence[str]
    moments: Counter[str]  # by kind
    bearing: Sequence[Moment]
    processed: Processed
    open_questions: Sequence[OpenQuestion]
    dropped: int
    queued: int
    unread: Unread
    empty_note: str
    day: Mapping[str, Sequence[str]]
    error: RetroError | None

    @property
    def agents(self) -> str:
        """Such as "claude-code 2, codex 1"."""
        counts = Counter(session.ref.agent for session in self.sessions)
        return ", ".join(f"{agent} {number}" for agent, number in counts.most_common())
