"""`retro publish ID…`."""

import argparse
from functools import partial
from typing import TYPE_CHECKING, Any

from retro.cli.context import add_base, add_json, open_workspace
from retro.cli.decisions import current_lessons
from retro.cli.hits import hit_json, say_hits
from retro.cli.terminal import ask, counted, say, say_json
from retro.core.errors import Exit, RetroError
from retro.proposals import ledger

if TYPE_CHECKING:
    from retro.proposals.team.publish import Publication


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "ids", nargs="*", metavar="ID", help="an id, its prefix, or its number in the last list"
    )
    parser.add_argument("--all", action="store_true", help="every open proposal of this repository")
    parser.add_argument("--no-request", action="store_true", help="push only; needs neither gh nor glab")
    parser.add_argument("-y", "--yes", action="store_true", help="agree for private and other repositories")
    add_base(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from retro.proposals.team.closed import reject_closed
    from retro.proposals.team.publish import publish

    if bool(args.ids) == args.all:
        raise RetroError(
            "Name the proposals to publish, or give --all", "`retro list` shows them.", Exit.USAGE
        )
    ws = open_workspace(args)
    reject_closed(ws)
    known = current_lessons(ws)
    own = [lesson for lesson in known if lesson.status == "open" and lesson.repo == str(ws.repo.root)]
    own = [lesson for lesson in own if not lesson.teammate]
    named = own if args.all else ledger.find_all(ws, args.ids, known)
    lessons = ledger.with_companions(named, known)
    done = []
    for publication in publish(ws, lessons, partial(_agreed, args.yes), with_request=not args.no_request):
        done.append(publication)
        if not args.json:
            _say(publication)
    if args.json:
        say_json({"published": [_as_json(publication) for publication in done]})
    elif not done:
        say("No proposal is open.")
    return Exit.FOUND if any(publication.hits for publication in done) else Exit.DONE


def _agreed(in_advance: bool, question: str) -> bool:
    if (answer := in_advance or ask(question)) is None:
        raise RetroError(f"This needs a yes: {question}", "Run it in a terminal, or add --yes.", Exit.USAGE)
    return answer


def _say(publication: "Publication") -> None:
    if publication.skipped:
        say(f"Not published: {', '.join(lesson.id for lesson in publication.lessons)}. {publication.skipped}")
        say_hits(publication.hits)
        return
    say(f"Pushed {counted(len(publication.lessons), 'lesson')} to {publication.branch}")
    say(publication.url or "No request was opened; open one for that branch yourself.")


def _as_json(publication: "Publication") -> dict[str, Any]:
    optional = {name: getattr(publication, name) or None for name in ("branch", "url", "skipped")}
    ids, hits = [lesson.id for lesson in publication.lessons], [hit_json(hit) for hit in publication.hits]
    return {"repo": publication.repo, "ids": ids, **optional, "hits": hits}
