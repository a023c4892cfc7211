"""`retro outcome`."""

import argparse
from collections import Counter
from typing import TYPE_CHECKING, Any

from retro.cli.context import add_base, add_json, open_workspace
from retro.cli.report import processed_json, say_processed
from retro.cli.selection import add_selection, say_unread, selection_from, unread_json
from retro.cli.terminal import Styled, counted, notice, say, say_json, say_table
from retro.errors import Exit

if TYPE_CHECKING:
    from retro.outcome.follow import Followed
    from retro.outcome.run import Outcome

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
    parser.epilog = "With no session or window, it takes the last 30 days."
    add_base(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from retro.outcome.run import outcome

    ws = open_workspace(args)
    found = outcome(ws, selection_from(args), args.review_only)
    if args.json:
        own = {"commits": [_as_json(work) for work in found.commits], "not_checked": found.not_checked}
        say_json({**own, **processed_json(found.processed), **unread_json(found.unread)})
    else:
        _say_commits(found)
        say_processed(ws, found.processed, stored=not args.review_only)
        say_unread(found.unread)
    for line in found.not_checked:
        notice(line)
    return Exit.DONE


def _say_commits(found: "Outcome") -> None:
    if not found.sessions:
        say(found.empty_note or "No session was read.")
        return
    states = ", ".join(
        f"{state} {number}" for state, number in Counter(x.state for x in found.commits).items()
    )
    say(
        f"{counted(found.sessions, 'session')}, {counted(len(found.commits), 'commit')}"
        f"{states and f' ({states})'}"
    )
    rows: list[list[str | Styled]] = [
        [
            work.commit.sha[:7],
            Styled(work.state, STYLES[work.state]),
            work.session[:8],
            work.commit.subject,
            _remark(work),
        ]
        for work in found.commits
    ]
    if rows:
        say_table(("Commit", "State", "Session", "Subject", ""), rows, wrap=3)
        say()


def _remark(work: "Followed") -> str:
    remarks = [f"by {work.by.sha[:7]}"] if work.by else []
    remarks += [f"repaired in session {session[:8]}" for session in work.repaired_by]
    if work.reviewed:
        request, review = work.reviewed
        remarks.append(f"request {request.number} {request.state}")
        remarks += ["changes requested"] * review.changes_requested + ["CI failed"] * bool(
            review.failed_checks
        )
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
        "originals": [link.commit.sha for link in work.links],
        "by": work.by.sha if work.by else None,
        "repaired_by": list(work.repaired_by),
        "request": request,
    }
