"""Which commits the sessions made."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from retro.core.records.session import Evidence
from retro.effect.outcome.history import Commit, History
from retro.extract.traces.trace import Made, Trace, checksum, name_checksum

CLOCK_SLACK = 5
SUBJECT_SLACK = 300  # where the subject is known, a looser time will do
HAND_COMMIT_LAG = 1800  # how long after a session the person may commit its edits


class Link(NamedTuple):
    session: str
    evidence: Evidence
    commit: Commit  # as the session made it, or the nearest thing that git still has
    branch: str = ""
    lost: Made | None = None  # git has dropped the commit, and this is all that is known of it


def links_of(history: History, traces: Sequence[Trace], person: str) -> list[Link]:
    """Oldest first. `person` is the address that this clone commits with."""
    links: dict[str, Link] = {}
    for trace in traces:
        for made in trace.made:
            link = _link(history, trace, made, person, taken=links)
            links.setdefault(link.commit.sha or f"{made.start} {made.subject}", link)
    claimed = {(link.commit.written, link.commit.subject) for link in links.values()}
    for trace in reversed(traces):
        for link in _committed_by_hand(history, trace, person):
            if (link.commit.written, link.commit.subject) not in claimed:
                links.setdefault(link.commit.sha, link)
    return sorted(links.values(), key=lambda link: link.commit.written)


def _link(history: History, trace: Trace, made: Made, person: str, taken: dict[str, Link]) -> Link:
    if commit := history.find(made.sha) or _nearest(_written_by(history, made, person), made, taken):
        return Link(trace.session, made.evidence, commit, made.branch)
    stand_in = Commit(made.sha, [], int(made.start), int(made.start), person)
    return Link(
        trace.session, made.evidence, stand_in, made.branch, made._replace(moved=made.moved or not trace.ours)
    )


def _written_by(history: History, made: Made, person: str) -> list[Commit]:
    """The commits that the call may have made, by their subject and time."""
    around = history.written_between(made.start - SUBJECT_SLACK, made.end + SUBJECT_SLACK)
    if named := [commit for commit in around if made.subject and checksum(commit.subject) == made.subject]:
        return named
    # A subject that matches nothing was reworded, unless the commit failed or was another repository's.
    if made.subject and (made.moved or not made.sha):
        return []
    during = history.written_between(made.start - CLOCK_SLACK, made.end + CLOCK_SLACK)
    return [commit for commit in during if commit.author == person]


def _nearest(commits: Sequence[Commit], made: Made, taken: dict[str, Link]) -> Commit | None:
    def distance(commit: Commit) -> tuple[bool, float, int]:
        return commit.sha in taken, abs(commit.written - made.start), commit.committed

    return min(commits, key=distance, default=None)


def _committed_by_hand(history: History, trace: Trace, person: str) -> Iterator[Link]:
    """The person's first commit of each file that the session edited and did not commit itself."""
    committed = {name for made in trace.made for name in made.files}
    edited = {name: edit for name, edit in trace.edited.items() if name not in committed}
    start = max((made.end for made in trace.made), default=trace.started)
    for commit in history.written_between(start, trace.ended + HAND_COMMIT_LAG) if edited else ():
        names = [name for name in map(name_checksum, commit.paths) if name in edited]
        if commit.author == person and names and 2 * len(names) >= len(commit.paths):
            yield Link(trace.session, edited[names[0]], commit)
            edited = {name: edit for name, edit in edited.items() if name not in names}
