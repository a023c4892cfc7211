"""Decide which copies from a transcript are hits: by where they land, and what git held before."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from retro.core.redact.match import Match
from retro.core.redact.words import Words
from retro.core.workspace import Workspace
from retro.guard.copies import ORDINARY, STRICT, Copies, Copy, Thresholds
from retro.guard.document import Added, Document, Past
from retro.guard.exceptions import Exceptions
from retro.guard.history import History, past_of_line, phrase
from retro.guard.index import Index
from retro.guard.table import Origin

IsMemory = Callable[[str], bool]
"""Whether memory imports or points to this file. Finding out is slow, so it is asked last."""

ADDRESS = r"\bhttps?://[\w./%#?=&:~+@-]+"
MEMORY_ENDINGS = (".md", ".mdc", ".mdx", ".markdown", ".txt", "rules")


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
        thresholds = ORDINARY if document.role == "file" else STRICT
        copies = Copies(words, self._index, thresholds)
        if runs := copies.runs(thresholds):
            copies.excuse_ids()
            copies.excuse_allowed(self._allowed.digests)
            copies.excuse_later(runs, document.past or Past())
        # Tools print paths all the time.
        return [_match(words, copy) for copy in copies.runs(thresholds) if copy.origin != Origin.OUTPUT]

    def in_text(self, document: Document, words: Words, added: Added) -> Iterator[Copied]:
        if not self._index.logs:
            return
        strict = document.role in ("draft", "own") or self._in_memory_folder(document.path)
        perhaps = document.role == "file" and document.path.lower().endswith(MEMORY_ENDINGS)
        copies = Copies(words, self._index, STRICT if strict or perhaps else ORDINARY)
        strict = strict or (perhaps and bool(copies.runs(STRICT)) and self._is_loaded(document.path))
        thresholds = STRICT if strict else ORDINARY
        if copies.runs(thresholds):
            self._excuse(copies, thresholds, document, words, added)
        for copy in _added_runs(copies, thresholds, words, added):
            if not strict and _is_mostly_address(words, copy, thresholds):
                continue
            blocks = strict or copy.origin == Origin.PERSON or self._ws.config.guard.block_agent_text
            yield Copied(_match(words, copy), copy.seen, blocks, copies.digests(copy))

    def _in_memory_folder(self, path: str) -> bool:
        folders = (f"{self._ws.config.memory_dir}/", f"{self._ws.config.lessons_dir}/")
        return path.startswith(folders) and path.endswith((".md", ".yaml"))

    def _is_loaded(self, path: str) -> bool:
        from retro.memory.conventions import slot_of

        return slot_of(path) is not None or bool(self._is_memory and self._is_memory(path))

    def _excuse(
        self, copies: Copies, thresholds: Thresholds, document: Document, words: Words, added: Added
    ) -> None:
        """The cheapest excuses first."""
        copies.excuse_ids()
        copies.excuse_allowed(self._allowed.digests)
        copies.excuse_held(copies.runs(thresholds), [phrase(Words(text).words) for text in document.before])
        by_past: dict[Past, list[Copy]] = {}
        for copy in _added_runs(copies, thresholds, words, added):
            line = added.place(_match(words, copy).start)[0]
            past = document.past or past_of_line(self._ws.repo, document.path, line)
            by_past.setdefault(past, []).append(copy)
        for past, runs in by_past.items():
            copies.excuse_later(runs, past)
            if past.commits:
                copies.excuse_committed(runs, self._history_of(past.commits))

    def _history_of(self, commits: tuple[str, ...]) -> History:
        if not self._history or self._history.commits != commits:
            self._history = History(self._ws.repo, commits)
        return self._history


def _added_runs(copies: Copies, thresholds: Thresholds, words: Words, added: Added) -> list[Copy]:
    return [c for c in copies.runs(thresholds) if added.touches(*words.span(c.words.start, c.words.stop))]


def _is_mostly_address(words: Words, copy: Copy, thresholds: Thresholds) -> bool:
    """A link is many words to the index, but one to the person who gave it to be put in a file."""
    start, end = words.span(copy.words.start, copy.words.stop)
    shortest = thresholds.person if copy.origin == Origin.PERSON else thresholds.rest
    return len(Words(re.sub(ADDRESS, "link", words.text[start:end])).words) < shortest


def _match(words: Words, copy: Copy) -> Match:
    return Match(*words.span(copy.words.start, copy.words.stop), "transcript", copy.origin.name.lower())
