"""Give each of the sessions' commits its state."""

import re
import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple

from retro.core.git.settings import get_setting
from retro.core.workspace import Workspace
from retro.effect.outcome.changes import Changes
from retro.effect.outcome.fate import SOON, Fates, revert_on_branch
from retro.effect.outcome.forms import Forms
from retro.effect.outcome.history import DAY, Commit, History
from retro.effect.outcome.linking import Link, Reviewed, links_of, requests_of
from retro.extract.traces.trace import Trace

State = Literal["survived", "reverted", "superseded", "unmerged", "pending"]
KEPT_ENOUGH = 0.5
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
    def is_lost(self) -> bool:
        """Whether git has neither the commit nor any later form of it."""
        return bool(self.links[0].lost) and self.commit == self.links[0].commit

    @property
    def has_lasted(self) -> bool:
        age = time.time() - self.commit.committed
        return self.state == "survived" and not self.repaired_by and age >= SOON


def follow(
    ws: Workspace, traces: Sequence[Trace], wanted: Collection[str]
) -> tuple[list[Followed], list[str]]:
    """The wanted sessions' commits, and what was not checked. The other traces may show repairs."""
    since = min((trace.started for trace in traces if trace.session in wanted), default=time.time()) - DAY
    history, changes = History(ws, since), Changes(ws.repo)
    person = (get_setting(ws.repo, "user.email") or "").lower()
    links = links_of(history, [trace for trace in traces if trace.ended >= since], person)
    reviewed, unchecked = requests_of(ws, history, [link for link in links if link.session in wanted])
    works = _works(Forms(history, changes), links, reviewed)
    authors = {work.commit.sha: work.session for work in works}
    chosen = [work for work in works if work.session in wanted]
    fates, followed = Fates(history, changes), []
    for done, work in enumerate(chosen, 1):
        judged, repairs = (
            _landed(fates, work) if history.has_landed(work.commit) else _not_landed(history, work)
        )
        repairers = dict.fromkeys(authors[commit.sha] for commit in repairs if commit.sha in authors)
        repairers.pop(work.session, None)
        followed.append(judged._replace(repaired_by=tuple(repairers)))
        ws.progress("Following commits", done, len(chosen))
    return followed, unchecked


def _works(forms: Forms, links: Sequence[Link], reviewed: Mapping[str, Reviewed]) -> list[Followed]:
    """One for each commit as it is now, and each session that has a part in it. None is judged yet."""
    groups = defaultdict(list)
    for link in links:
        found = reviewed.get(link.commit.sha)
        form = forms.present(link, found.request.merged_as if found else "")
        if not _is_doubtful(link, form):
            groups[form.sha, link.session].append((form, link, found))
    works = []
    for group in groups.values():
        commits, members, requests = zip(*group, strict=True)
        works.append(
            Followed(commits[0], list(members), "pending", reviewed=next(filter(None, requests), None))
        )
    return works


def _is_doubtful(link: Link, form: Commit) -> bool:
    """Nothing in git bears it out, and the call may have failed, or been in another repository."""
    return link.lost is not None and form == link.commit and (link.lost.moved or not link.lost.sha)


def _is_young(work: Followed) -> bool:
    return time.time() - work.links[-1].commit.written < DAY


def _not_landed(history: History, work: Followed) -> tuple[Followed, list[Commit]]:
    """The work with its state, and the commits that repaired it."""
    request = work.reviewed.request.state if work.reviewed else None
    if request == "open" or (request is None and _is_young(work)):
        return work, []
    if revert := revert_on_branch(history, work.commit):
        return work._replace(state="reverted", by=revert), [revert]
    # A request that was merged but not fetched yet leaves the question open too.
    if work.reviewed and request == "merged" and not history.find(work.reviewed.request.merged_as):
        return work, []
    return work._replace(state="unmerged"), []


def _landed(fates: Fates, work: Followed) -> tuple[Followed, list[Commit]]:
    """The work with its state, and the commits that repaired it."""
    commit, revert = fates.standing(work.commit, [link.commit.sha for link in work.links])
    if revert:
        return work._replace(state="reverted", by=revert), [revert]
    if _is_young(work):
        return work, []
    rewriters = fates.rewriters(commit)
    # A merge's lines are other commits' work.
    if not commit.is_merge and fates.kept_share(commit, rewriters) < KEPT_ENOUGH:
        return work._replace(state="superseded", by=next(iter(rewriters), None)), rewriters
    return work._replace(state="survived"), [later for later in rewriters if MENDS.search(later.subject)]
