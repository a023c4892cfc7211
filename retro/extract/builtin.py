"""The extractor that needs no model key. The same sessions always give the same lessons."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from retro.core.lessons import MAX_LESSON_CHARACTERS
from retro.core.records.lesson import Findings, Lesson, OpenQuestion
from retro.core.records.session import Evidence, Moment, Session
from retro.core.redact import Redactor
from retro.core.workspace import Workspace
from retro.extract.frames.grammar import language_of
from retro.extract.merge import merge, session_count
from retro.extract.said import Heard, listen
from retro.extract.work.fixes import fixes
from retro.extract.work.friction import Friction
from retro.extract.work.places import is_portable, project_of
from retro.extract.work.procedures import Procedures
from retro.extract.work.searches import searches
from retro.extract.work.wording import Noticed, lesson_from
from retro.sessions.moments.timeline import Timeline

LANGUAGE_SAMPLE = 12  # messages of each session
SAMPLE_CHARACTERS = 200


@dataclass
class _Project:
    """What one project's sessions have shown so far. It holds none of them."""

    heard: Heard = field(default_factory=Heard)
    noticed: list[Noticed] = field(default_factory=list)
    procedures: Procedures = field(default_factory=Procedures)
    friction: Friction = field(default_factory=Friction)
    languages: Counter[str] = field(default_factory=Counter)

    def add(self, session: Session, moments: Sequence[Moment], redactor: Redactor) -> None:
        timeline = Timeline(session)
        listen(timeline, moments, redactor, self.heard)
        self.noticed += [*fixes(timeline), *searches(timeline, moments)]
        self.procedures.add(timeline)
        self.friction.add(session, moments)
        sample = (session.events[at].text[:SAMPLE_CHARACTERS] for at in timeline.humans[:LANGUAGE_SAMPLE])
        self.languages.update(map(language_of, sample))

    def from_work(self, redactor: Redactor) -> Iterator[Lesson]:
        language = max(self.languages, key=self.languages.__getitem__, default="en")
        for noticed in (*self.noticed, *self.procedures.noticed(), *self.friction.noticed()):
            names = (noticed.wrong, noticed.right, noticed.whole, *noticed.steps)
            if all(is_portable(name) and redactor.clean(name) == name for name in names):
                lesson = lesson_from(noticed, language)
                if len(lesson.lesson) <= MAX_LESSON_CHARACTERS:
                    yield lesson


def extract(ws: Workspace, scanned: Iterable[tuple[Session, Sequence[Moment]]]) -> Findings:
    redactor = Redactor(ws.config, ws.user)
    projects: defaultdict[str, _Project] = defaultdict(_Project)
    for session, moments in scanned:
        projects[project_of(session.ref.cwd)].add(session, moments, redactor)
    firm: list[Lesson] = []
    possible: list[Lesson] = []
    for name, project in projects.items():
        firm += (replace(x, project=name) for x in (*project.heard.lessons, *project.from_work(redactor)))
        possible += (replace(x, project=name) for x in project.heard.possible)
    lessons = _settled(firm, possible)
    questions = [question for project in projects.values() for question in project.heard.questions]
    cited = {at for lesson in lessons for at in lesson.evidence}
    unsettled = tuple(lesson for lesson in possible if cited.isdisjoint(lesson.evidence))
    return Findings(tuple(lessons), _unanswered(questions, cited), possible=unsettled)


def _settled(firm: list[Lesson], possible: list[Lesson]) -> list[Lesson]:
    """A possible rule backs a firm one that says the same, or stands once two sessions have said it."""
    # The first wording is kept, so the person's lead the tools', and "X, not Y" leads "not Y".
    ordered = sorted(firm, key=lambda lesson: (lesson.untrusted, not (lesson.avoid and lesson.prefer)))
    firm_ids = {lesson.id for lesson in firm}
    return [
        lesson if lesson.id in firm_ids else replace(lesson, confidence="shaky")
        for lesson in merge([*ordered, *possible])
        if lesson.id in firm_ids or session_count(lesson.evidence) > 1
    ]


def _unanswered(questions: list[OpenQuestion], cited: set[Evidence]) -> tuple[OpenQuestion, ...]:
    """The likeliest to be lasting first, each wording once."""
    by_wording: dict[str, OpenQuestion] = {}
    for question in questions:
        if cited.isdisjoint(question.evidence):
            if (first := by_wording.get(question.excerpt.casefold())) is not None:
                score = round(1 - (1 - first.score) * (1 - question.score), 3)
                question = OpenQuestion(first.evidence + question.evidence, first.excerpt, score)
            by_wording[question.excerpt.casefold()] = question
    return tuple(sorted(by_wording.values(), key=lambda question: -question.score))
