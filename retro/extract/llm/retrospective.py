"""One model's reading of many digests: send them in parts, check the replies, and make one list."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from retro.agents import reply_cache
from retro.agents.by_hand import BY_HAND
from retro.agents.calls import ask, tokens_left
from retro.agents.exchange import Request, estimate_tokens
from retro.agents.failure import CapReachedError, PromptRefusedError, PromptTooLongError, UnusableReplyError
from retro.agents.prompt import compose, instructions, prompt_budget, quoted
from retro.agents.reply_cache import fingerprint
from retro.core.errors import RetroError
from retro.core.records.lesson import Findings, Lesson
from retro.core.redact import Redactor
from retro.core.workspace import Workspace
from retro.extract.llm.answers import Answers
from retro.extract.llm.digest import THREAD, Digest
from retro.extract.llm.parts import Part, halve, plan_parts, render, size
from retro.extract.llm.reply import SCHEMA, RawReply, check_reply, parse_reply
from retro.extract.llm.revise import combine, reword
from retro.extract.merge import session_count

NOTES_SHARE = 0.08  # of a prompt, for the lessons of earlier runs
# Kept back from the run's cap, for the calls that combine lessons and write their edits.
LATER_CALLS_TOKENS = 50_000
LATER_CALLS_SHARE = 0.25
REPLY_SHARE = 0.15  # of its prompt's size, as a guess
# After so many parts that could be neither read nor split, and no answer, the fault is not the parts'.
MOST_FAILURES = 4


class Retrospective:
    """`notes` are the lessons and the tally of earlier runs, the most useful first.

    With no `client`, its prompts are answered by hand.
    """

    def __init__(
        self,
        ws: Workspace,
        client: str,
        digests: Sequence[Digest],
        notes: Sequence[Lesson],
        problem: str = "",
    ) -> None:
        self.ws, self.client = ws, client
        self.answers = Answers(ws, digests, client, problem)
        self.known_ids = {note.id for note in notes}
        self.skipped: list[RetroError] = []  # why parts were left unread
        self.capped = False
        cap = ws.config.agent.run_tokens
        self._reserve = min(LATER_CALLS_TOKENS, int(cap * LATER_CALLS_SHARE))
        budget = min(prompt_budget(ws), cap - self._reserve)
        redactor = Redactor(ws.config, ws.user)
        has_threads = any(entry.kind is THREAD for digest in digests for entry in digest.entries)
        self._preface: dict[str, list[str]] = {}
        if has_threads:
            self._preface["Code review"] = [instructions("reviews")]
        if problem:
            self._preface["Report only lessons that bear on this problem"] = [quoted(redactor.clean(problem))]
        note_lines = _note_lines(notes, int(budget * NOTES_SHARE), redactor)
        self._preface["Earlier notes, each after its id"] = note_lines
        self._room = budget - self.request(()).tokens - estimate_tokens("# The sessions\n\n\n\n")

    def request(self, part: Part) -> Request:
        return compose("extract", {**self._preface, "The sessions": render(part)}, SCHEMA)

    def parts(self, unread: Sequence[Digest] | None = None) -> list[Part]:
        """For all that has no answer yet, the newest first."""
        return plan_parts(self.answers.unread() if unread is None else unread, self._room)

    def affordable_parts(self) -> list[tuple[Part, int]]:
        """Those that the run's cap has room for, each with its tokens."""
        affordable, left = [], tokens_left(self.ws) - self._reserve
        for part in self.parts():
            tokens = self.request(part).tokens
            if tokens > left:
                break
            affordable.append((part, tokens))
            left -= int(tokens * (1 + REPLY_SHARE))
        return affordable

    def send(self, parts: Sequence[Part], on_reply: Callable[[Part, RawReply], None] | None = None) -> None:
        """A part that is refused is sent again in halves, so that one passage holds up no other.

        Raises where the client itself fails. Every answer is saved as it comes.
        """
        waiting, answered = deque(parts), 0
        too_long = self._room * 2
        while waiting and (answered or len(self.skipped) < MOST_FAILURES):
            self.ws.progress(f"Reading with {self.client}", answered, answered + len(waiting))
            part = waiting.popleft()
            if size(part) > too_long and (halves := halve(part)):
                waiting.extendleft(reversed(halves))
                continue
            try:
                reply = self._ask(part)
            except CapReachedError:
                self.capped = True
                break
            except UnusableReplyError as error:
                self.skipped.append(error)
            except PromptRefusedError as error:
                if isinstance(error, PromptTooLongError):
                    too_long = min(too_long, size(part) * 3 // 4)
                if halves := halve(part):
                    waiting.extendleft(reversed(halves))
                else:
                    self.skipped.append(error)
            else:
                answered += 1
                if on_reply:
                    on_reply(part, reply)
        self.ws.progress(f"Reading with {self.client}", answered, answered)

    def _ask(self, part: Part) -> RawReply:
        request = self.request(part)
        if request.tokens > tokens_left(self.ws) - self._reserve:
            raise CapReachedError(self.ws.config.agent.run_tokens)
        reply = ask(self.ws, self.client, request, RawReply)
        try:
            self.take(part, reply, self.client)
        except UnusableReplyError:
            reply_cache.forget(self.ws, self.client, request)
            raise
        reply_cache.forget(self.ws, self.client, request)
        return reply

    def take(self, part: Part, reply: RawReply, sender: str) -> None:
        """Check a reply against the digests, and keep its lessons."""
        findings = check_reply(parse_reply(reply, sender), part, self.client or BY_HAND, self.known_ids)
        self.answers.add(part, fingerprint(ascii(asdict(reply))), findings)

    def finish(self, client: str, logs: Sequence[Path] = ()) -> Findings:
        """One list from all the answers, in retro's own words. `client` is asked where that takes a model.

        What may hold for one occasion only is `possible`. `logs` are copies that the guard should know too.
        """
        answers = self.answers
        lessons = answers.findings().lessons
        replies = {answer.reply_hash for _, answer in answers.current() if answer.lessons}
        if client and len(replies) > 1 and len(lessons) > 1:
            try:
                answers.mark_combined(combine(self.ws, client, lessons, self.known_ids))
            except (CapReachedError, PromptRefusedError) as error:
                self.ws.notify(f"The parts' lessons were not combined: {error.message}")
        if any(answer.lessons and not answer.reworded for _, answer in answers.current()):
            cited = [digest.ref.path for digest, answer in answers.current() if answer.lessons]
            paths = list(dict.fromkeys([*logs, *cited]))
            answers.mark_reworded(reword(self.ws, client, answers.findings().lessons, paths))
        found = answers.findings()
        return replace(
            found,
            lessons=tuple(lesson for lesson in found.lessons if lesson.confidence != "one-shot"),
            possible=tuple(lesson for lesson in found.lessons if lesson.confidence == "one-shot"),
        )


def _note_lines(notes: Sequence[Lesson], tokens: int, redactor: Redactor) -> list[str]:
    lines = []
    for note in notes:
        line = f"{note.id} (sessions: {session_count(note.evidence)}) {quoted(redactor.clean(note.lesson))}"
        tokens -= estimate_tokens(line)
        if tokens < 0:
            break
        lines.append(line)
    return lines
