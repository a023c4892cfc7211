"""What this clone has published, and telling its author what the team decided."""

from collections.abc import Sequence
from dataclasses import dataclass

from retro.core.git.history import Commit, commit_that_added, is_ancestor
from retro.core.git.repo import Repo
from retro.core.git.settings import get_setting
from retro.core.records.proposal import Proposal
from retro.core.store import PUBLISHED
from retro.core.workspace import Workspace
from retro.proposals.ledger.records import REJECTED, record_path
from retro.proposals.ledger.survey import Survey

FORGE_COMMITTER = "GitHub"  # of a squash or rebase made on its site; GitLab names the person


@dataclass(frozen=True)
class Sent:
    lessons: tuple[str, ...] = ()
    commits: tuple[str, ...] = ()  # each that retro pushed or tried to: a branch at one of them is its own
    url: str = ""
    wording: str = ""  # a digest of the request's text


def read_sent(repo: Repo) -> dict[str, Sent]:
    """By remote branch."""
    return PUBLISHED.load(repo, "branches", dict[str, Sent]) or {}


def published_ids(repo: Repo) -> set[str]:
    return {name for sent in read_sent(repo).values() for name in sent.lessons}


def note_sent(repo: Repo, branch: str, sent: Sent) -> None:
    with PUBLISHED.changing(repo) as fields:
        fields["branches"] = read_sent(repo) | {branch: sent}


def announce_decisions(ws: Workspace, known: Sequence[Proposal]) -> None:
    """Say, once, which of the published lessons someone else has accepted or rejected."""
    told = PUBLISHED.load(ws.repo, "announced", dict[str, str]) or {}
    statuses = {lesson.id: lesson.status for lesson in known}
    news: dict[str, str] = {}
    for sent in read_sent(ws.repo).values():
        for name in sent.lessons:
            status = statuses.get(name)
            if status in ("accepted", "rejected") and status not in (told.get(name), news.get(name)):
                news[name] = status
                still_open = [other for other in sent.lessons if statuses.get(other) == "open"]
                _announce(ws, name, status, sent, still_open)
    if news:
        with PUBLISHED.changing(ws.repo) as fields:
            fields["announced"] = told | news


def _announce(ws: Workspace, name: str, status: str, sent: Sent, still_open: Sequence[str]) -> None:
    found = _deciding_commit(ws, REJECTED + name if status == "rejected" else name)
    if found is None:
        return
    commit, tip = found
    squashed = status == "accepted" and commit.committer == FORGE_COMMITTER
    if squashed or (status == "accepted" and sent.commits and is_ancestor(ws.repo, sent.commits[-1], tip)):
        ws.notify(f"{name} is accepted: its request was merged.")
    elif commit.committer != get_setting(ws.repo, "user.name"):
        who = commit.author if status == "rejected" else commit.committer
        if still_open:
            step = f" `retro publish {still_open[0]}` takes it out of the request."
        else:
            step = f" If {sent.url} is still open, close it." if sent.url else ""
        ws.notify(f"{who} {status} {name}.{step}")


def _deciding_commit(ws: Workspace, record: str) -> tuple[Commit, str] | None:
    """The commit that brought a record, and the tip that it was found from."""
    survey = Survey(ws)
    for tip in (survey.fetched(ws.base), *survey.targets(ws.base)):
        if record in survey.records(tip):
            commit = commit_that_added(ws.repo, tip, record_path(ws.config, record))
            return (commit, tip) if commit else None
    return None
