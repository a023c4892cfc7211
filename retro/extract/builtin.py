"""The extractor that needs no model key."""

from collections.abc import Iterable, Sequence

from retro.extract.merge import merge
from retro.extract.said import Heard, listen
from retro.model.lesson import Findings
from retro.model.session import Moment, Session
from retro.redact import Redactor
from retro.workspace import Workspace


def extract(ws: Workspace, scanned: Iterable[tuple[Session, Sequence[Moment]]]) -> Findings:
    heard, redactor = Heard(), Redactor(ws.config, ws.user)
    for session, moments in scanned:
        listen(session, moments, redactor, heard)
    return Findings(tuple(merge(heard.lessons)), tuple(heard.questions))
