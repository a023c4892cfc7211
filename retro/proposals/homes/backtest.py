"""What a check would have stopped, had it been there."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from retro.core.records.session import Evidence
from retro.core.workspace import Workspace
from retro.extract.traces.store import all_traces
from retro.extract.traces.trace import Trace, runs_of
from retro.memory.checks.check import Check
from retro.memory.checks.enforcement import on_commits
from retro.sessions.catalog import identify

MOST_COMMITS = 200


def past_sessions(ws: Workspace, cited: Sequence[Evidence]) -> list[Trace]:
    """This repository's, and those that a lesson cites."""
    wanted = {at.session for at in cited}
    logs = sorted({Path(at.path) for at in cited if at.path})
    refs = [ref for log in logs if log.is_file() for ref in identify(log) if ref.id in wanted]
    return all_traces(ws, refs)


def backtest(ws: Workspace, check: Check, cited: Sequence[Evidence]) -> str:
    if check.kind == "command":
        return f"Back-test: {_on_sessions(check, past_sessions(ws, cited))}."
    return f"Back-test: {_on_base(ws, check)}."


def _on_sessions(check: Check, traces: Sequence[Trace]) -> str:
    if not traces:
        return "there is no past session to try it on"
    stopped = Counter(trace.session for trace in runs_of(check.subject, traces))
    read = len({trace.session for trace in traces})
    commands, sessions = _count(stopped.total(), "command"), _count(len(stopped), "session")
    return f"would have stopped {commands} in {sessions}, of {read} read"


def _on_base(ws: Workspace, check: Check) -> str:
    found = list(on_commits(ws, [check], ws.base, MOST_COMMITS))
    if check.kind == "file-exists":
        return f"the file is {'missing from' if found else 'present on'} {ws.base}"
    read = ws.repo.git("rev-list", "--count", "--no-merges", f"-{MOST_COMMITS}", ws.base, "--")
    stopped = len({violation.commit for violation in found})
    return f"would have stopped {_count(stopped, 'commit')} of the last {read}"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
