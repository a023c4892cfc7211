"""The extractor that needs no model key."""

from collections.abc import Iterable, Sequence

from retro.model.lesson import Findings, OpenQuestion
from retro.model.session import Moment, Session
from retro.workspace import Workspace


def extract(ws: Workspace, scanned: Iterable[tuple[Session, Sequence[Moment]]]) -> Findings:
    said = [m for _, moments in scanned for m in moments if m.kind in ("correction", "preference")]
    return Findings(open_questions=tuple(OpenQuestion((m.at,), m.excerpt, m.score) for m in said))
