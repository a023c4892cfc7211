"""Decide which copies from a transcript are hits: by where they land, and what git held before."""

import re
from collections.abc import Callable
from typing import NamedTuple

from retro.core.redact.match import Match
from retro.core.redact.words import Words, without_line_numbers
from retro.core.workspace import Workspace
from retro.guard.copies import (
    ORDINARY,
    STRICT,
    Copies,
    Copy,
    History,
    Thresholds,
    past_of_line,
    phrase_of_text,
)
from retro.guard.document import Added, Document, Past, may_be_memory
from retro.guard.exceptions import Exceptions, PassedLines
from retro.guard.index.lookup import Index
from retro.guard.index.table import WINDOW, Origin, marked_as_ignored
from retro.guard.private_files import is_dialogue

IsMemory = Callable[[str], bool]
"""Whether memory imports or points to this file. Finding out is slow, so it is asked last."""

ADDRESS = r"\bhttps?://[\w./%#?=&:~+@-]+"
# A name, date or path of a few parts. One of more parts may be a sentence that was made a slug.
JOINED_WORDS = r"(?a)(?<![\w./-])[^\W_]+(?:[_./-][^\W_]+){1,3}(?![_./-]?\w)"
# A file is mostly a session's text where this share of its words, and this many, were said in one.
MOSTLY, FEWEST_WORDS = 0.5, 50
# Less is enough in a file that takes turns, where the tools' calls and output may be the rest.
DIALOGUE_SHARE, DIALOGUE_WORDS = 0.1, 12


class Copied(NamedTuple):
    match: Match
    seen: int
    blocks: bool
    digests: tuple[str, ...]


class TranscriptCheck:
    def __init__(self, ws: Workspace, index: Index, allowed: Exceptions, is_memory: IsMemory | None) -> None:
        self._ws, self._index, self._allowed, self._is_memory = ws, index, allowed, is_memory
        self._history: History | None = None
        self._passed = PassedLines(ws.checkout) if ws.checkout else None

    def in_name(self, document: Document, words: Words) -> list[Match]:
        thresholds = ORDINARY if document.role == "file" else STRICT
        copies = Copies(words, self._index, thresholds)
        if runs := copies.runs(thresholds):
            copies.excuse_ids()
            copies.excuse_allowed(self._allowed.digests)
            copies.excuse_later(runs, document.past or Past())
        # Tools print paths all the time.
        return [_match(words, copy) for copy in copies.runs(thresholds) if copy.origin != Origin.OUTPUT]

    def in_text(self, document: Document, words: Words, added: Added) -> list[Copied]:
        if not self._index.logs:
            return []
        found = self._find(document, words, added)
        unnumbered = without_line_numbers(words.text)
        if unnumbered != words.text:
            found += self._find(document, Words(unnumbered), added)
        # The two readings find many of the same copies.
        kept: list[Copied] = []
        for copy in sorted(found, key=lambda copy: (copy.match.start, -copy.match.end, not copy.blocks)):
            if not kept or copy.match.end > kept[-1].match.end or copy.blocks > kept[-1].blocks:
                kept.append(copy)
        return kept

    def _find(self, document: Document, words: Words, added: Added) -> list[Copied]:
        strict = document.role in ("draft", "own") or self._in_memory_folder(document.path)
        could_be_memory = document.role == "file" and may_be_memory(document.path)
        copies = Copies(words, self._index, STRICT if strict or could_be_memory else ORDINARY)
        if not copies.runs(STRICT):
            return []
        strict = strict or (could_be_memory and self._is_loaded(document.path))
        is_session = not strict and _is_session(document, copies.runs(STRICT))
        thresholds = STRICT if strict or is_session else ORDINARY
        if copies.runs(thresholds):
            self._excuse(copies, thresholds, document, words, added)
        if is_session and not _is_session(document, _added_runs(copies, STRICT, words, added)):
            is_session, thresholds = False, ORDINARY
        found = []
        for copy in _added_runs(copies, thresholds, words, added):
            if not strict and _is_short_as_read(words, copy, thresholds):
                continue
            match = _match(words, copy)
            blocks = strict or is_session or copy.origin == Origin.PERSON
            if self._is_from_ignored_file(words, copy):
                match, blocks = match._replace(key="ignored-file"), True
            blocks = blocks or self._ws.config.guard.block_agent_text
            found.append(Copied(match, copy.seen, blocks, copies.digests(copy)))
        return found

    def _is_from_ignored_file(self, words: Words, copy: Copy) -> bool:
        if copy.origin != Origin.OUTPUT:
            return False
        marked = marked_as_ignored(words.words[copy.words.start : copy.words.stop])
        return 2 * len(self._index.look_up(marked, range(len(marked) - WINDOW + 1))) > len(copy.windows)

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
        copies.excuse_held(copies.runs(thresholds), list(map(phrase_of_text, document.before)))
        by_past: dict[Past, list[Copy]] = {}
        for copy in _added_runs(copies, thresholds, words, added):
            match = _match(words, copy)
            first, last = added.place(match.start)[0], added.place(match.end - 1)[0]
            past = document.past or past_of_line(self._ws.repo, document.path, first)
            by_past.setdefault(past, []).append(copy)
            if self._passed and document.commit:
                passed_at = self._passed.time_of(document, added.lines(first, last))
                copies.excuse_later([copy], Past(time=passed_at))
        for past, runs in by_past.items():
            copies.excuse_later(runs, past)
            if past.commits:
                copies.excuse_committed(runs, self._history_of(past.commits))

    def _history_of(self, commits: tuple[str, ...]) -> History:
        if not self._history or self._history.commits != commits:
            self._history = History(self._ws.repo, commits)
        return self._history


def _is_session(document: Document, copies: list[Copy]) -> bool:
    """Whether a file is a record of a conversation, however short each turn of it was."""
    said = len({word for copy in copies if copy.origin != Origin.OUTPUT for word in copy.words})
    if document.role != "file" or said < DIALOGUE_WORDS:
        return False
    share = said / len(Words(document.text).words)
    if share >= MOSTLY and said >= FEWEST_WORDS:
        return True
    return share >= DIALOGUE_SHARE and is_dialogue(document.text)


def _added_runs(copies: Copies, thresholds: Thresholds, words: Words, added: Added) -> list[Copy]:
    runs = copies.runs(thresholds)
    return [copy for copy in runs if added.touches(*words.span(copy.words.start, copy.words.stop))]


def _is_short_as_read(words: Words, copy: Copy, thresholds: Thresholds) -> bool:
    """A link, a date or a hyphenated name is several words to the index, but one to whoever typed it."""
    start, end = words.span(copy.words.start, copy.words.stop)
    text = re.sub(ADDRESS, "link", words.text[start:end])
    if copy.origin != Origin.PERSON:
        return len(Words(text).words) < thresholds.rest
    return len(Words(re.sub(JOINED_WORDS, "name", text)).words) < thresholds.person


def _match(words: Words, copy: Copy) -> Match:
    return Match(*words.span(copy.words.start, copy.words.stop), "transcript", copy.origin.name.lower())
