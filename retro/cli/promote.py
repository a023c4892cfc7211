"""`retro promote`."""

import argparse
from typing import TYPE_CHECKING, get_args

from retro.cli.context import add_base, add_json, open_workspace
from retro.cli.terminal import Styled, counted, notice, say, say_json, say_table
from retro.cli.wording import add_allow_wording, say_cost
from retro.core.config.schema import Judge
from retro.core.errors import Exit
from retro.core.lessons import lesson_json
from retro.core.workspace import Workspace

if TYPE_CHECKING:
    from retro.proposals.promote.run import Promoted


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--any-project", action="store_true", help="take every project's notes")
    parser.add_argument("--drain", action="store_true", help="retire the notes whose lessons are merged")
    parser.add_argument("--judge", choices=get_args(Judge), help="who tags them and writes the edits")
    add_allow_wording(parser)
    add_base(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    ws = open_workspace(args)
    ws.repo.require_ready()
    ws.require_base()
    return _drain(ws, args) if args.drain else _promote(ws, args)


def _promote(ws: Workspace, args: argparse.Namespace) -> int:
    from retro.cli.hits import say_hits
    from retro.proposals.judging.judge import named_judge
    from retro.proposals.promote.run import promote

    results = promote(
        ws, args.any_project, named_judge(ws, args.judge or ws.config.judge), args.allow_wording
    )
    say_cost(ws)
    if args.json:
        say_json(_as_json(results))
        return Exit.DONE
    _say_results(ws, results, args.any_project)
    say_hits([hit for result in results for hit in result.processed.hits])
    for reason in (reason for result in results for reason in result.skipped):
        notice(f"Skipped: {reason}")
    return Exit.DONE


def _as_json(results: list["Promoted"]) -> dict[str, object]:
    notes = (note for result in results for note in result.notes)
    return {
        "lessons": [lesson_json(lesson) for result in results for lesson in result.processed.lessons],
        "notes": [{"path": str(note.path), "lessons": [each.id for each in note.lessons]} for note in notes],
        "skipped": [reason for result in results for reason in result.skipped],
        "dropped": sum(result.processed.dropped for result in results),
    }


def _say_results(ws: Workspace, results: list["Promoted"], any_project: bool) -> None:
    from retro.cli.report import say_processed

    notes = sum(len(result.notes) for result in results)
    if not notes:
        wider = "" if any_project else " for this project; `--any-project` looks at all"
        say(f"No private notes to promote{wider}.")
        return
    say(counted(notes, "private note"))
    for note in (note for result in results for note in result.notes):
        name = note.path if any_project else note.path.name
        say(f"  {name}  ", Styled(", ".join(lesson.id for lesson in note.lessons), "dim"))
    here = [result.processed for result in results if result.ws.repo == ws.repo]
    lessons = {lesson.id: lesson for processed in here for lesson in processed.lessons}
    dropped, waiting = sum(each.dropped for each in here), max(each.waiting for each in here)
    say_processed(ws, here[0]._replace(lessons=list(lessons.values()), dropped=dropped, waiting=waiting))
    for result in (result for result in results if result.notes and result.ws.repo != ws.repo):
        say()
        say(f"In {result.ws.repo.root}:")
        say_processed(result.ws, result.processed, stored=False)
    say("Once they are merged, `retro promote --drain` retires the notes.")


def _drain(ws: Workspace, args: argparse.Namespace) -> int:
    from retro.proposals.promote.drain import drain

    results = drain(ws, args.any_project)
    if args.json:
        lessons = {lesson.id: lesson for result in results for lesson in result.lessons}
        notes = [{"path": str(each.note), "outcome": each.outcome, "detail": each.detail} for each in results]
        say_json({"lessons": list(map(lesson_json, lessons.values())), "notes": notes})
    elif results:
        say_table(
            ("Note", "Outcome", "Detail"),
            [(each.note.name, each.outcome, each.detail) for each in results],
            wrap=2,
        )
    else:
        say("No proposed note is left to retire; `retro promote` proposes notes.")
    return Exit.DONE
