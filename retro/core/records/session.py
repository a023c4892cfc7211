"""A transcript in one shape, whichever agent wrote it. Events and moments hold untrusted text."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

# Evidence from a review thread has this and the request's number as its session.
REVIEW_PREFIX = "review:"
# In every prompt that retro sends to a model, so that such a session is never learned from.
OWN_SESSION_MARK = "[retro-extractor-run]"
PASTE_MARK = "[pasted]"  # a line of its own in a person's words, where a log, error or code was
CHECKPOINT_BRANCH = "entire/checkpoints/v1"  # where the Entire CLI publishes sessions

EventKind = Literal["human", "assistant", "call", "interruption", "loaded", "skill", "compaction"]
Action = Literal[
    "", "shell", "read", "search", "edit", "web", "mcp", "skill", "agent", "ask", "plan", "other"
]
Outcome = Literal[
    "ok",
    "error",
    "user-rejected",
    "interrupted",
    "rule",
    "hook",
    "automode-blocked",
    "automode-unavailable",
    "unknown",
]


class Event(NamedTuple):
    """One thing that happened. A `call` holds its result too."""

    kind: EventKind
    line: int
    record: str = ""
    time: float | None = None  # seconds since the epoch
    text: str = ""  # the words of `human` and `assistant`, a call's output, a loaded file's content
    carrier: str = ""  # of `human`: prompt, rejection, queued, queue-only, typed-answer, command-args
    tool: str = ""  # the agent's own name for the tool; of `skill`, the skill's name
    action: Action = ""
    command: str = ""  # a shell command, or a search's pattern
    path: str = ""  # the file read, edited or loaded, as the log spells it
    input: Mapping[str, Any] | None = None
    outcome: Outcome = "ok"
    result_line: int = 0
    seconds: float = 0.0  # a call's run time, without waiting for the person
    tokens: int = 0
    whole: str = ""  # of `human`, where `text` leaves pastes or a wrapper's markup out: all that was sent


def is_published_path(path: str) -> bool:
    """Whether a log's path has the form `REF:PATH`."""
    ref, colon, _ = path.replace("\\", "/").partition(":")
    return bool(colon) and ref.endswith(CHECKPOINT_BRANCH) and not ref.startswith("/")


class Published(NamedTuple):
    """Where in git a published session's log is."""

    repo: Path
    blobs: tuple[str, ...]


@dataclass(frozen=True)
class SessionRef:
    """Where a session is, as far as can be told without reading all of it."""

    id: str
    agent: str  # claude-code, codex, gemini, pi, openclaw, opencode, copilot, cursor
    path: Path
    cwd: str = ""
    modified: float = 0.0
    size: int = 0  # grows whenever the session does
    parent: str = ""  # of a subagent's log, the session that started it
    published: Published | None = None  # if set it is other people's text, and `path` is `REF:PATH`


@dataclass(frozen=True)
class Unread:
    """What a reader could not use; part of every report."""

    unreadable: tuple[str, ...] = ()  # "path: reason"
    unparseable: int = 0
    unknown_types: Mapping[str, int] = field(default_factory=dict)
    unknown_shapes: Mapping[str, int] = field(default_factory=dict)
    subagents_not_read: int = 0


@dataclass(frozen=True)
class Session:
    ref: SessionRef
    events: tuple[Event, ...]
    title: str = ""
    mode: Literal["interactive", "headless", "subagent"] = "interactive"
    branch: str = ""
    started: float | None = None
    ended: float | None = None
    last_line: int = 0
    logs_memory: bool = False  # whether the `loaded` events are a full account of what was loaded
    own: bool = False  # started by retro: never learned from
    unread: Unread = field(default_factory=Unread)
    # Sent in the person's name but not their words, and still private. Carriers: rewound, script, wrapper.
    set_aside: tuple[Event, ...] = ()


@dataclass(frozen=True)
class Cost:
    seconds: float = 0.0
    calls: int = 0
    tokens: int = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.seconds + other.seconds, self.calls + other.calls, self.tokens + other.tokens)


@dataclass(frozen=True)
class Evidence:
    """A pointer into a log; it holds none of its text."""

    session: str
    line: int
    record: str = ""
    time: str | None = None  # ISO 8601, UTC
    path: str = ""  # absolute, and only ever in local output
    agent: str = ""

    @property
    def published(self) -> bool:
        """Whether it points into a session on the checkpoint branch, which is other people's text."""
        return is_published_path(self.path)

    @property
    def shared(self) -> bool:
        """Whether anyone but this person may have written it: a published session or a review thread."""
        return self.published or self.session.startswith(REVIEW_PREFIX)


@dataclass(frozen=True)
class Moment:
    kind: str
    at: Evidence
    event: int  # index into the session's events
    excerpt: str = ""  # redacted
    how: str = ""  # of a refusal
    subject: str = ""  # the command, file or skill that it is about
    times: int = 1
    cost: Cost = Cost()
    score: float = 1.0  # a detector's probability
