"""The configured identifiers: whole words, in any case, across line breaks."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from retro.core.redact.match import Match
from retro.core.redact.words import Words


class _Name(NamedTuple):
    key: str
    words: int
    before: str  # symbols that belong to the name, as in `@acme` and `C++`
    after: str


def _spellings(value: str) -> list[str]:
    """Also as it reads in a file saved as Windows-1252, if enough of it is left there to know it by."""
    damaged = re.sub("[\xc0-\xff\u0152\u0153\u0160\u0161\u017d\u017e]", "\ufffd", value)
    return [value, damaged] if "\ufffd" in damaged and len(re.findall(r"\w", damaged)) > 3 else [value]


class Identifiers:
    def __init__(self, configured: Mapping[str, Sequence[str]]) -> None:
        self._names: dict[str, list[_Name]] = {}
        self._symbols: list[tuple[str, str]] = []
        for key, values in configured.items():
            for value in values:
                for spelling in _spellings(value.strip()):
                    self._add(key, spelling)
        self._listed = list(self._names.values())
        if self._names:
            from ahocorasick_rs import AhoCorasick

            self._automaton = AhoCorasick(self._names)

    def _add(self, key: str, value: str) -> None:
        if words := Words(value, unescape=False).words:
            before = value[: len(value) - len(value.lstrip("@#+$"))]
            after = value[len(value.rstrip("@#+$")) :]
            self._names.setdefault(f" {' '.join(words)} ", []).append(_Name(key, len(words), before, after))
        elif value:
            self._symbols.append((key, value))

    def find(self, text: Words) -> Iterator[Match]:
        for key, symbols in self._symbols:
            yield from (Match(*at.span(), "config", key) for at in re.finditer(re.escape(symbols), text.text))
        if self._names:
            yield from self._find(text)
            # In `C:\tyrell` the backslash escapes nothing.
            if re.search(r"\\[nrtu]", text.text):
                yield from self._find(Words(text.text, unescape=False))

    def _find(self, text: Words) -> Iterator[Match]:
        joined = f" {' '.join(text.words)} "
        found = self._automaton.find_matches_as_indexes(joined, overlapping=True)
        first = counted_to = 0
        for number, offset, _ in sorted(found, key=lambda place: place[1]):
            first += joined.count(" ", counted_to, offset)
            counted_to = offset
            for name in self._listed[number]:
                start, end = text.span(first, first + name.words)
                if text.text.endswith(name.before, 0, start) and text.text.startswith(name.after, end):
                    yield Match(start - len(name.before), end + len(name.after), "config", name.key)
