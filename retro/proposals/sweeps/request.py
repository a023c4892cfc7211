"""What a sweep is asked to do."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from retro.sessions.select import Selection


@dataclass(frozen=True)
class Request:
    selection: Selection
    extractor: str = "auto"
    judge: str = "auto"
    problem: str = ""  # of a spotlight
    thorough: bool = False
    review_only: bool = False
    reviews: bool = False  # ask the forge for review threads
    reviews_from: Path | None = None
    out: Path | None = None
    can_ask: bool = False  # there is a terminal to ask for consent on

    @property
    def rereads(self) -> bool:
        """Whether it also reads what earlier sweeps have read."""
        return self.thorough or not self.keeps_progress

    @property
    def keeps_progress(self) -> bool:
        """A spotlight or a look with `--review-only` leaves the next sweep all of its work."""
        return not (self.review_only or self.problem)

    def judge_after(self, clients: Sequence[str]) -> str:
        """By default the model that found the lessons judges them too."""
        return clients[0] if self.judge == "auto" and clients else self.judge
