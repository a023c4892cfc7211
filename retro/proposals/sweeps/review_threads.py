"""The review threads of one sweep: fetch what is new, and remember what was read."""

import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from retro.core.errors import Exit, RetroError
from retro.core.records.lesson import Findings
from retro.core.records.review import MergedRequest, Thread
from retro.core.records.session import SessionRef
from retro.core.redact import Redactor
from retro.core.store import REVIEWS
from retro.core.workspace import Workspace
from retro.extract.extraction import reads_shared_text
from retro.extract.llm.digest import Digest
from retro.extract.reviews import by_request, digest_request, read_threads, remarks_of, usable
from retro.guard.own import keep_private
from retro.proposals.forge.locate import forge_of
from retro.proposals.forge.threads import merged_requests
from retro.proposals.sweeps.request import Request
from retro.sessions.times import start_of

FIRST_RUN_DAYS = 90
MOST_THREADS = 5000
# Leaves room for a forge whose clock is behind this machine's.
OVERLAP_SECONDS = 600


@dataclass
class Cursor:
    """What earlier runs have read. A model reads again what only gave themes, so each has its own."""

    time: float | None = None  # all that was updated before this is read
    threads: set[str] = field(default_factory=set)
    requests: dict[int, float] = field(default_factory=dict)  # when each was updated, of those read whole


@dataclass
class Reviews:
    requests: dict[SessionRef, list[Thread]] = field(default_factory=dict)  # the oldest first
    fetched: list[MergedRequest] = field(default_factory=list)
    complete_at: float | None = None  # set where the forge gave all that is new
    left: int = 0  # threads past the limit

    def digests(self, ws: Workspace, refs: Collection[SessionRef]) -> list[Digest]:
        redactor = Redactor(ws.config, ws.user)
        threads = [thread for group in self.requests.values() for thread in group]
        names = {comment.author.lower() for thread in threads for comment in thread.comments}
        wanted = [ref for ref in self.requests if ref in refs]
        if wanted:
            keep_private(ws, [comment.body for thread in threads for comment in thread.comments])
        return [digest_request(ref, self.requests[ref], names, redactor) for ref in wanted]

    def remarks(self, ws: Workspace, refs: Collection[SessionRef]) -> Findings:
        redactor = Redactor(ws.config, ws.user)
        found = (remark for ref in refs for remark in remarks_of(ref, self.requests[ref], redactor))
        return Findings(remarks=tuple(found))

    def count(self, refs: Collection[SessionRef]) -> int:
        return sum(len(threads) for ref, threads in self.requests.items() if ref in refs)


def gather_reviews(ws: Workspace, request: Request) -> Reviews:
    """The threads from the forge and from a file, where the request asks for them."""
    from_forge, file = request.reviews, request.reviews_from
    if not (from_forge or file):
        return Reviews()
    since = start_of(request.selection.hours, request.selection.since, time.time())
    reader = "model" if reads_shared_text(ws, request.extractor, request.can_ask) else "builtin"
    cursor = Cursor()
    if since is None and not request.rereads:
        cursor = REVIEWS.load(ws.repo, reader, Cursor) or cursor
    reviews, threads = Reviews(), []
    if file:
        listed = read_threads(file, ws.notify)
        threads += [thread for thread in listed if since is None or not thread.time or thread.time >= since]
    if from_forge:
        _fetch(ws, reviews, cursor, since)
        threads += [thread for merged in reviews.fetched for thread in merged.threads]
    new = [thread for thread in usable(threads) if thread.key not in cursor.threads]
    new.sort(key=lambda thread: thread.time)
    reviews.requests = by_request(new[-MOST_THREADS:], ws.repo.common_dir)
    reviews.left = max(len(new) - MOST_THREADS, 0)
    if not new:
        ws.notify(_why_none(threads, cursor))
    return reviews


def _fetch(ws: Workspace, reviews: Reviews, cursor: Cursor, since: float | None) -> None:
    """What came before a failure is used, and the next run asks for the rest."""
    forge = forge_of(ws)
    if forge is None:
        hint = "Log in with `gh auth login` or `glab auth login`, or export the threads for --reviews-from."
        raise RetroError("This repository's remote is on no forge that retro can ask", hint, Exit.FAILED)
    began, threads = time.time(), 0
    start = since if since is not None else cursor.time or began - FIRST_RUN_DAYS * 24 * 3600
    task = "Fetching review threads"
    try:
        ws.progress(task, 0, MOST_THREADS)
        for request in merged_requests(forge, start, cursor.requests):
            reviews.fetched.append(request)
            threads += len(request.threads)
            if threads >= MOST_THREADS:
                ws.notify(f"Stopped at the newest {MOST_THREADS:,} review threads; the next run goes on.")
                return
            ws.progress(task, threads, MOST_THREADS)
        reviews.complete_at = began - OVERLAP_SECONDS if since is None else None
    except RetroError as error:
        if not reviews.fetched:
            raise
        ws.notify(f"Older review threads were left for the next run: {error.message}. {error.hint}")
    finally:
        ws.progress(task, MOST_THREADS, MOST_THREADS)


def _why_none(threads: list[Thread], cursor: Cursor) -> str:
    if threads and not usable(threads):
        return "No review thread has a comment by someone with a role here, or a bot's that was acted on."
    if cursor.threads or cursor.time:
        return "No review thread is new since the last run; `--since 30d` reads them again."
    return "No review thread was found; `--since all` looks further back."


def mark_read(ws: Workspace, reviews: Reviews, read: Mapping[SessionRef, str]) -> None:
    """`read` gives the extractor of each request that was read to its end."""
    if not (reviews.requests or reviews.fetched):
        return
    by_model = [ref for ref in reviews.requests if read.get(ref, "builtin") != "builtin"]
    readers = {"builtin": [ref for ref in reviews.requests if ref in read], "model": by_model}
    with REVIEWS.changing(ws.repo) as stored:
        for reader, refs in readers.items():
            cursor = REVIEWS.load(ws.repo, reader, Cursor) or Cursor()
            cursor.threads.update(thread.key for ref in refs for thread in reviews.requests[ref])
            whole = [request for request in reviews.fetched if _is_read(request, cursor)]
            cursor.requests.update({request.number: request.updated for request in whole})
            # A reader that took no part in this run has not caught up.
            if reviews.complete_at and len(whole) == len(reviews.fetched) and refs:
                cursor.time = reviews.complete_at
            stored[reader] = cursor


def _is_read(request: MergedRequest, cursor: Cursor) -> bool:
    return all(thread.key in cursor.threads for thread in usable(request.threads))
