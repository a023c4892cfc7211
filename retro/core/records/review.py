"""Review threads in one shape, from a forge or a file. Their text is other people's, and untrusted."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class ReviewComment:
    author: str
    body: str
    time: datetime | None = None
    has_role: bool = True  # in the repository; anyone can comment on a public one
    is_bot: bool = False


@dataclass(frozen=True)
class Thread:
    id: str
    pull: int
    path: str
    comments: tuple[ReviewComment, ...]
    resolved: bool | None = None  # this and the next are None where the source does not say
    changed: bool | None = None  # the lines were changed after the comment

    @property
    def key(self) -> str:
        return f"{self.pull}:{self.id}"

    @property
    def time(self) -> float:
        return max((comment.time.timestamp() for comment in self.comments if comment.time), default=0.0)


@dataclass(frozen=True)
class MergedRequest:
    number: int
    updated: float
    threads: tuple[Thread, ...]
