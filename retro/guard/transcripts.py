"""Decide which copies from a transcript are hits: by where they land, and what git held before."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from retro.guard.copies import ORDINARY, STRICT, Copies, Copy, Thresholds
from retro.guard.document import Added, Document, Past
from retro.guard.exceptions import Exceptions
from retro.guard.history import History, past_of_line, phrase
from retro.guard.index import Index
from retro.guard.table import Origin
from retro.redact.match import Match
from retro.redact.words import Words
from retro.workspace import Workspace

IsMemory = Callable[[str], bool]
"""Whether other memory imports this file. Finding out is slow, so it is asked only where it decides."""

MEMORY_NAME = (
    r"(?:^|/)(?:(?:agents|claude|gemini|skill|copilot-instructions)(?:\.\w+)?\.md|\.\w+rules)$"
    r"|(?:^|/)\.(?:claude|cursor|codex|gemini|agents|windsurf|clinerules|github/instructions)/.*\.mdc?$"
)
PROSE_ENDINGS = (".md", ".mdc", ".markdown", ".txt")


class Copied(NamedTuple):
    match: Match
    seen: int
    blocks: bool
    digests: tuple[str, ...]


class TranscriptCheck:
    def __init__(self, ws: Workspace, index: Index, allowed: Exceptions, is_memory: IsMemory | None) -> None:
        self._ws, self._index, self._allowed, self._is_memory = ws, index, allowed, is_memory
        self._history: History | None = None

    def in_name(self, document: Document, words: Words) -> list[Match]:
        copies = Copies(words, self._index, STRICT)
        thresholds = STRICT if document.role != "file" else ORDINARY
        runs = [copy for copy in copies.runs(thresholds) if copy.origin != Origin.OUTPUT]
        if runs:
            copies.excuse_allowed(self._allowed.digests)
            copies.excuse_ids()
            for copy in runs if document.past and document.past.time else ():
                copies.excuse_later(copy, document.past.time)
        return [_match(words, copy) for copy in copies.runs(thresholds) if copy.origin != Origin.OUTPUT]

    def in_text(self, document: Document, words: Words, added: Added) -> Iterator[Copied]:
        if not self._index.logs:
            return
        strict = document.role in ("draft", "own") or self._has_memory_name(document.path)
        perhaps = self._is_memory if document.path.lower().endswith(PROSE_ENDINGS) else None
        copies = Copies(words, self._index, STRICT if strict or perhaps else ORDINARY)
        strict = strict or bool(perhaps and copies.runs(STRICT) and perhaps(document.path))
        thresholds = STRICT if strict else ORDINARY
        if copies.runs(thresholds):
            self._excuse(copies, thresholds, document, words, added)
        for copy in _added_runs(copies, thresholds, words, added):
            blocks = strict or copy.origin == Origin.PERSON or self._ws.config.guard.block_agent_text
            yield Copied(_match(words, copy), copy.seen, blocks, copies.digests(copy))

    def _has_memory_name(self, path: str) -> bool:
        folders = (f"{self._ws.config.memory_dir}/", f"{self._ws.config.lessons_dir}/")
        in_folder = path.startswith(folders) and path.endswith((".md", ".yaml"))
        return in_folder or re.search(MEMORY_NAME, path.lower()) is not None

    def _excuse(
        self, copies: Copies, thresholds: Thresholds, document: Document, words: Words, added: Added
    ) -> None:
        """The cheapest excuses first."""
        copies.excuse_ids()
        copies.excuse_allowed(self._allowed.digests)
        copies.excuse_held(copies.runs(thresholds), (phrase(Words(text).words) for text in document.before))
        by_past: dict[Past, list[Copy]] = {}
        for copy in _added_runs(copies, thresholds, words, added):
            line = added.place(_match(words, copy).start)[0]
            past = document.past or past_of_line(self._ws.repo, document.path, line)
            by_past.setdefault(past, []).append(copy)
        for past, runs in by_past.items():
            for copy in runs if past.time is not None else ():
                copies.excuse_later(copy, past.time or 0)
            if past.commits:
                copies.excuse_committed(runs, self._history_of(past.commits))

    def _history_of(self, commits: tuple[str, ...]) -> History:
        if not self._history or self._history.commits != commits:
            self._history = History(self._ws.repo, commits)
        return self._history


def _added_runs(copies: Copies, thresholds: Thresholds, words: Words, added: Added) -> list[Copy]:
    return [c for c in copies.runs(thresholds) if added.touches(*words.span(c.words.start, c.words.stop))]


def _match(words: Words, copy: Copy) -> Match:
    return Match(*words.span(copy.words.start, copy.words.stop), "transcript", copy.origin.name.lower())
