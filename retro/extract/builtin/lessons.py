"""Put together what the messages and the failed commands of many sessions show."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from retro.core.records.lesson import Findings, Lesson, OpenQuestion, Remark
from retro.core.records.session import Moment, Session
from retro.core.redact import Redactor
from retro.core.workspace import Workspace
from retro.extract.builtin.fixes import commands_that_worked, fixed_commands
from retro.extract.builtin.messages import extract_from_messages
from retro.extract.merge import merge, session_count
from retro.sessions.belonging import project_of
from retro.sessions.moments.timeline import Timeline


def extract(ws: Workspace, scanned: Iterable[tuple[Session, Sequence[Moment]]]) -> Findings:
    """The same sessions always give the same findings."""
    redactor = Redactor(ws.config, ws.user)
    firm: list[Lesson] = []
    possible: list[Lesson] = []
    questions: list[OpenQuestion] = []
    remarks: list[Remark] = []
    last_worked: dict[tuple[str, str], str] = {}  # by project and command
    for session, _ in scanned:
        timeline, project = Timeline(session), project_of(session.ref.cwd)
        said = extract_from_messages(timeline, redactor)
        questions += said.questions
        remarks += said.remarks
        firm += [replace(lesson, project=project) for lesson in said.lessons]
        possible += [replace(lesson, project=project) for lesson in said.possible]
        for lesson, is_proven in fixed_commands(timeline):
            if redactor.clean(lesson.lesson) == lesson.lesson:
                (firm if is_proven else possible).append(replace(lesson, project=project))
        for command, time in commands_that_worked(timeline):
            last_worked[project, command] = max(time, last_worked.get((project, command), ""))
    firm = [lesson for lesson in firm if not _is_disproved(lesson, last_worked)]
    possible = [lesson for lesson in possible if not _is_disproved(lesson, last_worked)]
    lessons = _confirmed(firm, possible)
    cited = {place for lesson in lessons for place in lesson.evidence}
    return Findings(
        lessons=tuple(lessons),
        open_questions=_ranked([question for question in questions if cited.isdisjoint(question.evidence)]),
        possible=tuple(lesson for lesson in possible if cited.isdisjoint(lesson.evidence)),
        remarks=tuple(remark for remark in remarks if remark.evidence not in cited),
    )


def _is_disproved(lesson: Lesson, last_worked: dict[tuple[str, str], str]) -> bool:
    """A command that failed and later worked as it is was held up by one shell, and not by the project."""
    failed_at = lesson.evidence[0].time
    if not (lesson.untrusted and lesson.avoid and failed_at):
        return False
    return last_worked.get((lesson.project, lesson.avoid), "") > failed_at


def _confirmed(firm: list[Lesson], possible: list[Lesson]) -> list[Lesson]:
    """A possible rule backs a firm one that says the same, or stands once two sessions have said it."""
    # The first wording is kept, so the person's goes ahead of one made from tool output.
    ordered = sorted(firm, key=lambda lesson: lesson.untrusted)
    firm_ids = {lesson.id for lesson in firm}
    merged = merge([*ordered, *possible])
    return [lesson for lesson in merged if lesson.id in firm_ids or session_count(lesson.evidence) > 1]


def _ranked(questions: list[OpenQuestion]) -> tuple[OpenQuestion, ...]:
    """The likeliest to be lasting first, each wording once."""
    by_wording: dict[str, OpenQuestion] = {}
    for question in questions:
        first = by_wording.setdefault(question.excerpt.casefold(), question)
        if first is not question:
            score = round(1 - (1 - first.score) * (1 - question.score), 3)
            joined = OpenQuestion(first.evidence + question.evidence, first.excerpt, score)
            by_wording[question.excerpt.casefold()] = joined
    return tuple(sorted(by_wording.values(), key=lambda question: -question.score))
