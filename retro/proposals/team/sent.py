"""What this clone has published, and what became of it."""

from typing import NamedTuple

from retro.core.errors import RetroError
from retro.core.git.repo import Repo
from retro.core.records.lesson import Lesson
from retro.core.store import locked, read_json, write_json
from retro.core.workspace import Workspace
from retro.proposals import ledger
from retro.proposals.decide import reject
from retro.proposals.forge.locate import forge_of

FILE = "published.json"


class Sent(NamedTuple):
    lessons: list[str]
    commits: list[str]  # each that retro pushed or tried to: a branch at one of them is its own
    url: str = ""
    wording: str = ""  # a digest of the request's text


def read_sent(repo: Repo) -> dict[str, Sent]:
    """By remote branch."""
    return {branch: Sent(**sent) for branch, sent in read_json(repo.state / FILE).get("branches", {}).items()}


def note_sent(repo: Repo, branch: str, sent: Sent) -> None:
    with locked(repo.state):
        branches = {name: entry._asdict() for name, entry in (read_sent(repo) | {branch: sent}).items()}
        write_json(repo.state / FILE, {"format": 1, "branches": branches})


def reject_closed(ws: Workspace) -> list[Lesson]:
    """A request that was closed unmerged is a rejection. The forge is asked only if one is outstanding."""
    requested = [
        (home, branch, sent)
        for home in (ws, *ledger.other_homes(ws))
        for branch, sent in read_sent(home.repo).items()
        if sent.url
    ]
    if not requested:
        return []
    still_open = {lesson.id: lesson for lesson in ledger.load(ws) if lesson.status == "open"}
    rejected = []
    for home, branch, sent in requested:
        lessons = [still_open.pop(name) for name in sent.lessons if name in still_open]
        if lessons and _was_closed(home, branch):
            rejected += reject(ws, lessons)
            ws.notify(f"{sent.url} was closed, so its lessons count as rejected.")
    return rejected


def _was_closed(ws: Workspace, branch: str) -> bool:
    try:
        forge = forge_of(ws)
        requests = forge.requests(branch) if forge else []
    except RetroError as error:
        ws.notify(f"The request for {branch} was not checked: {error.message}")
        return False
    return {request.state for request in requests if not request.from_fork} == {"closed"}
