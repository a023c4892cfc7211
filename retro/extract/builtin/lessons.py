"""The extractor that needs no model key. It proposes only what was stated outright or seen to work."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from retro.core.records.lesson import Findings, Lesson, OpenQuestion
from retro.core.records.session import Moment, Session
from retro.core.redact import Redactor
from retro.core.workspace import Workspace
from retro.extract.builtin.fixes import fixed_commands
from retro.extract.builtin.messages import Said, read_messages
from retro.extract.merge import merge, session_count
from retro.sessions.belonging import project_of
from retro.sessions.moments.timeline import Timeline


def extract(ws: Workspace, scanned: Iterable[tuple[Session, Sequence[Moment]]]) -> Findings:
    """The same sessions always give the same findings."""
    redactor = Redactor(ws.config, ws.user)
    firm: list[Lesson] = []
    possible: list[Lesson] = []
    everything = Said()
    for session, _ in scanned:
        timeline, project = Timeline(session), project_of(session.ref.cwd)
        said = Said(questions=everything.questions, remarks=everything.remarks)
        read_messages(timeline, redactor, said)
        for lesson, is_proven in fixed_commands(timeline):
            if redactor.clean(lesson.lesson) == lesson.lesson:
                (said.lessons if is_proven else said.possible).append(lesson)
        firm += [replace(lesson, project=project) for lesson in said.lessons]
        possible += [replace(lesson, project=project) for lesson in said.possible]
    lessons = _confirmed(firm, possible)
    cited = {place for lesson in lessons for place in lesson.evidence}
    return Findings(
        lessons=tuple(lessons),
        open_questions=_ranked([ask for ask in everything.questions if cited.isdisjoint(ask.evidence)]),
        possible=tuple(lesson for lesson in possible if cited.isdisjoint(lesson.evidence)),
        remarks=tuple(remark for remark in everything.remarks if remark.evidence not in cited),
    )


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
