"""Open the evidence that a lesson points to, or say whose machine has it."""

from functools import cache, cached_property

from retro.core.errors import RetroError
from retro.core.git.history import commit_that_added
from retro.core.git.settings import get_setting
from retro.core.lessons import one_line
from retro.core.records.proposal import Proposal
from retro.core.records.session import REVIEW_PREFIX, Event, Evidence, Session, SessionRef
from retro.core.redact import Redactor
from retro.core.text import sentence_spans, stems
from retro.core.workspace import Workspace
from retro.memory.cause import read_again
from retro.proposals.forge.locate import forge_of
from retro.proposals.forge.protocol import Forge
from retro.proposals.ledger.records import REJECTED, record_path
from retro.proposals.ledger.survey import Survey
from retro.sessions.select import Selection, select

GONE = "(the log is no longer here)"
SHOWN_WHOLE = 160
SEARCHED_CHARACTERS = 20_000


class Excerpts:
    """Redacted words for pointers. Each log and thread is read once."""

    def __init__(self, ws: Workspace) -> None:
        self.ws = ws
        self.redactor = Redactor(ws.config, ws.user)
        self._session = cache(self._read_session)
        self._thread = cache(self._read_thread)
        self._other_author = cache(self._find_other_author)
        self._forge_failure = ""

    def of(self, lesson: Proposal, place: Evidence) -> str:
        if place.session.startswith(REVIEW_PREFIX):
            return self._thread(place.session.removeprefix(REVIEW_PREFIX), place.record)
        session = self._session(place.session, place.path)
        if session is None and not place.path:  # a record names no file
            if author := self._other_author(lesson):
                return f"(the log is on {author}'s machine)"
            if place.session not in self._own_logs:
                return "(the log is not among this project's on this machine, but may be on another of yours)"
            session = self._session(place.session, str(self._own_logs[place.session].path))
        event = _cited(session, place) if session else None
        return self._excerpt(event, lesson) if event else GONE

    def _excerpt(self, event: Event, lesson: Proposal) -> str:
        words = _words(event)
        start = _closest_sentence(words, lesson.lesson)
        if event.command and event.outcome == "ok":
            if start <= len(event.command):
                return self.redactor.excerpt(event.command)
        elif event.command or len(words) <= SHOWN_WHOLE:
            start = 0  # a failure starts with its command and its error, which are the point
        return ("…" if start else "") + self.redactor.excerpt(words[start:])

    def _read_session(self, name: str, path: str) -> Session | None:
        try:
            return read_again(self.ws, Evidence(name, 0, path=path))
        except (RetroError, OSError):
            return None

    @cached_property
    def _own_logs(self) -> dict[str, SessionRef]:
        """Only this project's: anyone can write a record, and name any author for it."""
        return {ref.id: ref for ref in select(self.ws, Selection(since="all")).refs}

    def _find_other_author(self, lesson: Proposal) -> str | None:
        """Who proposed it, unless that was this person."""
        author = (lesson.teammate.name, lesson.teammate.email) if lesson.teammate else None
        author = author or self._author_of_record(lesson)
        person = get_setting(self.ws.repo, "user.name"), get_setting(self.ws.repo, "user.email")
        return one_line(author[0]) if author and author != person else None

    def _author_of_record(self, lesson: Proposal) -> tuple[str, str] | None:
        survey = Survey(self.ws)
        for tip in filter(None, [survey.tips.get(lesson.branch or ""), *survey.targets(self.ws.base)]):
            if commit := commit_that_added(self.ws.repo, tip, record_path(self.ws.config, lesson.id)):
                return commit.author, commit.email
            if REJECTED + lesson.id in survey.records(tip):
                return "its proposer", ""  # that commit's author is the one who rejected it
        return None

    @cached_property
    def _forge(self) -> Forge | None:
        return forge_of(self.ws)

    def _read_thread(self, request: str, thread: str) -> str:
        where = f"review thread {thread} of request {request}"
        # Both come from a record that anyone may have written, and both go into an address.
        plain = request.isascii() and request.isdecimal() and thread.isascii()
        if not plain or not thread.translate(str.maketrans("", "", "_-=")).isalnum():
            return f"({where})"
        if not self._forge_failure:
            try:
                comment = self._forge.thread_start(int(request), thread) if self._forge else None
            except RetroError as error:
                self._forge_failure = error.message
            else:
                return f"{self.redactor.excerpt(comment.body)}  {comment.url}" if comment else f"({where})"
        return f"({where}; {self._forge_failure})"


def _cited(session: Session, place: Evidence) -> Event | None:
    """The record's id finds it even in a log that was rewritten. A person's words come first."""
    on_line = [event for event in session.events if place.line in (event.line, event.result_line)]
    by_record = [event for event in session.events if place.record and event.record == place.record]
    return min(by_record or on_line, key=lambda event: event.kind != "human", default=None)


def _words(event: Event) -> str:
    if event.kind != "call":
        return event.text or f"({event.kind})"
    doing = event.command or f"{event.tool} {event.path}".strip()
    plan = str((event.input or {}).get("plan", ""))
    if event.outcome == "ok":
        # A command's output may hold the review comment that a lesson rests on.
        return f"{doing}\n{event.text if event.command else plan}"
    return f"{doing} ({event.outcome}) {event.text}\n{plan}"


def _closest_sentence(text: str, lesson: str) -> int:
    """Where the sentence starts that shares most words with the lesson."""
    wanted = set(stems(lesson))
    best, most, offset = 0, 0, 0
    for line in text[:SEARCHED_CHARACTERS].splitlines(keepends=True):
        for start, end in sentence_spans(line):
            shared = len(wanted.intersection(stems(line[start:end])))
            if shared > most:
                best, most = offset + start, shared
        offset += len(line)
    return best
