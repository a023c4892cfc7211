"""`retro sweep`, which is also plain `retro`."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from retro.cli.context import add_base, add_json, open_workspace
from retro.cli.report import processed_json, say_processed, spending_json
from retro.cli.selection import add_selection, say_unread, selection_from, unread_json
from retro.cli.terminal import Styled, counted, interactive, notice, say, say_json
from retro.cli.themes import say_themes, theme_json
from retro.core.config.schema import Extractor, Judge
from retro.core.errors import Exit, RetroError
from retro.core.lessons import evidence_json, pointer
from retro.core.workspace import Workspace
from retro.extract.themes import open_themes
from retro.proposals import ledger

if TYPE_CHECKING:
    from retro.proposals.decisions.apply_safe import Applied
    from retro.proposals.sweeps.report import Report

MOST_MOMENTS_SHOWN = 10


def configure(parser: argparse.ArgumentParser) -> None:
    add_selection(parser)
    parser.add_argument("--extractor", choices=get_args(Extractor), help="who finds lessons (default: auto)")
    parser.add_argument("--judge", choices=get_args(Judge), help="who tags them (default: auto)")
    parser.add_argument("--reviews", action="store_true", help="also read merged requests' review threads")
    parser.add_argument(
        "--reviews-from", type=Path, metavar="FILE", help="also read review threads from FILE"
    )
    parser.add_argument("--out", type=Path, metavar="FILE", help="write the buffer here")
    parser.add_argument(
        "--thorough", action="store_true", help="add the day's shape and open loops to the buffer"
    )
    then = parser.add_mutually_exclusive_group()
    then.add_argument("--review-only", action="store_true", help="write the buffer, and no branch")
    then.add_argument("--ask", action="store_true", help="review the proposals at once")
    then.add_argument("--apply", action="store_true", help="merge the safe proposals")
    add_base(parser)
    add_json(parser)


def run(args: argparse.Namespace, problem: str = "") -> int:
    if args.ask and args.json:
        raise RetroError("--ask and --json do not go together", "Leave one out.", Exit.USAGE)
    return sweep_and_report(open_workspace(args), args, problem)


def sweep_and_report(ws: Workspace, args: argparse.Namespace, problem: str = "") -> int:
    from retro.proposals.sweeps.request import Request
    from retro.sweep import sweep

    request = Request(
        selection=selection_from(args),
        extractor=args.extractor or ws.config.extractor,
        judge=args.judge or ws.config.judge,
        problem=problem,
        thorough=args.thorough,
        review_only=args.review_only,
        reviews=args.reviews,
        reviews_from=args.reviews_from,
        out=args.out,
        can_ask=interactive(),
    )
    report, buffer = sweep(ws, request)
    report, applied = _apply(ws, args, report)
    if args.json:
        say_json({**_as_json(report, buffer, applied), **spending_json(ws)})
        _say_left(ws, report)
    else:
        _say(ws, report, buffer, applied)
    if report.error:
        raise report.error
    return _review(ws) if args.ask else Exit.DONE


def _apply(ws: Workspace, args: argparse.Namespace, report: "Report") -> tuple["Report", "Applied | None"]:
    if not (args.apply or (ws.config.apply == "safe" and not args.review_only and not args.ask)):
        return report, None
    from retro.proposals.decisions.apply_safe import apply_safe

    applied = apply_safe(ws)
    now = {lesson.id: lesson for lesson in (*applied.merged, *(held for held, _ in applied.held))}
    lessons = [now.get(lesson.id, lesson) for lesson in report.processed.lessons]
    return replace(report, processed=report.processed._replace(lessons=lessons)), applied


def _review(ws: Workspace) -> int:
    from retro.cli.review import review

    if interactive():
        return review(ws, ledger.load(ws))
    notice("--ask needs a terminal, so the proposals stay open.")
    return Exit.DONE


def _as_json(report: "Report", buffer: Path, applied: "Applied | None") -> dict[str, Any]:
    fields = {
        **processed_json(report.processed),
        "open_questions": [
            {"evidence": [evidence_json(at) for at in question.evidence], "excerpt": question.excerpt}
            for question in report.open_questions
        ],
        "themes": [theme_json(theme) for theme in report.themes],
        "dropped": report.dropped,
        "buffer": str(buffer),
        "sessions": [
            {"id": x.ref.id, "agent": x.ref.agent, "path": str(x.ref.path)} for x in report.sessions
        ],
        "extractors": report.extractors,
        "queued": report.queued,
        "reviews": {"threads": report.threads, "left": report.threads_left},
        **unread_json(report.unread),
    }
    if report.request.problem:
        fields["moments"] = [
            {"kind": x.kind, **evidence_json(x.at), "excerpt": x.excerpt} for x in report.bearing
        ]
    if applied:
        fields["merged"] = [lesson.id for lesson in applied.merged]
        fields["held"] = [{"id": lesson.id, "reason": reason} for lesson, reason in applied.held]
    if report.error:
        fields["error"] = report.error.message
    if not (report.sessions or report.threads) and report.empty_note:
        notice(report.empty_note)
    return fields


def _say(ws: Workspace, report: "Report", buffer: Path, applied: "Applied | None") -> None:
    say(_headline(report))
    for moment in report.bearing[:MOST_MOMENTS_SHOWN]:
        say(Styled(f"  {moment.kind} at {pointer(moment.at)}: ", "dim"), moment.excerpt)
    say_processed(ws, report.processed, stored=not report.request.review_only)
    if applied:
        _say_applied(applied)
    elif report.request.review_only and any(lesson.edits for lesson in report.processed.lessons):
        say("No branch was made: run it without --review-only to propose them.")
    elif not any(lesson.status == "open" for lesson in report.processed.lessons):
        _say_still_open(ws)
    _say_questions(report)
    say_themes(report.themes)
    if report.themes and report.themes == open_themes(ws):
        say("Turn one into a rule with `retro review`.")
    elif report.themes:
        say('Turn one into a rule with: retro learn "sentence"')
    _say_left(ws, report)
    if unplaced := report.dropped - report.processed.dropped:
        notice(f"{counted(unplaced, 'finding')} dropped: not found in the log, or too close to its words.")
    say_unread(report.unread)
    if report.sessions or report.threads or report.request.out:
        notice(f"Buffer: {buffer.relative_to(Path.cwd()) if buffer.is_relative_to(Path.cwd()) else buffer}")


def _headline(report: "Report") -> str:
    """Such as "Read 82 sessions with claude: 3 calls, 61,000 tokens."."""
    if not (report.sessions or report.threads):
        return report.empty_note or "No session was read."
    read = counted(len(report.sessions), "session")
    if report.queued:
        read = f"{max(len(report.sessions) - report.queued, 0)} of {read}"
    if report.threads:
        threads = counted(report.threads, "review thread")
        read = f"{read} and {threads}" if report.sessions else threads
    if report.extractors:
        read += f" with {' and '.join(report.extractors)}"
    headline = f"Read {read}: {report.cost}." if report.cost else f"Read {read}."
    processed = report.processed
    if processed.lessons or report.error or report.queued:
        return headline
    if report.request.problem and not report.bearing:
        return f"{headline} Nothing in them bears on that. Try other words, or `--since 30d`."
    if processed.repeats or report.open_questions or report.themes or report.dropped:
        return headline
    return f"{headline} There is nothing to learn."


def _say_left(ws: Workspace, report: "Report") -> None:
    left = counted(report.queued, "session was", "sessions were")
    if report.threads_left:
        cause = f"the cap of {ws.config.agent.run_tokens:,} tokens" if report.capped else "the next run"
        threads = counted(report.threads_left, "review thread was", "review threads were")
        notice(f"{threads} left for {cause}, the oldest first. The same command reads on.")
    if report.capped and report.queued:
        notice(
            f"{left} left for the cap of {ws.config.agent.run_tokens:,} tokens (`agent.run_tokens`). "
            "`retro --since all` reads on, and pays for nothing twice."
        )
    elif report.queued:
        notice(f"{left} not read to the end; see `retro queue`. `retro --since all` tries again.")


def _say_applied(applied: "Applied") -> None:
    if not applied.merged and not applied.held:
        say("No proposal is open, so nothing was merged.")
    for lesson in applied.merged:
        say(Styled("Merged ", "green"), f"{lesson.id}; `retro undo {lesson.id}` reverses it.")
    for lesson, reason in applied.held:
        say(Styled("Held back ", "yellow"), f"{lesson.id}: {reason}")


def _say_still_open(ws: Workspace) -> None:
    if number := len({lesson.branch for lesson in ledger.load(ws) if lesson.status == "open"}):
        say(f"{counted(number, 'proposal is', 'proposals are')} still open; see `retro list`.")


def _say_questions(report: "Report") -> None:
    if report.open_questions:
        say(
            Styled("\nOpen questions. ", "bold"),
            'Answer one with: retro learn "sentence" --from SESSION:LINE',
        )
    for question in report.open_questions:
        say(Styled(f"  {pointer(question.evidence[0])}  ", "dim"), question.excerpt)
