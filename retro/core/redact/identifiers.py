"""The configured identifiers: whole words in any case, inside names in code, URL-encoded or unaccented."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from retro.core.redact.match import Match
from retro.core.redact.randomness import is_random
from retro.core.redact.words import Words

# Folding drops this character, so it can fill a gap and keep every later offset.
FILLER = "\u200b"
ACCENTED = "[\u00c0-\u024f\u0300-\u036f\u1e00-\u1eff]"
# Letters that Unicode does not take apart into a base and an accent.
STROKED = dict(zip("øØłŁđĐħı", "oOlLdDhi", strict=True))
SPELLED_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe", "æ": "ae", "œ": "oe"})
URL_ENCODED = r"(?:%(?:25)?[0-9a-fA-F]{2})+"
WORD_BREAK = r"(?<=[a-z])(?=[A-Z0-9])|(?<=[0-9])(?=[A-Za-z])|(?<=[A-Z])(?=[A-Z][a-z]|[0-9])"
ENCODED_CHARACTERS = "[A-Za-z0-9+/]*"
NAME_REACH = 40


class _Name(NamedTuple):
    key: str
    words: int
    before: str  # symbols that belong to the name, as in `@acme` and `C++`
    after: str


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

            self._whole = AhoCorasick(self._names)
            self._anywhere = AhoCorasick({name.replace(" ", "") for name in self._names})

    def _add(self, key: str, value: str) -> None:
        words = Words(value, unescape=False).words
        if not words:
            if value:
                self._symbols.append((key, value))
            return
        before = value[: len(value) - len(value.lstrip("@#+$"))]
        after = value[len(value.rstrip("@#+$")) :]
        for spelled in (words, Words("".join(words)).words):
            names = self._names.setdefault(f" {' '.join(spelled)} ", [])
            name = _Name(key, len(spelled), before, after)
            if name not in names:
                names.append(name)

    def find(self, text: Words) -> Iterator[Match]:
        for key, symbols in self._symbols:
            for found in re.finditer(re.escape(symbols), text.text):
                yield Match(*found.span(), "config", key)
        if not self._names:
            return
        for reading in _readings(text):
            # Splitting names is slow, and most text holds no identifier in any form.
            if self._anywhere.find_matches_as_indexes("".join(reading.words)):
                yield from self._find_words(reading)
                yield from self._find_inside_names(reading)

    def _find_words(self, text: Words) -> Iterator[Match]:
        joined = f" {' '.join(text.words)} "
        found = self._whole.find_matches_as_indexes(joined, overlapping=True)
        first = counted_to = 0
        for number, offset, _ in sorted(found, key=lambda place: place[1]):
            first += joined.count(" ", counted_to, offset)
            counted_to = offset
            for name in self._listed[number]:
                start, end = text.span(first, first + name.words)
                if text.text.endswith(name.before, 0, start) and text.text.startswith(name.after, end):
                    yield Match(start - len(name.before), end + len(name.after), "config", name.key)

    def _find_inside_names(self, text: Words) -> Iterator[Match]:
        """Those that are words of a name such as `newGlobexClient` or `globex2`."""
        breaks = [found.start() for found in re.finditer(WORD_BREAK, text.text)]
        if not breaks:
            return
        spaces = [offset + number for number, offset in enumerate(breaks)]
        for match in self._find_words(Words(re.sub(WORD_BREAK, " ", text.text), text.unescape)):
            start = match.start - bisect_right(spaces, match.start)
            end = match.end - bisect_right(spaces, match.end - 1)
            if not _is_in_encoded_data(text.text, start, end):
                yield match._replace(start=start, end=end)


def _spellings(value: str) -> set[str]:
    composed = unicodedata.normalize("NFC", value)
    spellings = {_unaccented(value), _unaccented(composed.lower().translate(SPELLED_OUT))}
    spellings.add(re.sub(WORD_BREAK, " ", _unaccented(value)))
    # As it reads in a file saved as Windows-1252, if enough of it is left there to know it by.
    damaged = re.sub("[\xc0-\xff\u0152\u0153\u0160\u0161\u017d\u017e]", "\ufffd", value)
    if "\ufffd" in damaged and len(re.findall(r"\w", damaged)) > 3:
        spellings.add(damaged)
    return spellings


def _readings(text: Words) -> Iterator[Words]:
    """Each way to read the text. All have its offsets."""
    plain = [_unaccented(text.text)]
    if "%" in text.text:
        plain.append(_unaccented(re.sub(URL_ENCODED, _url_decoded, text.text)))
    for reading in dict.fromkeys(plain):
        yield text if reading == text.text else Words(reading)
        # In `C:\tyrell` the backslash escapes nothing.
        if re.search(r"\\[nrtu]", reading):
            yield Words(reading, unescape=False)
        if "\\u" in reading:
            yield Words(_unaccented(re.sub(r"\\+u(0[0-3]\w\w|1[eE]\w\w)", _json_decoded, reading)))


def _url_decoded(encoded: re.Match[str]) -> str:
    digits = re.findall("%(?:25)?([0-9a-fA-F]{2})", encoded[0])
    return bytes.fromhex("".join(digits)).decode("utf-8", "replace").rjust(len(encoded[0]), FILLER)


def _json_decoded(escape: re.Match[str]) -> str:
    is_hex = re.fullmatch("[0-9a-fA-F]{4}", escape[1])
    return chr(int(escape[1], 16)).rjust(len(escape[0]), FILLER) if is_hex else escape[0]


def _unaccented(text: str) -> str:
    return text if text.isascii() else re.sub(ACCENTED, _base_letter, text)


def _base_letter(accented: re.Match[str]) -> str:
    letter = accented[0]
    if unicodedata.combining(letter):
        return FILLER
    return STROKED.get(letter) or unicodedata.normalize("NFD", letter)[0]


def _is_in_encoded_data(text: str, start: int, end: int) -> bool:
    """Base64 and hashes hold every short name by chance."""
    before = re.match(ENCODED_CHARACTERS, text[max(0, start - NAME_REACH) : start][::-1])
    after = re.match(ENCODED_CHARACTERS, text[end : end + NAME_REACH])
    assert before and after
    return is_random(text[start - before.end() : end + after.end()])
