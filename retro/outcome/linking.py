"""Which commits a session made, and where each of them is now, after any rebase or squash."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from retro.model.session import Evidence
from retro.outcome.history import Commit, History
from retro.traces import Made, Trace, checksum, name_checksum

CLOCK_SLACK = 5
SUBJECT_SLACK = 300  # where the subject is known, a looser time will do
HAND_COMMIT_LAG = 1800  # how long after a session the person may commit its edits
MOST_CANDIDATES = 300
MOSTLY = 0.6


class Link(NamedTuple):
    session: str
    at: Evidence
    commit: Commit  # as the session made it, or the nearest thing that git still has
    branch: str = ""


def links_of(history: History, traces: Sequence[Trace], person: str) -> list[Link]:
    links: dict[str, Link] = {}
    for trace in traces:
        for made in trace.made:
            if commit := _commit_of(history, made):
                links.setdefault(commit.sha, Link(trace.session, made.at, commit, made.branch))
    claimed = {(link.commit.written, link.commit.author) for link in links.values()}
    for trace in reversed(traces):
        for link in _committed_by_hand(history, trace, person):
            if (link.commit.written, link.commit.author) not in claimed:
                links.setdefault(link.commit.sha, link)
    return sorted(links.values(), key=lambda link: link.commit.written)


def _commit_of(history: History, made: Made) -> Commit | None:
    if made.sha and (commit := history.find(made.sha)):
        return commit
    slack = SUBJECT_SLACK if made.subject else CLOCK_SLACK
    near = history.written_between(made.start - slack, made.end + slack)
    fitting = [commit for commit in near if made.subject in ("", checksum(commit.subject))]
    if fitting or not made.subject:
        return min(fitting, key=lambda x: (abs(x.written - made.start), x.committed), default=None)
    # The commit itself is gone, but a squash's message lists the subjects that went into it.
    later = (commit for commit in history.trunk if commit.committed >= made.start)
    return next((commit for commit in later if made.subject in map(checksum, _subjects(commit))), None)


def _subjects(commit: Commit) -> list[str]:
    return [re.sub(r"^\* | \([#!]\d+\)$", "", line.strip()) for line in commit.message.split("\n")]


def _committed_by_hand(history: History, trace: Trace, person: str) -> list[Link]:
    """Of a session that committed nothing: the person's first commit of the files that it edited."""
    links, edited = [], {} if trace.made else dict(trace.edited)
    for commit in history.written_between(trace.started, trace.ended + HAND_COMMIT_LAG) if edited else ():
        names = [name for name in map(name_checksum, commit.paths) if name in edited]
        if commit.author.lower() == person.lower() and names and 2 * len(names) >= len(commit.paths):
            links.append(Link(trace.session, edited[names[0]], commit))
            edited = {name: at for name, at in edited.items() if name not in names}
    return links


def present_forms(history: History, links: Sequence[Link], merged_as: dict[str, str]) -> dict[str, Commit]:
    """By original id, the commit that holds its work now. `merged_as` is the forge's word, by branch."""
    forms: dict[str, Commit] = {}
    squashed_with: dict[str, Commit] = {}
    for link in reversed(links):
        commit = link.commit
        form = commit if commit.sha in history.arrivals else _rewritten(history, commit)
        if form.sha not in history.arrivals:
            named = history.commits.get(merged_as.get(link.branch, ""))
            after = (
                named if named and named.committed >= commit.committed and len(named.parents) < 2 else None
            )
            if squash := squashed_with.get(commit.sha) or after or _squash(history, form):
                form = squash
                # What lay under it on its branch went in with it, even where none of those lines did.
                squashed_with |= dict.fromkeys(commit.parents, squash)
        forms[commit.sha] = form
    return forms


def _rewritten(history: History, commit: Commit) -> Commit:
    """Its newest copy by rebase, cherry-pick or amend; one on the base before any other."""
    copies = [
        other
        for other in history.written_between(commit.written, commit.written)
        if other.author == commit.author
        and (other.subject == commit.subject or _holds(history, other, commit))
    ]
    return max(copies, key=lambda x: (x.sha in history.arrivals, x.committed), default=commit)


def _squash(history: History, commit: Commit) -> Commit | None:
    later = history.landed_since(commit, commit.paths, MOST_CANDIDATES)
    # A subject such as "wip" proves little, so the lines are asked first.
    by_lines = (other for other in later if _holds(history, other, commit))
    by_name = (
        other for other in later if commit.sha in other.message or f"\n* {commit.subject}\n" in other.message
    )
    return next(by_lines, None) or next(by_name, None)


def _holds(history: History, whole: Commit, part: Commit) -> bool:
    wanted, given = history.change(part), history.change(whole)
    lines, pool = (wanted.added, given.added) if wanted.added else (wanted.removed, given.removed)
    return (
        (lines & pool).total() >= MOSTLY * lines.total()
        if lines
        else set(part.paths) <= set(whole.paths) and bool(part.paths)
    )
