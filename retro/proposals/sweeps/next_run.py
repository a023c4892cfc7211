"""What a sweep leaves for the next one: how far it has read, and what is still to be read."""

from collections.abc import Iterator
from contextlib import contextmanager

from retro.core.errors import RetroError
from retro.core.records.lesson import Findings
from retro.core.workspace import Workspace
from retro.extract.extraction import Extraction
from retro.extract.queue.store import queue_unread, release
from retro.extract.reading import Reader
from retro.proposals.sweeps.review_threads import Reviews, mark_read
from retro.proposals.sweeps.tally import save_tally


@contextmanager
def queuing_unfinished(ws: Workspace, reader: Reader, extraction: Extraction) -> Iterator[None]:
    """Queue the sessions that a model left unread and, if the block fails, those that it has read too."""
    unfinished = list(extraction.unread)
    try:
        yield
    except RetroError:
        unfinished += extraction.read_by_models
        raise
    finally:
        queue_unread(ws, [ref for ref in unfinished if ref in reader.sessions])


def save_progress(
    ws: Workspace, reader: Reader, reviews: Reviews, extraction: Extraction, findings: Findings
) -> None:
    save_tally(ws, findings)
    # A first run takes the history that fits the cap, and later runs do not go further back.
    is_behind = extraction.error or (extraction.capped and not reader.window.first_run)
    reader.mark_read(extraction.read, caught_up=not is_behind)
    for ref in extraction.read_by_models:
        if ref in reader.sessions:
            release(ws, ref)
    mark_read(ws, reviews, extraction.read)
