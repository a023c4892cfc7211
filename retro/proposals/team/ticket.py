"""File a drafted ticket, once."""

from retro.core.errors import RetroError
from retro.core.records.proposal import Proposal
from retro.core.store import TICKETS
from retro.core.workspace import Workspace
from retro.proposals.forge.locate import forge_of
from retro.proposals.forge.protocol import Forge
from retro.proposals.team.drafts import Draft, ticket_mark


def file_ticket(ws: Workspace, lesson: Proposal, draft: Draft) -> tuple[str, bool]:
    """The ticket's address, and whether it is new."""
    forge = forge_of(ws)
    if forge is None:
        hint = "File the draft by hand, or log in to the remote's host with `gh` or `glab`."
        raise RetroError("This repository's remote is on no forge that gh or glab knows", hint)
    with TICKETS.lock(ws.repo):
        filed = TICKETS.load(ws.repo, "tickets", dict[str, str]) or {}
        known = filed.get(lesson.id) or _filed_by_anyone(forge, lesson)
        url = known or forge.open_ticket(*draft)
        TICKETS.write(ws.repo, {"tickets": filed | {lesson.id: url}})
    return url, not known


def _filed_by_anyone(forge: Forge, lesson: Proposal) -> str | None:
    return next((ticket.url for ticket in forge.tickets() if ticket_mark(lesson) in ticket.body), None)
