"""`retro outcome`."""

import argparse
from collections import Counter
from typing import TYPE_CHECKING, Any, get_args

from retro.cli.context import add_base, add_json, open_workspace
from retro.cli.report import processed_json, say_processed
from retro.cli.selection import add_selection, say_unread, selection_from, unread_json
from retro.cli.terminal import Styled, counted, notice, say, say_json, say_table
from retro.core.config.schema import Judge
from retro.core.errors import Exit

if TYPE_CHECKING:
    from retro.effect.outcome.follow import Followed
    from retro.effect.outcome.run import Outcome

STYLES = {
    "survived": "green",
    "reverted": "red",
    "superseded": "yellow",
    "unmerged": "yellow",
    "pending": "dim",
}


def configure(parser: argparse.ArgumentParser) -> None:
    add_selection(parser)
    parser.add_argument("--review-only", action="store_true", help="show the lessons, and write no branch")
    parser.add_argument("--judge", choices=get_args(Judge), help="who draws the lessons; `local` asks nobody")
    parser.epilog = "With no session or window, it takes the last 30 days."
    add_base(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from retro.agents.calls import describe_cost
    from retro.effect.outcome.run import has_failed, outcome

    ws = open_workspace(args)
    found = outcome(ws, selection_from(args), args.judge or ws.config.judge, args.review_only)
    if ws.spending.calls:
        notice(f"Asked {found.client}: {describe_cost(ws)}.")
    if args.json:
        own = {"commits": [_as_json(work) for work in found.commits], "not_checked": found.not_checked}
        say_json({**own, **processed_json(found.processed), **unread_json(found.unread)})
    else:
        _say_commits(found)
        say_processed(ws, found.processed, stored=not args.review_only)
        say_unread(found.unread)
    for line in found.not_checked:
        notice(line)
    if found.client is None and any(map(has_failed, found.commits)):
        notice(
            "For lessons from the work that failed: `retro outcome --judge claude` (or codex, gemini, api)."
        )
    return Exit.DONE


def _say_commits(found: "Outcome") -> None:
    if not found.sessions:
        say(found.empty_note or "No session was read.")
        return
    totals = f"{counted(found.sessions, 'session')}, {counted(len(found.commits), 'commit')}"
    if not found.commits:
        say(f"{totals}: there is nothing to follow.")
        return
    states = Counter(work.state for work in found.commits)
    say(f"{totals} ({', '.join(f'{state} {number}' for state, number in states.items())})")
    say_table(("Commit", "State", "Session", "Subject", ""), list(map(_row, found.commits)), wrap=3)
    say()


def _row(work: "Followed") -> list[str | Styled]:
    subject = Styled("(git no longer has it)", "dim") if work.is_lost else work.commit.subject
    state = Styled(work.state, STYLES[work.state])
    return [work.commit.sha[:7], state, work.session[:8], subject, _remark(work)]


def _remark(work: "Followed") -> str:
    remarks = [f"by {work.by.sha[:7]}"] if work.by else []
    remarks += [f"repaired in session {session[:8]}" for session in work.repaired_by]
    if work.reviewed:
        request, review = work.reviewed
        remarks.append(f"request {request.number} {request.state}")
        if review.changes_requested:
            remarks.append("changes requested")
        if review.failed_checks:
            remarks.append("CI failed")
    return ", ".join(remarks)


def _as_json(work: "Followed") -> dict[str, Any]:
    request = None
    if work.reviewed:
        found, review = work.reviewed
        request = {"number": found.number, "url": found.url, "state": found.state, **review._asdict()}
    return {
        "sha": work.commit.sha,
        "session": work.session,
        "state": work.state,
        "originals": [link.commit.sha for link in work.links if link.commit.sha],
        "by": work.by.sha if work.by else None,
        "repaired_by": list(work.repaired_by),
        "request": request,
    }
