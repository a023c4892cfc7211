"""The guard on what retro itself writes, before any git object exists."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

from retro.core.git.blobs import Blobs
from retro.core.records.session import Event, Session, SessionRef, is_published_path
from retro.core.redact.words import Words
from retro.core.workspace import Workspace
from retro.guard import commits
from retro.guard.copies import window_digests
from retro.guard.document import Added, Document, Past, draft
from retro.guard.exceptions import Exceptions
from retro.guard.hit import Hit, blocking
from retro.guard.index.table import WINDOW
from retro.guard.scan import Guard

__all__ = ["Hit", "allow_wording", "check_draft", "check_own", "check_range", "keep_private", "remember_own"]

_last: list[Guard] = []


def _guard(ws: Workspace) -> Guard:
    """One guard for a run's many small checks."""
    if _last and _last[0].ws == ws:
        _last[0].refresh()
    else:
        _last[:] = [Guard(ws, all_rules=True)]
    return _last[0]


def _documents(ws: Workspace, texts: Mapping[str, str]) -> list[Document]:
    """Where a name is a file's path, only what the text adds to that file is retro's."""
    bases: tuple[str, ...] = ()
    before: dict[str, tuple[str, ...]] = {}
    if ws.checkout:
        with Blobs(ws.checkout) as blobs:
            tips = [blobs.info(f"{name}^{{commit}}") for name in (ws.base, "HEAD")]
            bases = tuple(dict.fromkeys(tip.id for tip in tips if tip))
            before = {name: commits.versions(blobs, bases, name) for name in texts}
    documents = []
    for name, text in texts.items():
        old = before.get(name, ())
        documents.append(
            Document(name, text.replace("\r\n", "\n"), Past(bases), old, "own", new_name=not old)
        )
    return documents


def check_own(ws: Workspace, texts: Mapping[str, str], transcripts: Sequence[Path] = ()) -> list[Hit]:
    """Check each text, by name, as strictly as memory. `transcripts` may be anywhere, or published."""
    guard = _guard(ws)
    for transcript in filter(Path.is_file, transcripts):
        guard.index.include(transcript)
    if published := [str(path) for path in transcripts if is_published_path(str(path))]:
        from retro.sessions.published import Checkpoints

        checkpoints = Checkpoints(ws.checkout, [])
        for path in published:
            guard.index.include_sessions(path, partial(checkpoints.at, path))
    return guard.check(_documents(ws, texts))


def keep_private(ws: Workspace, texts: Iterable[str]) -> None:
    """For the rest of this run, guard `texts` as a person's messages: review comments are in no log."""
    events = (Event("human", line, text=text) for line, text in enumerate(texts, 1))
    _guard(ws).index.include_session(Session(SessionRef("", "", Path()), tuple(events)))


def check_draft(ws: Workspace, name: str, text: str) -> list[Hit]:
    """As `retro check` would check it in a file, so what only looks like a secret counts too."""
    return blocking(_guard(ws).check([draft(ws, name, text.encode("utf-8", "replace"))]))


def allow_wording(ws: Workspace, texts: Mapping[str, str]) -> None:
    """The person said yes to this wording. It excuses no secret and no identifier."""
    Exceptions(ws).add_for_person(_digests(_documents(ws, texts)))


def remember_own(ws: Workspace, texts: Mapping[str, str]) -> None:
    """Note retro's own words, so that a log that later echoes them does not block their merge."""
    documents = _documents(ws, texts)
    copied = {known for hit in _guard(ws).check(documents) for known in hit.digests}
    Exceptions(ws).add_for_person(_digests(documents) - copied)


def _digests(documents: list[Document]) -> set[str]:
    texts = [Words(Added(document).text).words for document in documents]
    return {known for words in texts for known in window_digests(words, range(len(words) - WINDOW + 1))}


def check_range(ws: Workspace, revisions: str) -> list[Hit]:
    return blocking(_guard(ws).check(commits.in_range(ws.repo, revisions)))
