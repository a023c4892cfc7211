"""What this clone has published, and what became of it."""

from typing import NamedTuple

from retro.errors import RetroError
from retro.forge.locate import forge_of
from retro.git.repo import Repo
from retro.model.lesson import Lesson
from retro.proposals import ledger
from retro.proposals.decide import reject
from retro.storage import locked, read_json, write_json
from retro.workspace import Workspace

FILE = "published.json"


class Sent(NamedTuple):
    lessons: list[str]
    commits: list[str]  # each that retro pushed or tried to: a branch at one of them is its own
    url: str = ""


def read_sent(repo: Repo) -> dict[str, Sent]:
    """By remote branch."""
    return {branch: Sent(**sent) for branch, sent in read_json(repo.state / FILE).get("branches", {}).items()}


def note_sent(repo: Repo, branch: str, sent: Sent) -> None:
    with locked(repo.state):
        branches = {name: entry._asdict() for name, entry in (read_sent(repo) | {branch: sent}).items()}
        write_json(repo.state / FILE, {"format": 1, "branches": branches})


def reject_closed(ws: Workspace) -> list[Lesson]:
    """A request that was closed unmerged is a rejection. The forge is asked only if one is outstanding."""
    rejected = []
    for home in (ws, *ledger.other_homes(ws)):
        requested = {branch: sent for branch, sent in read_sent(home.repo).items() if sent.url}
        still_open = {x.id: x for x in ledger.load(ws) if x.status == "open"} if requested else {}
        for branch, sent in requested.items():
            lessons = [still_open[name] for name in sent.lessons if name in still_open]
            if lessons and _was_closed(home, branch):
                rejected += reject(ws, lessons)
                ws.notify(f"{sent.url} was closed, so its lessons count as rejected.")
    return rejected


def _was_closed(ws: Workspace, branch: str) -> bool:
    try:
        forge = forge_of(ws)
        return {request.state for request in (forge.requests(branch) if forge else ())} == {"closed"}
    except RetroError as error:
        ws.notify(f"The request for {branch} was not checked: {error.message}")
        return False
