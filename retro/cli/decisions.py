"""What the commands that decide on lessons share: naming them, and saying what was done."""

import argparse
from collections.abc import Sequence

from retro.cli.report import is_here
from retro.cli.terminal import Styled, notice, say, say_json
from retro.core.errors import RetroError
from retro.core.lessons import lesson_json
from retro.core.records.proposal import Proposal
from retro.core.workspace import Workspace
from retro.proposals import ledger
from retro.proposals.ledger.published import announce_decisions
from retro.proposals.ledger.store import DECIDED, UNWRITTEN

ID_HELP = "an id, its start, or a number from the last list"
OUTCOMES = {
    "accepted": Styled("Accepted", "green"),
    "rejected": Styled("Rejected", "red"),
    "undone": Styled("Undone", "yellow"),
    "open": Styled("Open", "cyan"),
    "waiting": Styled("Waiting", "dim"),
    "reported": Styled("Reported", "dim"),
}


def add_id(parser: argparse.ArgumentParser, many: bool = False) -> None:
    parser.add_argument("id", metavar="ID", nargs="+" if many else None, help=ID_HELP)


def current_lessons(ws: Workspace) -> list[Proposal]:
    """All that the person may decide on, after catching up with what they did with git."""
    known = ledger.load(ws, teammates=True)
    if any(lesson.status == "waiting" for lesson in known) and ledger.discarded(ws):
        from retro.proposals.branches.restack import reopen_discarded

        try:
            reopen_discarded(ws)
        except RetroError as error:  # as in the middle of a rebase, when the list must still be shown
            notice(f"A lesson whose branch was thrown away cannot open again yet: {error.message}")
        known = ledger.load(ws, teammates=True)
    announce_decisions(ws, known)
    return known


def with_companions(ws: Workspace, words: Sequence[str]) -> list[Proposal]:
    """The named lessons, and those that share their branches."""
    known = current_lessons(ws)
    return ledger.with_companions(ledger.find_all(ws, words, known), known)


def lost_rivals(known: Sequence[Proposal]) -> list[Proposal]:
    """Open proposals whose verdict predates the decision on one that they contradict."""
    decided = {lesson.id for lesson in known if lesson.status in DECIDED}
    beaten = {name for lesson in known if lesson.status == "accepted" for name in lesson.rivals}
    return [
        lesson
        for lesson in known
        if lesson.status == "open"
        and (decided.intersection(lesson.rivals) or (lesson.id in beaten and not _replaces_a_rule(lesson)))
    ]


def _replaces_a_rule(lesson: Proposal) -> bool:
    return lesson.verdict.tag == "CONFLICTS" and not lesson.rivals


def renew_rivals(ws: Workspace) -> None:
    """After a decision, so that accepting the other side too replaces the first instead of joining it."""
    for lesson in lost_rivals(ledger.load(ws)):
        from retro.cli.revision import confronted_again

        try:
            confronted_again(ws, lesson)
        except RetroError as error:  # the decision itself is made
            notice(f"{lesson.id} keeps its old verdict: {error.message}")


def say_outcome(ws: Workspace, lesson: Proposal) -> None:
    elsewhere = "" if is_here(ws, lesson) else f" in {lesson.repo}"
    say(OUTCOMES[lesson.status], f" {lesson.id}{elsewhere}: {lesson.lesson}")
    if lesson.teammate and lesson.status in ("accepted", "rejected"):
        say(f"The decision is committed. It reaches {lesson.teammate.name} once it is pushed to {ws.base}.")
    if lesson.status in UNWRITTEN and lesson.notes:
        say("It has no branch. ", " ".join(lesson.notes))


def say_next_step(ws: Workspace) -> None:
    statuses = {lesson.status for lesson in ledger.load(ws)}
    if "open" in statuses:
        notice("Next: `retro review` for the proposals that are still open.")
    elif "waiting" in statuses:
        notice("Next: `retro` proposes the lessons that were waiting for a place.")
    elif "accepted" in statuses:
        notice("Next: after some more sessions, `retro effect` shows whether it helped.")
    else:
        notice("Next: run `retro` again after some more sessions.")


def report(ws: Workspace, lessons: Sequence[Proposal], as_json: bool) -> int:
    if as_json:
        say_json({"lessons": [lesson_json(lesson) for lesson in lessons]})
    else:
        for lesson in lessons:
            say_outcome(ws, lesson)
    return 0
