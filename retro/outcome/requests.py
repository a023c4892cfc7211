"""What the forge knows of the sessions' branches."""

from collections.abc import Sequence
from typing import NamedTuple

from retro.errors import RetroError
from retro.forge.kinds import Forge, Request, Review
from retro.forge.locate import forge_of
from retro.outcome.history import History
from retro.outcome.linking import Link
from retro.workspace import Workspace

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
        return _ask(ws, forge, history, links) if links else {}, []
    except RetroError as error:
        return {}, [f"{UNCHECKED}: {error.message}."]


def _ask(ws: Workspace, forge: Forge, history: History, links: Sequence[Link]) -> dict[str, Reviewed]:
    requests = forge.requests()
    unlisted = {link.branch for link in links} - {request.branch for request in requests} - {"", ws.base}
    for branch in sorted(unlisted)[:MOST_ASKED_BY_NAME]:
        requests += forge.requests(branch)
    found = {link.commit.sha: request for link in links if (request := _holding(history, link, requests))}
    distinct, reviews = list(dict.fromkeys(found.values())), {}
    for done, request in enumerate(distinct, 1):
        reviews[request] = forge.review(request)
        ws.progress("Asking the forge", done, len(distinct))
    return {sha: Reviewed(request, reviews[request]) for sha, request in found.items()}


def _holding(history: History, link: Link, requests: Sequence[Request]) -> Request | None:
    """By commit where possible, since a branch's name can be used again."""
    exact = [x for x in requests if link.commit.sha in (x.head, x.merged_as)]
    named = [x for x in requests if x.branch == link.branch]
    heads = {x: history.find(x.head) if x.head else None for x in named}
    since = [x for x, head in heads.items() if head is None or head.committed >= link.commit.committed]
    return min(exact or since, key=lambda x: (x.state == "closed", x.number), default=None)
