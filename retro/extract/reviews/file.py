"""Review threads from a file with one JSON object a line, for forges that retro has no client for."""

from datetime import datetime
from pathlib import Path

import msgspec

from retro.core.errors import Exit, RetroError
from retro.core.records.review import ReviewComment, Thread
from retro.core.records.user import Notify

LARGEST_FILE = 200_000_000
MOST_LINES_NAMED = 3
FORM = (
    'Each line is like {"id": "7", "pull": 12, "path": "a.py", "comments": [{"author": "…", "body": "…"}]}.'
)
NO_ROLE = ("none", "contributor", "first_time_contributor", "first_timer", "mannequin")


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
