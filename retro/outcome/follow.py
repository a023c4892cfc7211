"""Give each of the sessions' commits its state."""

import re
import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from retro.outcome.fate import DAY, SOON, Fates
from retro.outcome.history import Commit, History
from retro.outcome.linking import Link, links_of, present_forms
from retro.outcome.requests import Reviewed, requests_of
from retro.traces import Trace
from retro.workspace import Workspace

State = Literal["survived", "reverted", "superseded", "unmerged", "pending"]
MENDS = re.compile(r"\b(?:fix|hotfix|repair|correct|regress|revert|undo|broke)", re.IGNORECASE)


class Followed(NamedTuple):
    commit: Commit  # as it is now
    links: list[Link]  # of one session; several where they were squashed or amended into one
    state: State
    by: Commit | None = None  # what reverted or rewrote it
    reviewed: Reviewed | None = None
    repaired_by: tuple[str, ...] = ()  # later sessions

    @property
    def session(self) -> str:
        return self.links[0].session

    @property
    def has_lasted(self) -> bool:
        return (
            self.state == "survived" and not self.repaired_by and time.time() - self.commit.committed >= SOON
        )


def follow(
    ws: Workspace, traces: Sequence[Trace], wanted: Collection[str]
) -> tuple[list[Followed], list[str]]:
    """The wanted sessions' commits, and what was not checked. The other traces may show repairs."""
    since = min((trace.started for trace in traces if trace.session in wanted), default=time.time()) - DAY
    history = History(ws, since)
    person = ws.repo.maybe("config", "user.email") or ""
    links = links_of(history, [trace for trace in traces if trace.ended >= since], person)
    reviewed, unchecked = requests_of(ws, history, [link for link in links if link.session in wanted])
    merged_as = {
        x.request.branch: x.request.merged_as for x in reviewed.values() if x.request.state == "merged"
    }
    forms = present_forms(history, links, merged_as)
    groups = defaultdict(list)
    for link in links:
        groups[forms[link.commit.sha].sha, link.session].append(link)
    authors = dict(groups.keys())
    fates, followed = Fates(history), []
    chosen = [group for (_, session), group in groups.items() if session in wanted]
    for done, group in enumerate(chosen, 1):
        request = next(filter(None, (reviewed.get(link.commit.sha) for link in group)), None)
        followed.append(
            _judged(fates, Followed(forms[group[0].commit.sha], group, "pending", None, request), authors)
        )
        ws.progress("Following commits", done, len(chosen))
    return followed, unchecked


def _judged(fates: Fates, work: Followed, authors: dict[str, str]) -> Followed:
    commit, request = work.commit, work.reviewed.request.state if work.reviewed else None
    young = time.time() - work.links[-1].commit.written < DAY
    if commit.sha not in fates.history.arrivals:
        # A request that was merged but not fetched yet leaves the question open too.
        undecided = request in ("open", "merged") or (young and request is None)
        return work if undecided else work._replace(state="unmerged")
    if revert := fates.reverted_by(commit, [link.commit.sha for link in work.links]):
        return _repaired(work._replace(state="reverted", by=revert), [revert], authors)
    if young:
        return work
    rewriters = fates.rewriters(commit)
    if fates.kept_share(commit) < 0.5:
        return _repaired(
            work._replace(state="superseded", by=next(iter(rewriters), None)), rewriters, authors
        )
    return _repaired(
        work._replace(state="survived"), [x for x in rewriters if MENDS.search(x.subject)], authors
    )


def _repaired(work: Followed, repairs: Sequence[Commit], authors: dict[str, str]) -> Followed:
    sessions = (authors.get(commit.sha, work.session) for commit in repairs)
    return work._replace(repaired_by=tuple(dict.fromkeys(x for x in sessions if x != work.session)))
