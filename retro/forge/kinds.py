"""What retro needs of a forge."""

from typing import Literal, NamedTuple, Protocol

# The newest requests or tickets that are looked through. A forge's search lags behind what was just filed.
MOST_LISTED = 100


class Request(NamedTuple):
    """A pull or merge request."""

    number: int
    url: str
    state: Literal["open", "merged", "closed"]
    branch: str
    head: str = ""  # its last commit
    merged_as: str = ""  # the merge or squash commit


class Review(NamedTuple):
    changes_requested: bool
    failed_checks: tuple[str, ...]


class Ticket(NamedTuple):
    url: str
    body: str


class Forge(Protocol):
    def is_private(self) -> bool: ...

    def requests(self, branch: str = "") -> list[Request]:
        """Newest first, in any state; only those from `branch`, if one is named."""

    def review(self, request: Request) -> Review: ...

    def open_request(self, branch: str, base: str, title: str, body: str) -> str:
        """Its address."""

    def tickets(self) -> list[Ticket]: ...

    def open_ticket(self, title: str, body: str) -> str:
        """Its address."""
