"""The lessons that a model found in each session, kept so that no line is paid for twice."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from retro.agents.reply_cache import fingerprint
from retro.core.records.lesson import Findings, Lesson
from retro.core.records.session import Cost, SessionRef
from retro.core.records.stored import StoredLesson, load_lesson, to_stored
from retro.core.store import ASKING, REPLIES, write_whole
from retro.core.workspace import Workspace
from retro.extract.llm.digest import Digest, Span
from retro.extract.llm.parts import Part
from retro.extract.merge import join_copies


@dataclass(frozen=True)
class Answer:
    """What one reply found in those lines. A lesson from several sessions has a copy in each."""

    span: Span
    reply_hash: str
    lessons: tuple[Lesson, ...]
    dropped: int
    reworded: bool = False  # the guard has passed them, so they hold no transcript text


@dataclass
class SessionAnswers:
    """The answers so far for one session."""

    client: str
    size: int = 0
    answers: list[Answer] = field(default_factory=list)

    @property
    def spans(self) -> list[Span]:
        return [answer.span for answer in self.answers]


class StoredAnswer(msgspec.Struct):
    span: Span
    reply_hash: str
    lessons: tuple[StoredLesson, ...]
    dropped: int
    reworded: bool = False


class StoredSessionAnswers(msgspec.Struct):
    """The format of one session's file."""

    client: str
    size: int = 0
    answers: tuple[StoredAnswer, ...] = ()
    format: int = REPLIES.format


class Answers:
    """The stored answers for some digests. Every change is saved at once."""

    def __init__(self, ws: Workspace, digests: Sequence[Digest], client: str, problem: str) -> None:
        self.ws, self.digests, self.client, self.problem = ws, digests, client, problem
        self.by_session = {digest.ref: load_answers(ws, digest.ref, client, problem) for digest in digests}

    def unread(self) -> list[Digest]:
        """The stretches that have no answer yet."""
        return [rest for digest in self.digests for rest in digest.without(self.by_session[digest.ref].spans)]

    def add(self, part: Part, reply_hash: str, findings: Findings) -> None:
        for number, digest in enumerate(part):
            known = self.by_session[digest.ref]
            if any((kept.span, kept.reply_hash) == (digest.span, reply_hash) for kept in known.answers):
                continue
            lessons = tuple(_copies_in(digest, findings.lessons))
            answer = Answer(digest.span, reply_hash, lessons, 0 if number else findings.dropped)
            known.answers = [*(kept for kept in known.answers if kept.span != digest.span), answer]
            known.client = self.client or known.client
            self._save(digest.ref)

    def current(self) -> Iterator[tuple[Digest, Answer]]:
        """Those that cover lines of this run, the oldest first."""
        for digest in self.digests:
            for answer in sorted(self.by_session[digest.ref].answers, key=lambda answer: answer.span):
                if answer.span[1] >= digest.span[0]:
                    yield digest, answer

    def findings(self) -> Findings:
        lessons, dropped = [], 0
        for digest, answer in self.current():
            dropped += answer.dropped
            for lesson in answer.lessons:
                if any(pointer.line >= digest.span[0] for pointer in lesson.evidence):
                    lessons.append(lesson)
        return Findings(tuple(join_copies(lessons)), dropped=dropped)

    def mark_combined(self, changes: Mapping[str, Lesson | None]) -> None:
        """From now on the answers count as one reply. None stands for a lesson that was withdrawn."""
        reply_hash = fingerprint(*(answer.reply_hash for _, answer in self.current()))
        for digest, answer in list(self.current()):
            lessons = _changed(answer.lessons, changes)
            if answer.lessons:
                self._put(digest.ref, replace(answer, lessons=lessons, reply_hash=reply_hash, reworded=False))

    def mark_reworded(self, changes: Mapping[str, Lesson | None]) -> None:
        """None stands for a lesson that the guard still stops, which is counted once."""
        uncounted = {name for name, lesson in changes.items() if lesson is None}
        for digest, answer in list(self.current()):
            lost = uncounted.intersection(lesson.id for lesson in answer.lessons)
            uncounted -= lost
            lessons, dropped = _changed(answer.lessons, changes), answer.dropped + len(lost)
            if answer.lessons:
                self._put(digest.ref, replace(answer, lessons=lessons, dropped=dropped, reworded=True))

    def _put(self, ref: SessionRef, answer: Answer) -> None:
        known = self.by_session[ref]
        if answer not in known.answers:
            known.answers = [answer if kept.span == answer.span else kept for kept in known.answers]
            self._save(ref)

    def _save(self, ref: SessionRef) -> None:
        self.by_session[ref].size = ref.size
        # Not msgspec's encoder, which refuses a path that is not UTF-8.
        data = json.dumps(msgspec.to_builtins(_to_stored(self.by_session[ref]))).encode()
        with REPLIES.lock(self.ws.user):
            write_whole(_session_file(self.ws, ref, self.problem), data)


def _copies_in(digest: Digest, lessons: Iterable[Lesson]) -> Iterator[Lesson]:
    costs = {entry.evidence: entry.cost for entry in digest.new_entries}
    for lesson in lessons:
        if evidence := tuple(pointer for pointer in lesson.evidence if pointer in costs):
            yield replace(lesson, evidence=evidence, cost=sum(map(costs.__getitem__, evidence), Cost()))


def _changed(copies: Iterable[Lesson], changes: Mapping[str, Lesson | None]) -> tuple[Lesson, ...]:
    """Each copy keeps its own share of the evidence."""
    changed = []
    for copy in copies:
        if lesson := changes.get(copy.id, copy):
            changed.append(replace(lesson, evidence=copy.evidence, cost=copy.cost))
    return tuple(changed)


def covers(spans: Iterable[Span], line: int) -> bool:
    return any(first <= line <= last for first, last in spans)


def one_run_at_a_time(ws: Workspace) -> AbstractContextManager[None]:
    """Hold this from loading answers to saving them, or two runs would pay for the same prompts."""
    return ASKING.lock(ws.checkout) if ws.checkout else nullcontext()


def load_answers(ws: Workspace, ref: SessionRef, client: str = "", problem: str = "") -> SessionAnswers:
    """Naming another client than last time starts afresh, as does a log that has shrunk."""
    try:
        stored = msgspec.convert(
            json.loads(_session_file(ws, ref, problem).read_bytes()), StoredSessionAnswers
        )
    except (FileNotFoundError, ValueError, msgspec.ValidationError):
        return SessionAnswers(client)
    same_client = not client or stored.client in ("", client)
    if not same_client or stored.format != REPLIES.format or stored.size > ref.size:
        return SessionAnswers(client)
    known = SessionAnswers(stored.client, stored.size)
    for answer in stored.answers:
        lessons = tuple(map(load_lesson, answer.lessons))
        known.answers.append(Answer(answer.span, answer.reply_hash, lessons, answer.dropped, answer.reworded))
    return known


def _to_stored(known: SessionAnswers) -> StoredSessionAnswers:
    answers = []
    for answer in known.answers:
        lessons = tuple(map(to_stored, answer.lessons))
        answers.append(StoredAnswer(answer.span, answer.reply_hash, lessons, answer.dropped, answer.reworded))
    return StoredSessionAnswers(known.client, known.size, tuple(answers))


def forget_answers(ws: Workspace, ref: SessionRef) -> None:
    _session_file(ws, ref, "").unlink(missing_ok=True)


def _session_file(ws: Workspace, ref: SessionRef, problem: str) -> Path:
    return REPLIES.path(ws.user, f"{fingerprint('session', ref.agent, ref.parent, ref.id, problem)}.json")
