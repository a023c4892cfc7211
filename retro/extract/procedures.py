"""Runs of commands that come back in the same order."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from retro.core.records.session import Cost, Evidence
from retro.extract.builtin.changes import runs_of
from retro.extract.merge import session_count
from retro.extract.places import is_portable
from retro.sessions.moments.find import evidence
from retro.sessions.moments.steps import GIT_LOOKERS, LOOKERS
from retro.sessions.moments.timeline import Timeline

STEPS = range(3, 8)
MIN_RUNS = 3
MIN_SESSIONS = 2
MIN_UNUSUAL_STEPS = 2
MAX_SEQUENCES = 50_000  # for one project; past it, only those already seen are counted
# Every agent knows how to commit and open a pull request.
EVERYDAY = frozenset({"git", "gh", "glab"})
INCIDENTAL = LOOKERS | {
    "rm",
    "mv",
    "cp",
    "mkdir",
    "touch",
    "chmod",
    "kill",
    "pkill",
    "ps",
    "tee",
    "curl",
    "open",
}
BARE_INTERPRETERS = frozenset({"python", "python3", "node", "bash", "sh"})


class Procedure(NamedTuple):
    steps: tuple[str, ...]
    evidence: tuple[Evidence, ...]  # the first step of each run
    cost: Cost


class _Done(NamedTuple):
    name: str
    text: str
    at: Evidence
    cost: Cost


@dataclass
class Procedures:
    """Counts sequences over the sessions of one project."""

    seen: defaultdict[tuple[str, ...], list[tuple[_Done, ...]]] = field(
        default_factory=lambda: defaultdict(list)
    )

    def add(self, timeline: Timeline) -> None:
        for turn in _turns(timeline):
            for size in STEPS:
                for start in range(len(turn) - size + 1):
                    run = tuple(turn[start : start + size])
                    names = tuple(done.name for done in run)
                    if _is_procedure(names) and (names in self.seen or len(self.seen) < MAX_SEQUENCES):
                        self.seen[names].append(run)

    def repeated(self) -> Iterator[Procedure]:
        """The longest form of each; a sequence that shares two steps with one already given is a variant."""
        given: list[set[str]] = []
        for names in sorted(self.seen, key=lambda names: (-len(names), -len(self.seen[names]), names)):
            runs = self.seen[names]
            recurs = len(runs) >= MIN_RUNS and session_count(run[0].at for run in runs) >= MIN_SESSIONS
            if recurs and all(len(other.intersection(names)) < 2 for other in given):
                given.append(set(names))
                steps = tuple(map(_shared_form, zip(*runs, strict=True)))
                cost = sum((done.cost for run in runs for done in run), Cost())
                cited = tuple(run[0].at for run in runs)
                yield Procedure(steps, cited, cost)


def _is_procedure(names: tuple[str, ...]) -> bool:
    unusual = [name for name in names if name.split()[0] not in EVERYDAY]
    return len(set(names)) == len(names) and len(unusual) >= MIN_UNUSUAL_STEPS


def _turns(timeline: Timeline) -> Iterator[list[_Done]]:
    """For each turn, the commands that did something and succeeded."""
    for _, steps in groupby(timeline.steps, lambda step: step.turn):
        turn: list[_Done] = []
        for step in steps:
            worked = step.commands and step.event.outcome == "ok" and not step.looks_up
            cost = timeline.cost_of([step]) if worked else Cost()
            for run in runs_of(step, timeline.session.ref.cwd) if worked else ():
                idle = run.command.program in INCIDENTAL or run.name in GIT_LOOKERS | BARE_INTERPRETERS
                if not idle and not (turn and turn[-1].name == run.name):
                    turn.append(_Done(run.name, run.text, evidence(timeline.session, step.event), cost))
                    cost = Cost()
        yield turn


def _shared_form(runs: tuple[_Done, ...]) -> str:
    """The whole command where it never varied, and otherwise its name."""
    text = runs[0].text
    return text if is_portable(text) and all(run.text == text for run in runs) else runs[0].name
