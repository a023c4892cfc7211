"""What the forge knows of the sessions' branches."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from retro.core.errors import RetroError
from retro.core.workspace import Workspace
from retro.effect.outcome.history import Commit, History
from retro.effect.outcome.linking import Link
from retro.proposals.forge.kinds import Forge, Request, Review
from retro.proposals.forge.locate import forge_of

MOST_ASKED_BY_NAME = 20  # branches whose requests are older than the newest page
UNCHECKED = "Closed requests, requested changes and failed CI were not checked"


class Reviewed(NamedTuple):
    request: Request
    review: Review


def requests_of(
    ws: Workspace, history: History, links: Sequence[Link]
) -> tuple[dict[str, Reviewed], list[str]]:
    """By the id of each commit that is in a request; and what could not be checked, with the reason."""
    try:
        forge = forge_of(ws)
        if forge is None:
            return {}, [f"{UNCHECKED}: there is no remote that gh or glab knows."]
        return _ask(ws, forge, history, [link for link in links if link.commit.sha]), []
    except RetroError as error:
        return {}, [f"{UNCHECKED}: {error.message}."]


def _ask(ws: Workspace, forge: Forge, history: History, links: Sequence[Link]) -> dict[str, Reviewed]:
    if not links:
        return {}
    requests = forge.requests()
    # Strangers' requests come from their forks' base too, so that name says nothing.
    branches = {link.branch for link in links} - {"", ws.base}
    unlisted = branches - {request.branch for request in requests}
    for branch in sorted(unlisted)[:MOST_ASKED_BY_NAME]:
        requests += forge.requests(branch)
    heads = {request: history.find(request.head) for request in requests if request.branch in branches}
    found = {link.commit.sha: request for link in links if (request := _holding(link, requests, heads))}
    distinct, reviews = list(dict.fromkeys(found.values())), {}
    for done, request in enumerate(distinct, 1):
        reviews[request] = forge.review(request)
        ws.progress("Asking the forge", done, len(distinct))
    return {sha: Reviewed(request, reviews[request]) for sha, request in found.items()}


def _holding(
    link: Link, requests: Sequence[Request], heads: Mapping[Request, Commit | None]
) -> Request | None:
    """By commit where possible, since a branch's name can be used again."""
    exact = [request for request in requests if link.commit.sha in (request.head, request.merged_as)]
    named = [request for request, head in heads.items() if _may_hold(request, head, link)]
    return min(exact or named, key=lambda request: (request.state == "closed", request.number), default=None)


def _may_hold(request: Request, head: Commit | None, link: Link) -> bool:
    """Not one that had ended before the commit was written, nor a fork's whose commits were never here."""
    if request.branch != link.branch or (request.ended and request.ended < link.commit.written):
        return False
    if head is None:
        return not request.from_fork
    return head.committed >= link.commit.written or request.state == "open"
