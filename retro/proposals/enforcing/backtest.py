"""What a check would have stopped, had it been there. The notes go into git, so they quote no log."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from retro.core.git.changes import tracked_paths
from retro.core.records.session import Evidence
from retro.core.shell import commands
from retro.core.workspace import Workspace
from retro.extract.traces.replay import SESSION_KINDS, YEAR_2000, Replay, Trial
from retro.extract.traces.store import all_traces
from retro.extract.traces.trace import Trace, was_run
from retro.memory.checks.check import Check
from retro.sessions import published

MOST_EXAMPLES = 3
FEWEST_TO_CALL_NOISY = 10
NOISY_SHARE = 0.5


class Backtest(NamedTuple):
    notes: list[str]  # the count, then examples, then warnings
    is_stopped_already: bool = False  # another hook stopped every command that the check would have


def past_sessions(ws: Workspace, cited: Sequence[Evidence]) -> list[Trace]:
    """This repository's, and those that a lesson cites."""
    return all_traces(ws, published.cited(ws.checkout, cited))


def backtest(ws: Workspace, check: Check, cited: Sequence[Evidence]) -> Backtest:
    if check.kind == "file-exists":
        is_there = check.subject in tracked_paths(ws.repo, ws.base)
        return Backtest([f"Back-test: the file is {'present on' if is_there else 'missing from'} {ws.base}."])
    replay = Replay(ws, past_sessions(ws, cited) if check.kind in SESSION_KINDS else ())
    if check.kind in SESSION_KINDS and not replay.sessions:
        return Backtest(["Back-test: there is no past session to try it on."])
    every = replay.trials(check)
    trials = [trial for trial in every if not trial.blocked]
    stops = [trial for trial in trials if trial.stopped]
    notes = [f"Back-test: would have stopped {_summary(check, replay, trials, stops)}.", *_examples(stops)]
    if blocked := sum(trial.stopped and trial.blocked for trial in every):
        others = "more " if stops else ""
        notes.append(f"A hook of yours already stopped {blocked} {others}of these, so it may do this job.")
    notes += _warnings(check, replay, len(trials), len(stops))
    return Backtest(notes, is_stopped_already=bool(blocked) and not stops)


def _summary(check: Check, replay: Replay, trials: Sequence[Trial], stops: Sequence[Trial]) -> str:
    if check.kind == "changed-with":
        read = _count(len(replay.landings), "merge or commit", "merges and commits")
        return f"{len(stops)} of the {len(trials)} that changed those paths, in the last {read}"
    if check.kind not in SESSION_KINDS:
        return f"{_count(len(stops), 'commit', 'commits')} of the last {len(replay.commits)}"
    sessions = _count(len({trial.session for trial in stops}), "session", "sessions")
    stopped = f"{_count(len(stops), 'command', 'commands')} in {sessions}, of {len(replay.sessions)} read"
    return f"{stopped}, and let {len(trials) - len(stops)} pass" if check.kind == "before" else stopped


def _examples(stops: Sequence[Trial]) -> list[str]:
    """The newest, each from another session or commit."""
    distinct: dict[str, Trial] = {}
    for trial in stops:
        distinct.setdefault(trial.commit or trial.session, trial)
    examples = []
    for trial in list(distinct.values())[:MOST_EXAMPLES]:
        place = f"commit {trial.commit[:8]}" if trial.commit else f"session {trial.log[:8]}"
        if trial.line:
            place += f", line {trial.line}"
        if trial.time > YEAR_2000:
            place += f" ({datetime.fromtimestamp(trial.time, UTC):%Y-%m-%d})"
        examples.append(f"It would have stopped {place}: {trial.detail}.")
    return examples


def _warnings(check: Check, replay: Replay, tried: int, stopped: int) -> list[str]:
    warnings = []
    required = check.requires if check.kind == "before" else ()
    # Any one of the spellings satisfies the check.
    ran = [all(was_run(command, replay.traces) for command in commands(script)) for script in required]
    if required and not any(ran):
        warnings.append(f"No session ran `{required[0]}`: make sure that it is spelt as agents run it.")
    if check.kind != "command" and tried >= FEWEST_TO_CALL_NOISY and stopped > NOISY_SHARE * tried:
        warnings.append(f"It stops {stopped / tried:.0%} of what it looks at, so it may be too wide.")
    return warnings


def _count(number: int, one: str, many: str) -> str:
    return f"{number} {one if number == 1 else many}"
