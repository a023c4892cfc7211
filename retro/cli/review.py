"""`retro review`: one screen and one key for each proposal."""

import argparse
from collections import Counter
from collections.abc import Sequence
from typing import get_args

from retro.cli.context import open_workspace
from retro.cli.decisions import ID_HELP, current_lessons, renew_rivals, say_next_step, say_outcome
from retro.cli.keys import QUIT, choose
from retro.cli.terminal import Styled, interactive, notice, say
from retro.cli.themes import review_theme
from retro.cli.wording import cleared
from retro.core.errors import Exit, RetroError
from retro.core.records.lesson import Destination, Theme
from retro.core.records.proposal import Proposal
from retro.core.workspace import Workspace
from retro.extract.themes import open_themes, without_lessons
from retro.proposals import ledger

SKIP = "s"
PROPOSAL_KEYS = {"a": "accept", "e": "edit", "r": "reject", "h": "another home", SKIP: "skip", QUIT: "quit"}
REPORTED_KEYS = {key: label for key, label in PROPOSAL_KEYS.items() if key != "a"}
TEAMMATE_KEYS = {"a": "accept", "r": "reject", SKIP: "skip", QUIT: "quit"}
NEW_KEY = {"n": "it is new"}
CLASH_KEYS = {"o": "open the file", "n": "keep both"}
HYPOTHESIS_KEYS = {"c": "check now", "t": "ticket the check", "r": "reject", SKIP: "skip", QUIT: "quit"}
HOME_KEYS = "123456789cdefg"
RESULT_KEYS = {"h": "it held", "w": "it was wrong", "b": "back"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", nargs="*", help=f"only these: {ID_HELP}")


def run(args: argparse.Namespace) -> int:
    ws = open_workspace(args)
    known = current_lessons(ws)
    if not args.id:
        return review(ws, known)
    named = [lesson for lesson in ledger.find_all(ws, args.id, known) if lesson.status in ledger.PENDING]
    return _go_through(ws, named)


def review(ws: Workspace, lessons: Sequence[Proposal]) -> int:
    """Ask about those of the lessons that await a decision, and then about the themes."""
    proposals = [lesson for lesson in lessons if lesson.status == "open"]
    themes = without_lessons(open_themes(ws), ledger.load(ws))
    return _go_through(ws, [*proposals, *filter(is_in_doubt, lessons)], themes)


def is_in_doubt(lesson: Proposal) -> bool:
    """Whether it has no branch only because nobody has said that it holds, is new, or what it changes."""
    unsure_repeat = _is_redundant(lesson) and not lesson.verdict.sure
    needs_answer = lesson.basis == "hypothesis" or unsure_repeat or _needs_edit(lesson)
    return lesson.status == "reported" and needs_answer


def _needs_edit(lesson: Proposal) -> bool:
    verdict = lesson.verdict
    return bool(verdict.target and verdict.tag in ("CONFLICTS", "EXTENDS") and not lesson.edits)


def _is_redundant(lesson: Proposal) -> bool:
    return lesson.verdict.tag == "REDUNDANT"


def _go_through(ws: Workspace, lessons: Sequence[Proposal], themes: Sequence[Theme] = ()) -> int:
    if not lessons and not themes:
        say("Nothing awaits review.")
        return Exit.DONE
    if not interactive():
        hint = "Use `retro list` and `retro show ID`, then `retro accept ID` or `retro reject ID`."
        raise RetroError("A review needs a terminal", hint, Exit.USAGE)
    session = _Review(ws)
    for number, lesson in enumerate(lessons, 1):
        if lesson.id not in session.seen and not session.one(lesson.id, f"{number}/{len(lessons)}  "):
            break
    else:
        lessons = [*lessons, *session.themes(themes)]
    if lessons:
        session.sum_up(lessons)
    return Exit.DONE


class _Review:
    def __init__(self, ws: Workspace) -> None:
        from retro.cli.screen import Screen

        self.ws = ws
        self.screen = Screen(ws, brief=True)
        self.seen: set[str] = set()

    def one(self, name: str, place: str) -> bool:
        """Stay on a lesson until it is decided or skipped. False ends the review."""
        shown: list[Proposal] = []
        while True:
            # Each decision may rebuild the other branches, so what is shown is always read afresh.
            known = ledger.load(self.ws, teammates=True)
            lesson = next((other for other in known if other.id == name), None)
            if lesson is None or lesson.status not in ledger.PENDING:
                return True
            if (lessons := ledger.sharing(lesson, known)) != shown:
                say()
                self.screen.show(shown := lessons, place)
                say()
            key = choose(_keys_for(lesson))
            if key in (SKIP, QUIT) or self.attempt(key, lessons):
                self.seen.update(other.id for other in lessons)
                return key != QUIT

    def themes(self, themes: Sequence[Theme]) -> list[Proposal]:
        """The lessons that the person worded. Each one's diff is shown at once, for a decision."""
        worded: list[Proposal] = []
        for number, theme in enumerate(themes, 1):
            key, lessons = review_theme(self.ws, theme, f"Theme {number}/{len(themes)}  ")
            worded += lessons
            if key == QUIT or not all(self.one(lesson.id, "") for lesson in lessons):
                break
        return worded

    def attempt(self, key: str, lessons: list[Proposal]) -> bool:
        """A failure, such as a hook's, costs no more than this one decision."""
        try:
            return self.act(key, lessons)
        except RetroError as error:
            notice(f"{error.message}\n{error.hint}")
            return False

    def act(self, key: str, lessons: list[Proposal]) -> bool:
        """Whether the review moves on."""
        from retro.proposals.decisions.decide import accept, reject

        if key in ("a", "r"):
            for lesson in (accept if key == "a" else reject)(self.ws, lessons):
                say_outcome(self.ws, lesson)
            renew_rivals(self.ws)
        elif key == "t":
            from retro.cli.ticket import draft_ticket

            draft_ticket(self.ws, lessons[0])
        else:
            actions = {"e": self.reword, "h": self.move, "n": self.overrule, "c": self.check, "o": self.open}
            actions[key](lessons[0])
        return key in ("a", "r", "t")

    def reword(self, lesson: Proposal) -> None:
        from retro.cli.revision import from_editor, proposed
        from retro.proposals.judging.revise import amended

        wording = from_editor(self.ws, lesson)
        if wording not in ("", lesson.lesson) and cleared(self.ws, wording, allow=False):
            proposed(self.ws, amended(self.ws, lesson, wording=wording))

    def open(self, lesson: Proposal) -> None:
        from retro.cli.revision import edit_text, proposed
        from retro.proposals.judging.hand_edit import edited_by_hand

        edited = edited_by_hand(self.ws, lesson, lambda name, text: edit_text(self.ws, name, text))
        if edited:
            proposed(self.ws, edited)
        else:
            notice("Nothing was changed.")

    def overrule(self, lesson: Proposal) -> None:
        from retro.cli.revision import proposed
        from retro.proposals.judging.revise import amended

        proposed(self.ws, amended(self.ws, lesson, tag="NEW"))

    def move(self, lesson: Proposal) -> None:
        from retro.cli.revision import proposed
        from retro.proposals.judging.revise import amended

        homes = dict(zip(HOME_KEYS, get_args(Destination), strict=False))
        if (key := choose(homes | {"b": "back"})) in homes:
            moved = amended(self.ws, lesson, destination=homes[key])
            if moved.edits or moved.destination == "setting":
                proposed(self.ws, moved)
            else:
                notice(f"It stays where it is. {' '.join(moved.notes[:1])}")

    def check(self, lesson: Proposal) -> None:
        from retro.cli.revision import proposed
        from retro.proposals.decisions.decide import reject
        from retro.proposals.judging.revise import confirmed

        say("Run this yourself, then say how it came out:")
        say(Styled(lesson.check.steps if lesson.check else lesson.how_to_apply, "bold"))
        key = choose(RESULT_KEYS)
        if key == "h":
            proposed(self.ws, confirmed(self.ws, lesson))
        elif key == "w":
            say_outcome(self.ws, reject(self.ws, [lesson])[0])

    def sum_up(self, lessons: Sequence[Proposal]) -> None:
        names = {lesson.id for lesson in lessons}
        statuses = (lesson.status for lesson in ledger.load(self.ws, teammates=True) if lesson.id in names)
        counts = Counter("left for later" if status in ledger.PENDING else status for status in statuses)
        say()
        say(", ".join(f"{number} {status}" for status, number in counts.items()) + ".")
        say_next_step(self.ws)


def _keys_for(lesson: Proposal) -> dict[str, str]:
    if lesson.teammate:
        return TEAMMATE_KEYS
    if lesson.basis == "hypothesis":
        return HYPOTHESIS_KEYS
    keys = PROPOSAL_KEYS if lesson.branch else REPORTED_KEYS
    if _needs_edit(lesson):
        return CLASH_KEYS | keys
    return NEW_KEY | keys if _is_redundant(lesson) else keys
