"""`retro ticket ID`."""

import argparse

from retro.cli.context import add_json, open_workspace
from retro.cli.hits import hit_json, say_hits
from retro.cli.terminal import notice, say, say_json
from retro.core.errors import Exit, RetroError
from retro.core.records.proposal import Proposal
from retro.core.workspace import Workspace
from retro.proposals import ledger


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="an id, its prefix, or its number in the last list")
    parser.add_argument(
        "--person-owned", action="store_true", help="steps for a person, not a hand-off prompt"
    )
    parser.add_argument("-y", "--yes", action="store_true", help="file it without asking")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    ws = open_workspace(args)
    return draft_ticket(ws, ledger.find(ws, args.id), args.person_owned, args.yes, args.json)


def draft_ticket(
    ws: Workspace, lesson: Proposal, for_person: bool = False, yes: bool = False, as_json: bool = False
) -> int:
    """Show the draft, and file it on a yes. A draft that the guard blocks is neither shown nor filed."""
    from retro.guard.own import check_draft
    from retro.proposals.team.drafts import needs_person, ticket_draft
    from retro.proposals.team.ticket import file_ticket

    _require_shareable(lesson)
    home, draft = ledger.repository_of(ws, lesson), ticket_draft(lesson, for_person or needs_person(lesson))
    if hits := check_draft(home, "ticket", draft.text):
        if as_json:
            say_json({"passed": False, "hits": [hit_json(hit) for hit in hits], "url": None})
        else:
            say_hits(hits)
        notice(f"Nothing was filed. Reword the lesson with `retro edit {lesson.id}`.")
        return Exit.FOUND
    show = notice if as_json else say
    show(draft.text)
    agreed = yes or ws.ask(f"File this ticket for {home.repo.root.name}?")
    url, is_new = file_ticket(home, lesson, draft) if agreed else (None, False)
    if as_json:
        say_json({"passed": True, "hits": [], **draft._asdict(), "url": url})
    elif url:
        say(f"{'Filed' if is_new else 'Filed already'}: {url}")
    if not url:
        notice(f"Not filed. `retro ticket {lesson.id} --yes` files it.")
    return Exit.DONE


def _require_shareable(lesson: Proposal) -> None:
    if lesson.area == "retro itself":
        raise RetroError(
            "A finding about retro itself is never filed", "Read it with `retro show`.", Exit.USAGE
        )
    if lesson.destination == "personal-rule":
        hint = f"If the team should see it: `retro edit {lesson.id} --to project-rule`."
        raise RetroError("A personal rule does not go into a team's tickets", hint, Exit.USAGE)
