"""What retro needs of a forge."""

from datetime import datetime
from typing import Literal, NamedTuple, Protocol

# The newest requests or tickets that are looked through. A forge's search lags behind what was just filed.
MOST_LISTED = 100

State = Literal["open", "merged", "closed"]


class Request(NamedTuple):
    """A pull or merge request."""

    number: int
    url: str
    state: State
    branch: str
    head: str = ""  # its last commit
    merged_as: str = ""  # the merge or squash commit
    ended: float = 0.0  # when it was merged or closed
    from_fork: bool = False


class Review(NamedTuple):
    changes_requested: bool
    failed_checks: tuple[str, ...]


class Comment(NamedTuple):
    url: str
    body: str


class Ticket(NamedTuple):
    url: str
    body: str


def state_of(word: str) -> State:
    """GitLab also has "opened" and "locked"."""
    ends: dict[str, State] = {"merged": "merged", "closed": "closed"}
    return ends.get(word.lower(), "open")


def seconds(time: datetime | None) -> float:
    return time.timestamp() if time else 0.0


class Forge(Protocol):
    def is_private(self) -> bool: ...

    def requests(self, branch: str = "") -> list[Request]:
        """Newest first, in any state; only those from `branch`, if one is named."""

    def own_requests(self, branch: str) -> list[Request]:
        """Those from the branch of that name in the repository that this clone pushes to."""

    def thread_start(self, request: int, thread: str) -> Comment | None:
        """The first comment of a review thread; None where the request has no such thread."""

    def review(self, request: Request) -> Review: ...

    def open_request(self, branch: str, base: str, title: str, body: str) -> str:
        """Its address."""

    def reword_request(self, request: Request, title: str, body: str) -> None: ...

    def tickets(self) -> list[Ticket]: ...

    def open_ticket(self, title: str, body: str) -> str:
        """Its address."""
