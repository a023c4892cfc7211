"""`retro moments`: corrections, errors and the rest, printed as the logs are read."""

import argparse
import gc
import json
import sys
from collections import Counter
from collections.abc import Sequence
from typing import Any

from retro.cli.context import add_json, open_workspace
from retro.cli.selection import add_selection, unread_json
from retro.cli.sessions import finish, pick, sessions_json, short_ids
from retro.cli.terminal import Styled, counted, end_progress, say, say_table
from retro.core.errors import Exit, RetroError
from retro.core.records.session import Cost, Moment, Session

COLLECT_AFTER_OBJECTS = 50_000  # events form no cycles, so looking for some among them is wasted
COLOURS = {"correction": "red", "preference": "green", "refusal": "yellow", "interruption": "yellow"}


def configure(parser: argparse.ArgumentParser) -> None:
    add_selection(parser)
    parser.add_argument(
        "--kinds", default="", metavar="A,B", help="only these kinds, such as correction,slow"
    )
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from retro.sessions.moments.scan import survey
    from retro.sessions.totals import total_unread

    gc.set_threshold(COLLECT_AFTER_OBJECTS)
    ws, wanted = open_workspace(args), _kinds(args.kinds)
    picked = pick(ws, args)
    ids = short_ids([ref.id for ref in picked.refs])
    sessions, kinds = [], Counter[str]()
    if args.json:
        _write('{"moments": [')
    for scanned in survey(ws, picked.refs):
        moments = [moment for moment in scanned.moments if not wanted or moment.kind in wanted]
        if moments and args.json:
            _write((", " if kinds else "") + json.dumps([_as_json(moment) for moment in moments])[1:-1])
        elif moments:
            _say_session(scanned.session, ids[scanned.session.ref.id], moments)
        kinds.update(moment.kind for moment in moments)
        sessions.append((scanned.session, scanned.totals))
    unread = total_unread([picked.unread, *(session.unread for session, _ in sessions)])
    rows = sessions_json(ws, sessions)
    if args.json:
        _write(f"], {json.dumps({'sessions': rows, **unread_json(unread)})[1:]}\n")
    elif rows:
        tally = ", ".join(f"{kind} {count}" for kind, count in kinds.most_common())
        say(f"{counted(len(rows), 'session')}, {counted(kinds.total(), 'moment')}", tally and f" ({tally})")
    return finish(picked, sessions, unread)


def _kinds(listed: str) -> set[str]:
    from retro.sessions.moments.scan import KINDS

    wanted = set(listed.replace(",", " ").split())
    for kind in sorted(wanted.difference(KINDS)):
        raise RetroError(
            f"No moment is of the kind `{kind}`", f"Choose among {', '.join(KINDS)}.", Exit.USAGE
        )
    return wanted


def _write(text: str) -> None:
    if sys.stdout.isatty():
        end_progress()
    sys.stdout.write(text)


def _as_json(moment: Moment) -> dict[str, Any]:
    at, cost = moment.at, moment.cost
    return {
        "kind": moment.kind,
        "session": at.session,
        "path": at.path,
        "line": at.line,
        "record": at.record,
        "time": at.time,
        "excerpt": moment.excerpt,
        "how": moment.how or None,
        "subject": moment.subject or None,
        "count": moment.times,
        "cost": {"seconds": round(cost.seconds, 1), "calls": cost.calls, "tokens": cost.tokens},
        "score": round(moment.score, 3),
    }


def _say_session(session: Session, short_id: str, moments: Sequence[Moment]) -> None:
    mode = "" if session.mode == "interactive" else f", {session.mode}"
    say(Styled(f"{short_id} ({session.ref.agent}{mode})", "bold"), "  ", Styled(str(session.ref.path), "dim"))
    rows: list[list[str | Styled]] = [
        [str(moment.at.line), _kind(moment), _cost(moment.cost), moment.excerpt] for moment in moments
    ]
    say_table(("Line", "Kind", "Cost", "What"), rows, wrap=3)
    say()


def _kind(moment: Moment) -> Styled:
    how, times = moment.how and f" ({moment.how})", f" {moment.times}x" if moment.times > 1 else ""
    return Styled(f"{moment.kind}{how}{times}", COLOURS.get(moment.kind, ""))


def _cost(cost: Cost) -> str:
    time = f"{cost.seconds / 60:.0f} min" if cost.seconds >= 120 else f"{cost.seconds:.0f} s"
    tokens = f"{cost.tokens / 1000:.0f}k tokens" if cost.tokens >= 1000 else counted(cost.tokens, "token")
    parts = ((cost.seconds >= 1, time), (cost.calls, counted(cost.calls, "call")), (cost.tokens, tokens))
    return ", ".join(text for present, text in parts if present)
