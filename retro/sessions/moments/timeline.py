"""A session as the detectors see it: its steps, its turns, and what any stretch of it cost."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from pathlib import PureWindowsPath
from typing import NamedTuple

from retro.core.records.session import Cost, Event, Session
from retro.sessions.moments.steps import Step, steps_of
from retro.sessions.recorder import APPROVED, HOOK_TOOL

# A longer silence before the agent's next move was the person's, or a sleeping machine's.
LONGEST_THOUGHT_SECONDS = 600


class Found(NamedTuple):
    """A moment before its text is redacted."""

    kind: str
    at: int
    text: str
    cost: Cost
    subject: str = ""
    how: str = ""
    times: int = 1
    score: float = 1.0
    then: str = ""  # what followed `text`; each is cleaned before it is cut


class Timeline:
    def __init__(self, session: Session) -> None:
        self.session, self.events = session, session.events
        self.steps = steps_of(session)
        self.humans = [at for at, event in enumerate(self.events) if event.kind == "human"]
        self._sums = list(_running_costs(self.events))

    def cost(self, first: int, last: int) -> Cost:
        """Of the events from `first` to `last`, both included, without time spent waiting for the person."""
        before, after = self._sums[first], self._sums[last + 1]
        return Cost(round(after[0] - before[0], 3), after[1] - before[1], after[2] - before[2])

    def cost_of(self, steps: Iterable[Step]) -> Cost:
        pairs = [(self._sums[step.at], self._sums[step.at + 1]) for step in steps]
        seconds, calls, tokens = (sum([after[n] - before[n] for before, after in pairs]) for n in range(3))
        return Cost(round(seconds, 3), int(calls), int(tokens))

    def turn_before(self, at: int) -> Cost:
        """What the agent spent between the person's previous message and event `at`."""
        earlier = bisect_left(self.humans, at)
        return self.cost(self.humans[earlier - 1] if earlier else 0, at)

    def short_path(self, path: str) -> str:
        """Relative to the session's folder; the bare name of a file outside it."""
        folder = self.session.ref.cwd.replace("\\", "/").rstrip("/") + "/"
        path = path.replace("\\", "/")
        if path.startswith(folder) and folder != "/":
            return path.removeprefix(folder)
        return path.rpartition("/")[2] if PureWindowsPath(path).root or path.startswith("~") else path


def waits_for_person(event: Event) -> bool:
    asked = event.action in ("ask", "plan") or event.outcome == "user-rejected"
    return asked or event.carrier == APPROVED


def _running_costs(events: Iterable[Event]) -> Iterator[tuple[float, int, int]]:
    seconds, calls, tokens = 0.0, 0, 0
    busy_until: float | None = None
    yield seconds, calls, tokens
    for event in events:
        if event.time and busy_until and event.kind != "human":
            thought = event.time - busy_until
            seconds += thought if 0 < thought <= LONGEST_THOUGHT_SECONDS else 0
        busy_until = event.time
        if event.kind == "call":
            seconds, calls = seconds + event.seconds, calls + (event.tool != HOOK_TOOL)
            busy_until = None if waits_for_person(event) or not event.time else event.time + event.seconds
        tokens += event.tokens
        yield seconds, calls, tokens
