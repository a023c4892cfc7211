"""A request that was closed unmerged is a rejection."""

from retro.core.errors import RetroError
from retro.core.records.proposal import Proposal
from retro.core.workspace import Workspace
from retro.proposals import ledger
from retro.proposals.decisions.decide import dismiss, reject
from retro.proposals.forge.locate import forge_for_requests, forge_of
from retro.proposals.ledger.published import read_sent
from retro.proposals.ledger.survey import PREFIX


def reject_closed(ws: Workspace) -> list[Proposal]:
    """Of the person's own. The forge is asked only if one is outstanding."""
    requested = [
        (owner, branch, sent)
        for owner in (ws, *ledger.other_repositories(ws))
        for branch, sent in read_sent(owner.repo).items()
        if sent.url
    ]
    if not requested:
        return []
    still_open = {lesson.id: lesson for lesson in ledger.load(ws) if lesson.status == "open"}
    rejected = []
    for owner, branch, sent in requested:
        lessons = [still_open.pop(name) for name in sent.lessons if name in still_open]
        if lessons and _was_closed(owner, branch):
            rejected += reject(ws, lessons)
            ws.notify(f"{sent.url} was closed, so its lessons count as rejected.")
    return rejected


def dismiss_closed(ws: Workspace) -> None:
    """Of teammates'. A closed request's branch often stays on the remote."""
    branches: dict[str, list[Proposal]] = {}
    for lesson in ledger.load(ws, teammates=True):
        if lesson.teammate and lesson.branch:
            branches.setdefault(PREFIX + lesson.branch.partition(f"/{PREFIX}")[2], []).append(lesson)
    try:
        forge = forge_of(ws) if branches else None
        requests = [request for request in forge.requests() if not request.from_fork] if forge else []
    except RetroError as error:
        ws.notify(f"Teammates' requests were not checked: {error.message}")
        return
    for branch, lessons in branches.items():
        if {request.state for request in requests if request.branch == branch} == {"closed"}:
            dismiss(ws, lessons)


def _was_closed(ws: Workspace, branch: str) -> bool:
    try:
        forge = forge_for_requests(ws)
        requests = forge.own_requests(branch) if forge else []
    except RetroError as error:
        ws.notify(f"The request for {branch} was not checked: {error.message}")
        return False
    return {request.state for request in requests} == {"closed"}
