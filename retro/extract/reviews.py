"""Review threads as evidence: which comments count, and their form for a model and for themes.

No author's name goes further. Where retro has no client for the forge, threads come from a file.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import msgspec

from retro.agents.reply_cache import fingerprint
from retro.core.errors import Exit, RetroError
from retro.core.records.lesson import Remark
from retro.core.records.review import ReviewComment, Thread
from retro.core.records.session import REVIEW_PREFIX, Evidence, SessionRef
from retro.core.records.user import Notify
from retro.core.redact import Redactor
from retro.extract.builtin.messages import remarks_in
from retro.extract.llm.digest import THREAD, Digest, Entry, clean_text
from retro.sessions.times import utc

# A forge does not show these, so no reviewer has read what they say.
HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
MENTION = re.compile(r"(?<![\w`])@([\w.-]*\w)")

LARGEST_FILE = 200_000_000
MOST_LINES_NAMED = 3
FORM = (
    'Each line is like {"id": "7", "pull": 12, "path": "a.py", "comments": [{"author": "…", "body": "…"}]}.'
)
NO_ROLE = ("none", "contributor", "first_time_contributor", "first_timer", "mannequin")


def usable(threads: Iterable[Thread]) -> list[Thread]:
    """Each with only the comments that count: those of people with a role, and a bot's that one took up."""
    kept = []
    for thread in {thread.key: thread for thread in threads}.values():
        comments = [replace(comment, body=HIDDEN.sub("", comment.body)) for comment in thread.comments]
        comments = [comment for comment in comments if comment.body.strip()]
        answered = any(comment.has_role and not comment.is_bot for comment in comments)
        acted_on = thread.resolved if thread.changed is None else thread.changed
        counting = [
            comment
            for comment in comments
            if ((answered or acted_on) if comment.is_bot else comment.has_role)
        ]
        if counting:
            kept.append(replace(thread, comments=tuple(counting)))
    return kept


def by_request(threads: Sequence[Thread], repository: Path) -> dict[SessionRef, list[Thread]]:
    """Each request stands in for a session, the oldest first."""
    grouped: dict[int, list[Thread]] = {}
    for thread in sorted(threads, key=lambda thread: (thread.time, thread.pull), reverse=True):
        grouped.setdefault(thread.pull, []).insert(0, thread)
    requests = {}
    for pull, group in reversed(grouped.items()):
        # Paid answers are kept by agent and id, and a request's number is only unique in its repository.
        agent = "review-" + fingerprint(str(repository), *(thread.id for thread in group))
        requests[SessionRef(f"{REVIEW_PREFIX}{pull}", agent, Path(), modified=group[-1].time)] = group
    return requests


def digest_request(ref: SessionRef, threads: Sequence[Thread], names: set[str], redactor: Redactor) -> Digest:
    """`names` are the authors', in lower case."""
    entries = tuple(
        Entry(THREAD, _evidence(ref, line, thread), clean_text(_told(thread, names), THREAD, redactor))
        for line, thread in enumerate(threads, 1)
    )
    return Digest(ref, "code review", entries, (1, len(entries)), shared=True)


def remarks_of(ref: SessionRef, threads: Sequence[Thread], redactor: Redactor) -> list[Remark]:
    """Of each thread's first comment, where a person wrote it: the replies are mostly "done"."""
    remarks: list[Remark] = []
    for line, thread in enumerate(threads, 1):
        if not thread.comments[0].is_bot:
            remarks += remarks_in(thread.comments[0].body, _evidence(ref, line, thread), redactor)
    return remarks


def _evidence(ref: SessionRef, line: int, thread: Thread) -> Evidence:
    return Evidence(ref.id, line, thread.id, utc(thread.time) if thread.time else None, agent="review")


def _told(thread: Thread, names: set[str]) -> str:
    """Such as "src/a.py, changed since | A: use the helper | B: done"."""
    states = {True: "changed since", False: "not changed", None: ""}
    facts = [thread.path, states[thread.changed], "resolved" if thread.resolved else ""]
    people = list(dict.fromkeys(comment.author for comment in thread.comments if not comment.is_bot))
    turns = [f"{_speaker(comment, people)}: {comment.body}" for comment in thread.comments]
    told = " | ".join([", ".join(filter(None, facts)), *turns])
    return MENTION.sub(lambda found: "@someone" if found[1].lower() in names else found[0], told)


def _speaker(comment: ReviewComment, people: list[str]) -> str:
    return "bot" if comment.is_bot else chr(ord("A") + people.index(comment.author) % 26)


class _Comment(msgspec.Struct):
    body: str
    author: str | None = None
    time: str | None = None
    role: str | None = None


class _Thread(msgspec.Struct):
    id: str | int
    pull: int
    comments: list[_Comment]
    path: str | None = None
    resolved: bool | None = None


def read_threads(path: Path, notify: Notify) -> list[Thread]:
    """A line that cannot be read is named and skipped."""
    threads, faults = [], []
    for number, line in enumerate(_text_of(path).split("\n"), 1):
        if line.strip():
            try:
                threads.append(_thread(msgspec.json.decode(line, type=_Thread, strict=False)))
            except (msgspec.DecodeError, ValueError, RecursionError) as error:
                faults.append(f"line {number}: {error}")
    if faults and not threads:
        raise RetroError(f"{path} holds no review thread ({faults[0]})", FORM, Exit.USAGE)
    for fault in faults[:MOST_LINES_NAMED]:
        notify(f"Skipped {path}, {fault}")
    if faults:
        notify(f"{len(faults)} of {len(faults) + len(threads)} lines were skipped. {FORM}")
    return threads


def _text_of(path: Path) -> str:
    try:
        if path.stat().st_size > LARGEST_FILE:
            problem = f"{path} is over the limit of {LARGEST_FILE // 1_000_000} MB"
            raise RetroError(problem, "Split it, and give the newest threads first.", Exit.USAGE)
        return path.read_text("utf-8-sig", "replace")
    except OSError as error:
        hint = "Give --reviews-from a file of review threads."
        raise RetroError(f"Cannot read {path}: {error.strerror}", hint, Exit.USAGE) from None


def _thread(read: _Thread) -> Thread:
    comments = tuple(
        ReviewComment(
            author=comment.author or "",
            body=comment.body,
            time=_time(comment.time) if comment.time else None,
            has_role=(comment.role or "").lower() not in NO_ROLE,
            is_bot=(comment.author or "").lower().endswith("[bot]") or (comment.role or "").lower() == "bot",
        )
        for comment in read.comments
    )
    return Thread(str(read.id), read.pull, read.path or "", comments, read.resolved)


def _time(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text).astimezone()
    except (ValueError, OverflowError, OSError):
        raise ValueError("a comment's `time` is not ISO 8601, such as 2026-01-31T09:00:00Z") from None
