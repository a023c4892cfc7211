"""File a drafted ticket, once."""

from retro.errors import RetroError
from retro.forge.locate import forge_of
from retro.model.lesson import Lesson
from retro.storage import locked, read_json, write_json
from retro.team.wording import Draft, ticket_mark
from retro.workspace import Workspace


def file_ticket(ws: Workspace, lesson: Lesson, draft: Draft) -> tuple[str, bool]:
    """The ticket's address, and whether it is new."""
    forge = forge_of(ws)
    if forge is None:
        raise RetroError(
            "This repository's remote is on no forge that gh or glab knows", "File the draft by hand."
        )
    store = ws.repo.state / "tickets.json"
    with locked(ws.repo.state):
        filed: dict[str, str] = read_json(store).get("tickets", {})
        known = filed.get(lesson.id) or next(
            (x.url for x in forge.tickets() if ticket_mark(lesson) in x.body), None
        )
        url = known or forge.open_ticket(*draft)
        write_json(store, {"format": 1, "tickets": filed | {lesson.id: url}})
    return url, not known
