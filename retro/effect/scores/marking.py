"""A model marks the rules that no check fits, session by session. retro verifies each mark."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from retro.agents.calls import ask, tokens_left
from retro.agents.exchange import Request
from retro.agents.failure import PromptRefusedError, UnusableReplyError
from retro.agents.prompt import compose, prompt_budget, schema_of
from retro.core.records.rule import Rule
from retro.core.records.session import Event, Session, SessionRef
from retro.core.redact import Redactor
from retro.core.shell import commands
from retro.core.workspace import Workspace
from retro.effect.scores.fitting import in_groups, rule_lines
from retro.effect.scores.sheets import OUTPUT_CHARS, Mark, Sheet, rule_key
from retro.extract.llm.digest import LEVELS, Digest, Entry, Kind, clean_text
from retro.extract.llm.parts import Part, halve, pack, render, size
from retro.extract.llm.reply import Citation, Citations
from retro.sessions import catalog
from retro.sessions.moments.timeline import evidence, steps_of
from retro.sessions.tools import written_text

RULES_SHARE = 0.4  # of a prompt
TOKENS_A_SESSION = 2500
MOST_FAILURES = 4
# Commands stay at every level of detail: a step that was left out would look like a step that was skipped.
PERSON = Kind("PERSON", (800, 500, 400, 300, 240, 200, 160, 120), 0.25, by_person=True)
ANSWER = Kind("agent", (600, 400, 240, 160, 120, 100), 0.3)
RAN = Kind("ran", (500, 400, 320, 260, 220, 200, 180, 160), 0.3)
ONE_COMMAND = Kind("", (80,))
FAILED = Kind("ran, and it failed", RAN.sizes, RAN.end_share)
EDITED = Kind("edited", (700, 400, 280, 200, 140, 110, 90, 80))
USED = Kind("used", (200, 160, 120, 100, 80, 60, 60, 60))


@dataclass(frozen=True)
class Marked:
    rules: tuple[int, ...]
    verdict: Literal["followed", "broken"]
    evidence: Citation


@dataclass(frozen=True)
class Reply:
    marks: tuple[Marked, ...]


def _due_rules(sheet: Sheet, keys: Sequence[str]) -> list[str]:
    """Those that the session loaded, and for which a model has not read all of it."""
    loaded = {key for rules in sheet.loaded.values() for key in rules}
    return [key for key in keys if key in loaded and sheet.read_to.get(key, 0) < sheet.last_line]


class Marker:
    """Reads the newest sessions first, until the run's cap raises `CapReachedError`."""

    def __init__(self, ws: Workspace, sheets: Sequence[Sheet], refs: Sequence[SessionRef]) -> None:
        self.ws = ws
        self.refs = {ref.id: ref for ref in refs}
        self.sheets = {sheet.session: sheet for sheet in sheets if sheet.session in self.refs}
        self.redactor = Redactor(ws.config, ws.user)
        self.dropped = 0  # marks that could not be verified
        self.failures = 0
        self._digests: dict[tuple[str, int], Digest] = {}  # by session and first line

    def count_unread(self, rules: Sequence[Rule]) -> int:
        keys = [rule_key(rule) for rule in rules]
        return sum(bool(_due_rules(sheet, keys)) for sheet in self.sheets.values())

    def requests(self, rules: Sequence[Rule]) -> Iterator[Request]:
        """What `mark` would send."""
        for keyed, parts in self._plan(rules):
            for part in parts:
                if any(digest.new_entries for digest in part):
                    yield self._request([keyed[key] for key in self._due_in(part, keyed)], part)

    def mark(self, client: str, rules: Sequence[Rule]) -> None:
        for keyed, parts in self._plan(rules):
            self._send(client, keyed, parts)

    def _plan(self, rules: Sequence[Rule]) -> Iterator[tuple[dict[str, Rule], list[Part]]]:
        """As many rules as a prompt has room for, with the sessions that are due for them."""
        budget = prompt_budget(self.ws)
        for group in in_groups(rules, int(budget * RULES_SHARE)):
            keyed = {rule_key(rule): rule for rule in group}
            yield keyed, pack(self._due_digests(list(keyed)), budget - self._request(group, ()).tokens - 10)

    def _due_digests(self, keys: Sequence[str]) -> list[Digest]:
        """Oldest first, and no more than the run can pay for."""
        digests: list[Digest] = []
        room = tokens_left(self.ws)
        for done, sheet in enumerate(reversed(self.sheets.values()), 1):
            due = _due_rules(sheet, keys) if room >= 0 else []
            if due:
                digests.append(self._digest_from(sheet, min(map(sheet.first_unread, due))))
                room -= size(digests[-1:])
            self.ws.progress("Digesting sessions", done, len(self.sheets))
        return digests[::-1]

    def _digest_from(self, sheet: Sheet, start: int) -> Digest:
        if (sheet.session, start) not in self._digests:
            whole = _digest(catalog.read(self.refs[sheet.session], OUTPUT_CHARS), self.redactor)
            self._digests[sheet.session, start] = _shrunk(whole.cut(start, sheet.last_line))
        return self._digests[sheet.session, start]

    def _due_in(self, part: Part, keyed: Mapping[str, Rule]) -> list[str]:
        due = {key for digest in part for key in _due_rules(self.sheets[digest.ref.id], list(keyed))}
        return [key for key in keyed if key in due]

    def _send(self, client: str, keyed: Mapping[str, Rule], parts: Sequence[Part]) -> None:
        waiting, answered = deque(parts), 0
        spans: dict[str, list[tuple[int, int]]] = {}
        while waiting:
            self.ws.progress(f"Marking rules with {client}", answered, answered + len(waiting))
            part = waiting.popleft()
            keys = self._due_in(part, keyed)
            try:
                request = self._request([keyed[key] for key in keys], part)
                has_news = any(digest.new_entries for digest in part)
                reply = ask(self.ws, client, request, Reply) if has_news else Reply(())
            except (PromptRefusedError, UnusableReplyError) as error:
                self.failures += 1
                if self.failures >= MOST_FAILURES:
                    raise
                halves = halve(part) if isinstance(error, PromptRefusedError) else []
                waiting.extendleft(reversed(halves))
                continue
            self.failures = 0
            self._keep_marks(reply, keys, part)
            for digest in part:
                spans.setdefault(digest.ref.id, []).append(digest.span)
                self._save(self.sheets[digest.ref.id], keys, spans[digest.ref.id])
            answered += 1
        self.ws.progress(f"Marking rules with {client}", answered, answered)

    def _request(self, rules: Sequence[Rule], part: Part) -> Request:
        sections = {"The rules": rule_lines(rules, self.redactor), "The sessions": render(part)}
        return compose("mark", sections, schema_of(Reply))

    def _keep_marks(self, reply: Reply, keys: Sequence[str], part: Part) -> None:
        citations = Citations(part)
        for marked in reply.marks:
            shown = citations.locate(marked.evidence)
            for number in marked.rules:
                if shown is None or not 1 <= number <= len(keys):
                    self.dropped += 1
                    continue
                key, sheet, pointer = keys[number - 1], self.sheets[shown.digest.ref.id], shown.entry.evidence
                start = sheet.loaded_from(key)
                if start is None or pointer.line < start:
                    continue  # the agent had not seen the rule
                # One breach makes the session's mark, however often the rule was followed in it.
                if key not in sheet.marks or (marked.verdict == "broken" and not sheet.marks[key].broken):
                    sheet.marks[key] = Mark(marked.verdict == "broken", pointer.line, pointer.record)

    def _save(self, sheet: Sheet, keys: Sequence[str], spans: Sequence[tuple[int, int]]) -> None:
        """A long session comes in pieces, the last first; it counts as read only up to the first gap."""
        unread = {key: sheet.first_unread(key) for key in _due_rules(sheet, keys)}
        for key, start in unread.items():
            for first, last in sorted(spans):
                if first <= start <= last:
                    sheet.read_to[key], start = last, last + 1
        sheet.save(self.ws)


