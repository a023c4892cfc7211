"""Split a digest into prompts that each keep to the token budget, so a long session is covered whole."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from retro.agents.exchange import Request, estimate_tokens
from retro.agents.prompt import compose, prompt_budget, quoted
from retro.core.records.rule import Rule
from retro.core.redact import Redactor
from retro.core.workspace import Workspace
from retro.extract.llm.digest import Entry
from retro.extract.llm.paid import Span, covers
from retro.extract.llm.related import RuleIndex
from retro.extract.llm.reply import SCHEMA

RULES_SHARE = 0.08
# A later part opens with the end of the one before, so that its first message has its context.
OVERLAP_ENTRIES = 4
OVERLAP_TOKENS = 600
LOG_HEADING = "The log. L numbers are its lines; routine steps are left out, and [...] marks a cut"


@dataclass(frozen=True)
class Part:
    span: Span
    request: Request


class Prompter:
    def __init__(self, ws: Workspace, rules: Sequence[Rule], problem: str = "") -> None:
        self.budget = prompt_budget(ws)
        self.rules = RuleIndex(rules)
        self.redactor = Redactor(ws.config, ws.user)
        self.problem = problem

    def parts(self, entries: Sequence[Entry], covered: Sequence[Span] = ()) -> list[Part]:
        """Prompts for all that is not `covered`; none where that holds nothing of note."""
        new = [entry for entry in entries if not covers(covered, entry.event.line)]
        if not any(entry.notable for entry in new):
            return []
        room = int(self.budget * (1 - RULES_SHARE)) - self._request([]).tokens - OVERLAP_TOKENS
        return [
            Part((chunk[0].event.line, chunk[-1].event.line), self._request(_lead_up(entries, chunk) + chunk))
            for chunk in _chunks(new, room)
        ]

    def _request(self, entries: list[Entry]) -> Request:
        clean = self.redactor.clean
        notable = [entry.text for entry in entries if entry.notable]
        rules = self.rules.related(notable, int(self.budget * RULES_SHARE))
        sections = {
            "Report only lessons that bear on this problem": [quoted(clean(self.problem))]
            if self.problem
            else [],
            "Rules that the project has now": [quoted(clean(rule.text)) for rule in rules],
            LOG_HEADING: [entry.shown for entry in entries],
        }
        return compose("extract", sections, SCHEMA)


def shown_in(entries: Sequence[Entry], span: Span) -> list[Entry]:
    """The entries that the prompt for `span` held."""
    chunk = [entry for entry in entries if covers([span], entry.event.line)]
    return _lead_up(entries, chunk) + chunk if chunk else []


def _chunks(entries: list[Entry], room: int) -> Iterator[list[Entry]]:
    chunk: list[Entry] = []
    used = 0
    for _, same_line in groupby(entries, lambda entry: entry.event.line):
        group = list(same_line)
        size = _size(group)
        if chunk and used + size > room:
            yield chunk
            chunk, used = [], 0
        chunk += group
        used += size
    yield chunk


def _lead_up(entries: Sequence[Entry], chunk: list[Entry]) -> list[Entry]:
    earlier = [entry for entry in entries if entry.event.line < chunk[0].event.line][-OVERLAP_ENTRIES:]
    while _size(earlier) > OVERLAP_TOKENS:
        del earlier[0]
    return earlier


def _size(entries: list[Entry]) -> int:
    return sum(estimate_tokens(entry.shown + "\n") for entry in entries)
