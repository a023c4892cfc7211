"""One session on its way through a fresh agent. Each answer is saved as it comes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from retro.agents.exchange import reply_object
from retro.agents.meter import Meter
from retro.core.records.lesson import Findings
from retro.core.records.session import Session
from retro.core.workspace import Workspace
from retro.extract.llm.digest import Entry
from retro.extract.llm.paid import Answered, Paid, Span, hashed, save_paid
from retro.extract.llm.parts import shown_in
from retro.extract.llm.place import place
from retro.extract.llm.reply import parse_reply
from retro.extract.llm.reword import in_own_words

BY_HAND = "by-hand"


@dataclass(frozen=True)
class Job:
    ws: Workspace
    session: Session
    entries: Sequence[Entry]
    paid: Paid
    log: Path  # the session's log, or the kept copy of it
    problem: str = ""

    def take(self, span: Span, reply: str, sender: str) -> None:
        """Check a reply against the log, and keep its lessons."""
        if any((kept.span, kept.reply_hash) == (span, hashed(reply)) for kept in self.paid.answers):
            return
        parsed = parse_reply(reply_object(reply, sender), sender)
        found = place(parsed, self.session, shown_in(self.entries, span), self.paid.client or BY_HAND)
        self._keep(Answered(span, hashed(reply), found.lessons, found.dropped))

    def reword(self, meter: Meter, client: str) -> None:
        """With no `client`, a lesson that needs rewording is dropped."""
        ask = partial(meter.ask, client) if client else None
        for answer in [answer for answer in self.paid.answers if not answer.reworded]:
            lessons = in_own_words(self.ws, answer.lessons, self.log, ask)
            dropped = answer.dropped + len(answer.lessons) - len(lessons)
            self._keep(replace(answer, lessons=tuple(lessons), dropped=dropped, reworded=True))

    def findings(self) -> Findings:
        """Of this run's answers and earlier ones, as far as they cover these entries."""
        start = self.entries[0].event.line if self.entries else self.session.last_line + 1
        answers = [answer for answer in self.paid.answers if answer.reworded and answer.span[1] >= start]
        lessons = tuple(lesson for answer in answers for lesson in answer.lessons)
        return Findings(lessons, dropped=sum(answer.dropped for answer in answers))

    def _keep(self, answer: Answered) -> None:
        self.paid.put(answer)
        save_paid(self.ws, self.session.ref, self.paid, self.problem)