def _digest(session: Session, redactor: Redactor) -> Digest:
    entries = []
    for event, kind, text in _doings(session):
        relative = text.replace(f"{session.ref.cwd}/", "") if session.ref.cwd else text
        if event.action == "shell":
            relative = _outline(relative, redactor)
        cleaned = clean_text(relative, kind, redactor)
        if cleaned:
            entries.append(Entry(kind, evidence(session, event), cleaned))
    entries.sort(key=lambda entry: entry.line)
    return Digest(session.ref, session.ref.agent, tuple(entries), (1, session.last_line))


def _doings(session: Session) -> Iterator[tuple[Event, Kind, str]]:
    """What the person asked, all that the agent changed or ran, and its last words in each turn."""
    lookups = {id(step.event) for step in steps_of(session) if step.looks_up}
    answer: Event | None = None
    for event in session.events:
        if event.kind == "human":
            if answer:
                yield answer, ANSWER, answer.text
            yield event, PERSON, event.text
            answer = None
        elif event.kind == "assistant" and event.carrier == "plan":
            yield event, PERSON, event.text
        elif event.kind == "assistant":
            answer = event
        elif event.action == "shell" and id(event) not in lookups:
            yield event, RAN if event.outcome in ("ok", "unknown") else FAILED, event.command
        elif event.action == "edit":
            yield event, EDITED, f"{event.path}: {written_text(event)}"
        elif event.action in ("agent", "skill", "mcp", "web"):
            given = [value for value in (event.input or {}).values() if isinstance(value, str)]
            yield event, USED, " ".join([event.tool, *sorted(given, key=len)])
    if answer:
        yield answer, ANSWER, answer.text


def _outline(script: str, redactor: Redactor) -> str:
    """Each command with its start only, so that a long message or query crowds out no other step."""
    parts = []
    for command in commands(script):
        if command.after not in ("|", "$("):
            words = " ".join((*command.prefix, *command.words, command.stdin))
            parts += [command.after, clean_text(words, ONE_COMMAND, redactor)]
    return " ".join(parts)


def _shrunk(digest: Digest) -> Digest:
    for level in range(LEVELS):
        if size([digest.at_level(level)]) <= TOKENS_A_SESSION:
            break
    return digest.at_level(level)
