"""Runs of words that a transcript held first, and that git does not hold yet."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import NamedTuple

from retro.core.git.blobs import Blobs
from retro.core.git.files import files_with_words
from retro.core.git.repo import Repo
from retro.core.redact.randomness import UUID
from retro.core.redact.words import Words, without_line_numbers
from retro.guard.document import Past, decode
from retro.guard.exceptions import digest
from retro.guard.index.lookup import Index
from retro.guard.index.table import WINDOW, Origin, Sighting


class Thresholds(NamedTuple):
    """The fewest words in a row that make a copy."""

    person: int
    rest: int


STRICT = Thresholds(8, 12)
ORDINARY = Thresholds(12, 20)
PHRASES_AT_ONCE = 10_000
# Where a character counts as a word, chance matches run longer: by this many characters in Japanese,
# Korean and Chinese. benchmarks/guard_scripts.py measures it.
KANA, HANGUL, HAN = ("\u3040", "\u30ff"), ("\uac00", "\ud7a3"), ("\u3400", "\u9fff")
EXTRA_CHARACTERS = ((KANA, 10), (HANGUL, 7), (HAN, 3))
FOLDED_UUID = UUID.replace("-[", " [")

# Past these limits on searching git, text counts as new, which can only block more.
MAX_SEARCHES = 60
MAX_FILES = 200
MAX_FILE_BYTES = 2 << 20
RECENT_COMMITS = 300
RECENT_BYTES = 8 << 20
WORDS_A_SEARCH = 4
REMOVED_LINES = "removed lines"  # their name among the texts, where a file's is COMMIT:PATH


class Copy(NamedTuple):
    windows: range  # where each of its windows starts
    origin: Origin
    seen: int

    @property
    def words(self) -> range:
        return range(self.windows.start, self.windows.stop + WINDOW - 1)


class Copies:
    """The windows of one text that are private so far. Each excuse for one narrows them."""

    def __init__(self, text: Words, index: Index, thresholds: Thresholds) -> None:
        self._words = words = text.words
        count = len(words) - WINDOW + 1
        # The shortest copy has this many windows, so asking about one in that many misses none.
        step = thresholds.person - WINDOW + 1
        known = index.look_up(words, range(0, count, step))
        if step > 1:
            near = {start + offset for start in _private(known) for offset in range(-WINDOW, WINDOW)}
            skipped = [start for start in near if 0 <= start < count and start % step]
            known |= index.look_up(words, skipped)
        self._seen = _private(known)
        for start in known.keys() - self._seen.keys():
            self._exempt_agent_authored(start, known[start].time)

    def _exempt_agent_authored(self, start: int, time: int) -> None:
        """Words that the agent wrote or ran are its work, unless a conversation held them by then."""
        for other in range(start - WINDOW + 1, start + WINDOW):
            if other in self._seen and self._seen[other].time > time:
                del self._seen[other]

    def runs(self, thresholds: Thresholds) -> list[Copy]:
        """Each stretch of private windows that is long enough, or holds enough of the person's."""
        copies = []
        for stretch in _stretches(self._seen):
            persons = _stretches(start for start in stretch if self._seen[start].origin == Origin.PERSON)
            seen = min(self._seen[start] for start in stretch)
            if any(self._length(own) >= thresholds.person for own in persons):
                copies.append(Copy(stretch, Origin.PERSON, seen.time))
            elif self._length(stretch) >= thresholds.rest:
                origins = {self._seen[start].origin for start in stretch} - {Origin.PERSON}
                copies.append(Copy(stretch, min(origins), seen.time))
        return copies

    def _length(self, windows: range) -> float:
        return length_in_words(self._words[windows.start : windows.stop + WINDOW - 1])

    def digests(self, copy: Copy) -> tuple[str, ...]:
        return tuple(window_digests(self._words, copy.windows))

    def excuse(self, words: Iterable[int]) -> None:
        """These words are public, so no window with one of them counts."""
        for start in {word - back for word in words for back in range(WINDOW)}:
            self._seen.pop(start, None)

    def _excuse_windows(self, starts: Iterable[int]) -> None:
        self.excuse({start + step for start in starts for step in range(WINDOW)})

    def excuse_allowed(self, allowed: Collection[str]) -> None:
        pairs = zip(self._seen, window_digests(self._words, self._seen), strict=True)
        self._excuse_windows([start for start, known in pairs if known in allowed])

    def excuse_ids(self) -> None:
        """A session's id is five words long, and citing it is no copy."""
        near = {start + step for start in self._seen for step in range(-4, WINDOW) if start + step >= 0}
        for start in near:
            parts = self._words[start : start + 5]
            if len(parts[0]) == 8 and re.fullmatch(FOLDED_UUID, " ".join(parts)):
                self.excuse(range(start, start + 5))

    def excuse_later(self, copies: Iterable[Copy], past: Past) -> None:
        for start in (start for copy in copies for start in copy.windows):
            if past.time is not None and start in self._seen and self._seen[start].time > past.time:
                del self._seen[start]

    def excuse_held(self, copies: Iterable[Copy], texts: Sequence[str]) -> None:
        """Excuse the windows of `copies` that one of `texts`, each a phrase, holds."""
        from ahocorasick_rs import AhoCorasick

        starts = [start for copy in copies for start in copy.windows if start in self._seen] if texts else []
        held = []
        for offset in range(0, len(starts), PHRASES_AT_ONCE):
            some = starts[offset : offset + PHRASES_AT_ONCE]
            phrases = {start: phrase(self._words[start : start + WINDOW]) for start in some}
            find = AhoCorasick(set(phrases.values()), store_patterns=True).find_matches_as_strings
            found = {one for text in texts for one in find(text, overlapping=True)}
            held += [start for start, one in phrases.items() if one in found]
        self._excuse_windows(held)

    def excuse_committed(self, copies: list[Copy], history: "History") -> None:
        """Search for a few windows at a time, since one file that is found often holds many copies."""
        self.excuse_held(copies, history.found())
        probes = [copy.windows[(len(copy.windows) - 1) // 2] for copy in copies]
        probes += [copy.windows[0] for copy in copies]
        probes += [copy.windows[-1] for copy in copies]
        unexcused = (start for start in probes if start in self._seen)
        batch = 1
        while starts := list(islice(unexcused, batch)):
            found = []
            for start in starts:
                found += history.search(self._words[start : start + WINDOW])
            self.excuse_held(copies, found)
            batch *= 2


class History:
    """The texts of some commits, as phrases. Text that git holds is public, even if a log quotes it."""

    def __init__(self, repo: Repo, commits: tuple[str, ...]) -> None:
        self.commits = commits
        self._repo = repo
        self._found: dict[str, str] = {}
        self._searched: set[tuple[str, ...]] = set()

    def found(self) -> list[str]:
        return list(self._found.values())

    def search(self, window: Sequence[str]) -> list[str]:
        """Texts not found before that may hold `window`."""
        words = tuple(sorted(set(window), key=lambda word: (-len(word), word))[:WORDS_A_SEARCH])
        if words in self._searched or len(self._searched) >= MAX_SEARCHES:
            return []
        self._searched.add(words)
        fresh = {name: phrase_of_text(text) for name, text in self._texts(words)}
        self._found |= fresh
        return list(fresh.values())

    def _texts(self, words: Sequence[str]) -> Iterator[tuple[str, str]]:
        from retro.core.git.history import recent_removals

        if REMOVED_LINES not in self._found:
            # Lines that were removed lately count as held, so that a revert is no leak.
            yield (
                REMOVED_LINES,
                decode(recent_removals(self._repo, self.commits, RECENT_COMMITS, RECENT_BYTES)),
            )
        listed = files_with_words(self._repo, self.commits, [word[:100] for word in words])
        names = [name for name in listed if name not in self._found]
        with Blobs(self._repo) as blobs:
            for name in names[:MAX_FILES]:
                yield name, decode(blobs.get(name, MAX_FILE_BYTES) or b"")


def phrase(words: Sequence[str]) -> str:
    """Words in a form in which one run is found inside another."""
    return f" {' '.join(words)} "


def phrase_of_text(text: str) -> str:
    readings = dict.fromkeys((text, without_line_numbers(text)))
    return "".join(phrase(Words(reading).words) for reading in readings)


def past_of_line(repo: Repo, path: str, line: int) -> Past:
    """What came before the commit that wrote a line of a tracked file."""
    from retro.core.git.history import blame, list_commits

    blamed = blame(repo, path, (line, line))
    if not blamed or not blamed[0].commit:
        return Past(tuple(filter(None, [repo.commit_of("HEAD")])))
    (commit,) = list_commits(repo, [blamed[0].commit], most=1)
    return Past(commit.parents, commit.commit_time)


def length_in_words(words: Sequence[str]) -> float:
    """The length of an English run that is as unlikely to match by chance."""
    characters = [word for word in words if len(word) == 1 and word >= KANA[0]]
    for (first, last), extra in EXTRA_CHARACTERS:
        if any(first <= character <= last for character in characters):
            return len(words) - extra * len(characters) / len(words)
    return len(words)


def window_digests(words: list[str], starts: Iterable[int]) -> Iterator[str]:
    return (digest("transcript", " ".join(words[start : start + WINDOW])) for start in starts)


def _private(sightings: dict[int, Sighting]) -> dict[int, Sighting]:
    return {start: seen for start, seen in sightings.items() if seen.origin != Origin.NEUTRAL}


def _stretches(starts: Iterable[int]) -> Iterator[range]:
    for _, group in groupby(enumerate(sorted(starts)), key=lambda pair: pair[1] - pair[0]):
        pairs = list(group)
        yield range(pairs[0][1], pairs[-1][1] + 1)
