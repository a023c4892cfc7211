"""What a model may be shown of one source of evidence, and how that shrinks to fit a budget."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from retro.core.records.session import Cost, Evidence, SessionRef
from retro.core.redact import Redactor

Span = tuple[int, int]
"""A first and a last line of a log."""

GAP = " [...] "
RULED_LINE = re.compile(r"[-=\u2500-\u257f]{4,}")
# Text is redacted this far past each cut, so that a secret which straddles the cut is still recognised.
REDACTION_MARGIN = 4000
# A stretch that starts in mid-session opens with these earlier entries, as context.
LEAD_UP_ENTRIES = 2


@dataclass(frozen=True)
class Kind:
    label: str  # what the prompt calls it
    sizes: tuple[int, ...]  # characters kept at each level of detail, from the fullest; then it is left out
    end_share: float = 0.0  # of those characters, the share that comes from the text's end
    by_person: bool = False


LEVELS = 8
MESSAGE = Kind("PERSON", (4000, 2400, 1400, 900, 600, 440, 320, 240), 0.25, by_person=True)
SHORT_MESSAGE = Kind("PERSON", (100, 100, 100, 100), by_person=True)
PASTED = Kind("pasted", (2000, 700, 300, 160), 0.25)
REVIEW = Kind("review", (2400, 1600, 900, 600, 440, 320, 240, 200), 0.2)
THREAD = Kind("thread", (3000, 1800, 1200, 900, 700, 500, 400, 300), 0.35)
MEMORY_EDIT = Kind("wrote to memory", (900, 600, 300, 200, 160, 120, 100, 100))
PRIVATE_NOTE = Kind("noted for itself", (900, 600, 400, 300, 240, 200, 160))
PROVOKING = Kind("agent", (5000, 1600, 600, 300, 200, 140, 100), 0.6)
ADMISSION = Kind("agent", (1600, 700, 400, 260, 180, 140))
SUMMARY = Kind("agent", (5000, 1600, 500, 240), 0.4)
RESPONSE = Kind("agent", (600, 300, 160))
DIAGNOSIS = Kind("agent", (2000, 900, 500, 300, 240, 200))
PLAN = Kind("plan", (4000, 1600, 700, 400, 260))
REPORT = Kind("subagent", (3000, 700))
DOCUMENT = Kind("read", (4000, 1200))
STOPPED = Kind("stopped", (300, 200, 160, 120, 100, 80, 80))
COMMAND = Kind("ran", (300, 200, 140, 100, 80))
FAILURE = Kind("failed", (1000, 600, 400, 280, 220, 180))
FIX = Kind("worked", (300, 200, 140, 120, 100, 100))
MINOR_FAILURE = Kind("failed", (600, 400, 240))
MINOR_FIX = Kind("worked", (300, 200, 120))
EFFORT = Kind("effort", (400, 300, 200, 140, 120))
STEPS = Kind("steps", (500, 300, 200))
SKILL = Kind("used skill", (80, 80, 80))


@dataclass(frozen=True)
class Entry:
    kind: Kind
    evidence: Evidence
    text: str  # redacted: make it with `clean_text`
    cost: Cost = field(default_factory=Cost)

    @property
    def line(self) -> int:
        return self.evidence.line


@dataclass(frozen=True)
class Digest:
    """One session, or anything else that has an id and numbered entries. `ref.size` grows as it does."""

    ref: SessionRef
    heading: str  # redacted
    entries: tuple[Entry, ...]  # in the order of their lines
    span: Span  # the lines that it stands for; an earlier entry is only context
    project: str = ""
    shared: bool = False  # other people's text, which is never merged unasked

    @property
    def new_entries(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.line >= self.span[0]]

    def cut(self, first: int, last: int) -> "Digest":
        earlier = [entry for entry in self.entries if entry.line < first][-LEAD_UP_ENTRIES:]
        inside = [entry for entry in self.entries if first <= entry.line <= last]
        return replace(self, entries=(*earlier, *inside), span=(first, last))

    def without(self, spans: Iterable[Span]) -> Iterator["Digest"]:
        """Each stretch that lies outside those spans and holds an entry."""
        start, end = self.span
        for first, last in [*sorted(spans), (end + 1, end + 1)]:
            stretch = self.cut(start, min(first - 1, end))
            if stretch.new_entries:
                yield stretch
            start = max(start, last + 1)

    def at_level(self, level: int) -> "Digest":
        entries = []
        for entry in self.entries:
            if level < len(entry.kind.sizes):
                text = _shorten(entry.text, entry.kind.sizes[level], entry.kind.end_share)
                entries.append(replace(entry, text=text))
        return replace(self, entries=tuple(entries))


def clean_text(text: str, kind: Kind, redactor: Redactor) -> str:
    """Redacted, on one line, and no longer than an entry of that kind can be."""
    size = kind.sizes[0]
    tail = int(size * kind.end_share)
    head = size - tail
    if len(text) <= size + 2 * REDACTION_MARGIN:
        return _shorten(_compact(redactor.clean(text)), size, kind.end_share)
    start = redactor.clean(text[: head + REDACTION_MARGIN])[:head]
    end = redactor.clean(text[-tail - REDACTION_MARGIN :])[-tail:] if tail else ""
    return _compact(f"{start}{GAP}{end}")


def _compact(text: str) -> str:
    return RULED_LINE.sub("--", " ".join(text.split()))


def _shorten(text: str, size: int, end_share: float) -> str:
    if len(text) <= size + len(GAP):
        return text
    tail = int(size * end_share)
    return f"{text[: size - tail]}{GAP}{text[len(text) - tail :]}".rstrip()
