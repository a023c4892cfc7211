"""What the commands that decide on lessons share: naming them, and saying what was done."""

import argparse
from collections.abc import Sequence

from retro.cli.terminal import Styled, say, say_json
from retro.lessons import lesson_json
from retro.model.lesson import Lesson
from retro.proposals import ledger
from retro.workspace import Workspace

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


def with_companions(ws: Workspace, words: Sequence[str]) -> list[Lesson]:
    """The named lessons, and those that share their branches."""
    known = ledger.load(ws)
    named = ledger.find_all(ws, words, known)
    return list({x.id: x for lesson in named for x in ledger.sharing(lesson, known)}.values())


def say_outcome(ws: Workspace, lesson: Lesson) -> None:
    elsewhere = f" in {lesson.repo}" if lesson.repo not in ("", str(ws.repo.root)) else ""
    say(OUTCOMES[lesson.status], f" {lesson.id}{elsewhere}: {lesson.lesson}")
    if lesson.status in ("reported", "waiting") and lesson.notes:
        say(f"It has no branch. {lesson.notes[0]}")


def report(ws: Workspace, lessons: Sequence[Lesson], as_json: bool) -> int:
    if as_json:
        say_json({"lessons": [lesson_json(lesson) for lesson in lessons]})
    else:
        for lesson in lessons:
            say_outcome(ws, lesson)
    return 0
