"""The table of lessons, and the lines that follow it."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

from retro.cli.remarks import rule_remarks, warnings_of
from retro.cli.terminal import Styled, counted, notice, say, say_table
from retro.core.lessons import lesson_json
from retro.core.records.proposal import Proposal
from retro.core.workspace import Workspace
from retro.extract.merge import session_count
from retro.proposals import ledger

if TYPE_CHECKING:
    from retro.proposals.process import Processed

TAG_STYLES = {"NEW": "green", "EXTENDS": "cyan", "CONFLICTS": "red", "REDUNDANT": "dim"}


def say_lessons(ws: Workspace, lessons: Sequence[Proposal], numbered: bool = True) -> None:
    """Commands take the numbers that it prints. Lessons that are not stored get none."""
    if not lessons:
        return
    if numbered:
        ledger.note_listing(ws, lessons)
    rows, common = [], _common_warnings(lessons)
    for number, lesson in enumerate(lessons, 1):
        rows += _rows(ws, lesson, f"{number:>2}" if numbered else "-", common)
    say_table(("#", "Sessions", "Tag", "Lesson", "Where"), rows, wrap=3)
    for warning, numbers in common.items():
        say(Styled(f"Rows {', '.join(map(str, numbers))}: {warning}", "dim"))
    if any(lesson.is_judged and not lesson.verdict.sure for lesson in lessons):
        say(Styled("? marks an unsure verdict; `retro edit ID --tag TAG` overrules it.", "dim"))


def _common_warnings(lessons: Sequence[Proposal]) -> dict[str, list[int]]:
    """Those that several rows share, with the rows' numbers. They are said once, below the table."""
    numbers: dict[str, list[int]] = {}
    for number, lesson in enumerate(lessons, 1):
        for warning in warnings_of(lesson) if lesson.status in ("open", "reported") else ():
            numbers.setdefault(warning, []).append(number)
    return {warning: rows for warning, rows in numbers.items() if len(rows) > 2}


def _rows(ws: Workspace, lesson: Proposal, number: str, common: Collection[str]) -> list[list[str | Styled]]:
    verdict = lesson.verdict
    tag = (
        Styled(verdict.tag + ("" if verdict.sure else "?"), TAG_STYLES[verdict.tag])
        if lesson.is_judged
        else ""
    )
    sessions = str(session_count(lesson.evidence) or "")
    main: list[str | Styled] = [number, sessions, tag, lesson.lesson, _where(ws, lesson)]
    remarks = [remark for remark in _remarks(lesson) if remark not in common]
    below: list[list[str | Styled]] = [["", "", "", Styled(remark, "dim")] for remark in remarks]
    return [main, *below]


def _remarks(lesson: Proposal) -> list[str]:
    """What the table cannot say: the rule on the other side, and why there is no branch."""
    remarks = rule_remarks(lesson)
    if lesson.teammate:
        remarks.append(f"Proposed by {lesson.teammate.name}.")
    if lesson.elsewhere:
        remarks.append(f"Seen only in {lesson.elsewhere}.")
    if lesson.cause == "ignored" and lesson.destination == "checkpoint" and lesson.edits:
        remarks.append("Loaded, yet broken: a check is proposed.")
    elif lesson.cause == "not-loaded" and lesson.edits:
        remarks.append("Written, but not loaded: the proposal brings it into reach.")
    if lesson.status not in ("open", "reported"):
        return [*remarks, f"{lesson.status.capitalize()}."]
    if lesson.basis == "hypothesis":
        remarks.append("A hypothesis: no branch until `retro confirm`.")
    elif not lesson.edits:
        remarks += lesson.notes
    else:
        remarks += warnings_of(lesson)
    return remarks


def is_here(ws: Workspace, lesson: Proposal) -> bool:
    """Whether this repository owns the files that the lesson changes."""
    return lesson.repo in ("", str(ws.repo.root), str(ws.repo.main_root))


def _where(ws: Workspace, lesson: Proposal) -> str:
    target = lesson.verdict.target if lesson.verdict.tag != "NEW" else None
    paths = [edit.path for edit in lesson.edits]
    if target and not paths and target.origin in ("proposal", "rejection"):
        return target.origin
    if target and (not paths or target.path in paths):
        return f"{target.path}:{target.line}"
    if not paths:
        return lesson.destination
    return paths[0] if is_here(ws, lesson) else f"{paths[0]} ({lesson.destination})"


def say_processed(ws: Workspace, processed: "Processed", stored: bool = True) -> None:
    say_lessons(ws, [lesson for lesson in processed.lessons if lesson.status != "waiting"], stored)
    if processed.waiting:
        waiting = counted(processed.waiting, "more lesson waits", "more lessons wait")
        say(f"{waiting} for a free place; the next `retro` fills those that you have freed.")
    if processed.repeats:
        say(f"{counted(processed.repeats, 'lesson was', 'lessons were')} already proposed or decided.")
    if processed.dropped:
        notice(
            f"{counted(processed.dropped, 'lesson was', 'lessons were')} dropped for holding private text."
        )
    if opened := [lesson for lesson in processed.lessons if lesson.status == "open"]:
        local = [x for x in opened if is_here(ws, x)]
        by_git = f", or: git diff {ws.base}...{local[0].branch}" if local else ""
        say(f"Review with `retro review`{by_git}")


def processed_json(processed: "Processed") -> dict[str, Any]:
    return {
        "lessons": [lesson_json(lesson) for lesson in processed.lessons],
        "dropped": processed.dropped,
        "waiting": processed.waiting,
        "repeats": processed.repeats,
    }


def spending_json(ws: Workspace) -> dict[str, Any]:
    spent = ws.spending
    counts = {"calls": spent.calls, "tokens_in": spent.tokens_in, "tokens_out": spent.tokens_out}
    return {"spent": {**counts, "dollars": spent.dollars}}
