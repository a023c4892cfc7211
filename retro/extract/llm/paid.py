"""What was paid for, kept so that it is never sent again."""

import hashlib
import json
import time
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, dataclass, field
from pathlib import Path

import msgspec

from retro.core.records.lesson import Lesson
from retro.core.records.session import SessionRef
from retro.core.store import locked, write_whole
from retro.core.workspace import Workspace

FORMAT = 1
KEPT_SECONDS = 30 * 24 * 3600

Span = tuple[int, int]
"""The first and last line of the log that one prompt covers."""


@dataclass(frozen=True)
class Answered:
    """One prompt's lessons. Once `reworded`, they hold no transcript text."""

    span: Span
    reply_hash: str
    lessons: tuple[Lesson, ...]
    dropped: int
    reworded: bool = False


@dataclass
class Paid:
    """The answers so far for one session."""

    client: str
    size: int = 0
    answers: list[Answered] = field(default_factory=list)
    format: int = FORMAT

    @property
    def spans(self) -> list[Span]:
        return [answer.span for answer in self.answers]

    def put(self, answer: Answered) -> None:
        others = [other for other in self.answers if other.span != answer.span]
        self.answers = sorted([*others, answer], key=lambda kept: kept.span)


def covers(spans: Iterable[Span], line: int) -> bool:
    return any(first <= line <= last for first, last in spans)


def one_run_at_a_time(ws: Workspace) -> AbstractContextManager[None]:
    """Hold this from loading answers to saving them, or two runs would pay for the same prompts."""
    return locked(ws.checkout.state / "asking") if ws.checkout else nullcontext()


def load_paid(ws: Workspace, ref: SessionRef, client: str = "", problem: str = "") -> Paid:
    """Naming another client than last time starts afresh, as does a log that has shrunk."""
    try:
        paid = msgspec.convert(json.loads(_session_file(ws, ref, problem).read_bytes()), Paid)
    except (FileNotFoundError, ValueError, msgspec.ValidationError):
        return Paid(client)
    same_client = not client or paid.client in ("", client)
    return paid if same_client and paid.format == FORMAT and paid.size <= ref.size else Paid(client)


def save_paid(ws: Workspace, ref: SessionRef, paid: Paid, problem: str = "") -> None:
    paid.size = ref.size
    # Not msgspec's encoder, which refuses a path that is not UTF-8.
    _save(_session_file(ws, ref, problem), json.dumps(asdict(paid)).encode())


def forget_paid(ws: Workspace, ref: SessionRef) -> None:
    _session_file(ws, ref, "").unlink(missing_ok=True)


def saved_reply(ws: Workspace, *key: str) -> str | None:
    try:
        return _file(ws, "reply", *key).read_text("utf-8", "replace")
    except FileNotFoundError:
        return None


def save_reply(ws: Workspace, reply: str, *key: str) -> None:
    _save(_file(ws, "reply", *key), reply.encode("utf-8", "replace"))


def prune_paid(ws: Workspace) -> None:
    if _folder(ws).exists():
        with locked(_folder(ws)):
            for file in _folder(ws).glob("*.json"):
                if time.time() - file.stat().st_mtime > KEPT_SECONDS:
                    file.unlink()


def _save(path: Path, data: bytes) -> None:
    path.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with locked(path.parent):
        write_whole(path, data)


def _session_file(ws: Workspace, ref: SessionRef, problem: str) -> Path:
    return _file(ws, "session", ref.agent, ref.parent, ref.id, problem)


def hashed(*texts: str) -> str:
    return hashlib.sha256(ascii(texts).encode()).hexdigest()[:24]


def _file(ws: Workspace, *key: str) -> Path:
    return _folder(ws) / f"{hashed(*key)}.json"


def _folder(ws: Workspace) -> Path:
    return ws.user.state / "paid"
