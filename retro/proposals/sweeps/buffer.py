"""The private record of a sweep: a buffer to read, and one line in the log."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from retro.core.errors import Exit, RetroError
from retro.core.lessons import as_markdown, pointer
from retro.core.records.lesson import OpenQuestion, Theme
from retro.core.records.proposal import Proposal
from retro.core.records.session import Moment, Unread
from retro.core.store import locked, write_whole
from retro.core.working import LOG, make_working_folder, working_folder
from retro.core.workspace import Workspace
from retro.guard.private_files import BUFFER_MARK
from retro.proposals.sweeps.report import Report
from retro.proposals.sweeps.request import Request

SKILL_DESTINATIONS = ("skill-update", "new-skill")


def require_writable(ws: Workspace, out: Path | None) -> None:
    """Refuse before the sweep changes anything, and never overwrite a file that is not a buffer."""
    working_folder(ws)
    if out is None or (out.exists() and not out.is_file() and not out.is_dir()):
        return
    if out.is_file() and out.stat().st_size:
        with out.open(encoding="utf-8-sig", errors="replace") as file:
            if file.readline(len(BUFFER_MARK)) != BUFFER_MARK:
                raise RetroError(f"{out} exists and is not a buffer", "Give --out a new path.", Exit.USAGE)
    folder = out if out.is_dir() else next(above for above in out.absolute().parents if above.exists())
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise RetroError(
            f"Cannot write {out}: {error.strerror}", "Give --out another path.", Exit.USAGE
        ) from None


def write(ws: Workspace, report: Report) -> Path:
    now = datetime.now(UTC)
    text = "\n".join(_lines(report, now)) + "\n"
    with locked(ws.repo.state):
        folder = make_working_folder(ws)
        out = report.request.out or folder
        path = _free_name(out, now) if out.is_dir() else out.absolute()
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and not path.is_file():
            path.write_text(text, "utf-8", "replace")  # a device or pipe cannot be replaced
        else:
            write_whole(path, text.encode("utf-8", "replace"))
        with (folder / LOG).open("a", encoding="utf-8", errors="replace") as log:
            log.write(_log_line(report, now, path))
    return path


def _free_name(folder: Path, now: datetime) -> Path:
    stem = f"RETRO_{now:%Y%m%dT%H%M%SZ}"
    path, number = folder.absolute() / f"{stem}.md", 1
    while path.exists():
        number += 1
        path = path.with_name(f"{stem}_{number}.md")
    return path


def _log_line(report: Report, now: datetime, path: Path) -> str:
    lessons = report.processed.lessons
    counts = {
        "sessions": len(report.sessions),
        "moments": report.moments.total(),
        "lessons": len(lessons),
        "proposed": sum(lesson.status == "open" for lesson in lessons),
        "open questions": len(report.open_questions),
    }
    summary = ", ".join(f"{name} {number}" for name, number in counts.items())
    return f"- {now:%Y-%m-%dT%H:%M:%SZ} {summary}: {as_markdown(path.name)}\n"


def _lines(report: Report, now: datetime) -> Iterator[str]:
    yield from (BUFFER_MARK, f"# Retro, {now:%Y-%m-%d %H:%M} UTC", "")
    yield f"- Window: {as_markdown(_window(report.request))}"
    yield f"- Sessions: {len(report.sessions)}"
    for session in report.sessions:
        yield "  - " + as_markdown(f"{session.ref.id} ({session.ref.agent})")
    if report.threads:
        yield f"- Review threads: {report.threads}"
    yield f"- Agents: {report.agents or 'none'}"
    yield f"- Extractor: {', '.join(report.extractors) or 'none'}"
    moments = ", ".join(f"{kind} {number}" for kind, number in report.moments.most_common())
    yield f"- Moments: {moments or 'none'}"
    yield from _gaps(report.unread, report.dropped)

    lessons = report.processed.lessons
    changes = [lesson for lesson in lessons if lesson.edits]
    skills = [lesson for lesson in changes if lesson.destination in SKILL_DESTINATIONS]
    memory = [lesson for lesson in changes if lesson not in skills]
    yield from _section("Lessons", (line for lesson in lessons for line in _lesson(lesson)))
    yield from _section("Skill changes proposed", map(_change, skills))
    yield from _section("Memory file updates proposed", map(_change, memory))
    yield from _section("What you keep saying", map(_theme, report.themes))
    yield from _section("Open questions", map(_question, report.open_questions))
    if report.request.problem:
        yield from _section("Moments that bear on the problem", map(_moment, report.bearing))
    for title, entries in report.day.items():
        yield from _section(title, (f"- {as_markdown(entry)}" for entry in entries))


def _window(request: Request) -> str:
    selection = request.selection
    if selection.names or selection.current:
        return "the sessions named" if selection.names else "the current session"
    if selection.hours is not None:
        return f"the last {selection.hours:g} hours"
    if selection.since is not None:
        return f"since {selection.since}"
    return "the last 4 hours, and all that is new since the last sweep"


def _gaps(unread: Unread, dropped: int) -> Iterator[str]:
    counts = {
        "unreadable logs": len(unread.unreadable),
        "unparseable records": unread.unparseable,
        "records of unknown type": sum(unread.unknown_types.values()),
        "records of unknown shape": sum(unread.unknown_shapes.values()),
        "subagent logs": unread.subagents_not_read,
    }
    if any(counts.values()):
        yield f"- Not read: {', '.join(f'{name} {number}' for name, number in counts.items() if number)}"
    if dropped:
        yield f"- Findings dropped: {dropped}"


def _section(title: str, lines: Iterable[str]) -> Sequence[str]:
    return ["", f"## {title}", "", *(list(lines) or ["None."])]


def _lesson(lesson: Proposal) -> Iterator[str]:
    verdict = lesson.verdict
    tag = verdict.tag if verdict.sure else f"{verdict.tag} (unsure)"
    yield f"- {as_markdown(lesson.lesson)}"
    details = {
        "Status": f"{lesson.status}, {lesson.branch or lesson.id}",
        "Source": f"{lesson.source}; {', '.join(map(pointer, lesson.evidence))}",
        "Other project": lesson.elsewhere,
        "Verdict": f"{tag}. {verdict.reason}" if lesson.is_judged else "",
        "Rule": verdict.target and f"{verdict.target.path}:{verdict.target.line}",
        "Cause": f"{lesson.cause}. {lesson.cause_reason}",
        "What happened": lesson.what_happened,
        "Why": lesson.why,
        "How to apply": lesson.how_to_apply,
        "Check": lesson.check and f"{lesson.check.steps} ({lesson.check.who}, {lesson.check.duration})",
        "Notes": " ".join(lesson.notes),
    }
    yield from (f"  - {name}: {as_markdown(text)}" for name, text in details.items() if text)


def _change(lesson: Proposal) -> str:
    paths = ", ".join(dict.fromkeys(edit.path for edit in lesson.edits))
    return f"- {as_markdown(f'{paths}: {lesson.lesson} ({lesson.branch or lesson.status})')}"


def _moment(moment: Moment) -> str:
    return "- " + as_markdown(f"{moment.kind} at {pointer(moment.at)}: {moment.excerpt}")


def _theme(theme: Theme) -> str:
    return f"- {theme.sessions} sessions, {as_markdown(f'{pointer(theme.evidence[0])}: {theme.excerpt}')}"


def _question(question: OpenQuestion) -> str:
    return f"- {as_markdown(f'{pointer(question.evidence[0])}: {question.excerpt}')}"
