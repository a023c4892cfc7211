"""Text as a list of words that wrapping, case, quoting and escaping do not change."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from functools import cached_property
from itertools import accumulate, pairwise

# These patterns stay strings: their wide ranges are slow to compile, and plain ASCII never needs them.
# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: each character is a word.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3\U00020000-\U000323af"
)
# Accents and vowel signs, which `\w` leaves out.
MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0970-\u0dff"
INVISIBLE = "[\u00ad\u200b-\u200f\u2060\ufeff]"
WIDE_SEPARATOR = f"[^\\x00-\\x7f\\w{MARKS}]"
WORD = f"[{UNSPACED}]|[^ {UNSPACED}]+"

# Any number of backslashes, so that text escaped twice reads as text escaped once.
ESCAPE = r"\\(?<!\\\\)\\*+(?:u[dD][89abAB]\w\w\\++)?u[0-9a-fA-F]{4}"
ENTITY = r"&(?:quot|amp|lt|gt|apos|nbsp|#39|#34|#x27);"
# Folding never looks across these characters, so a piece that ends before one folds on its own.
PIECE = '(?s).{1,128}[^ \\n,.:"。，、]*'
LINE_NUMBER = r"\n[ \t>#/*-]{0,12}+((?:[\w./-]{1,200}+:)?L?(\d{1,7}+))(?![A-Za-z_])"
ASCII_FOLD = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256)).lower()


def fold(text: str, unescape: bool = True) -> str:
    """Lower case, with a space for whatever is not part of a word."""
    if unescape and "\\" in text:
        text = re.sub(r"\\[nrt]", "  ", re.sub(ESCAPE, _unescaped, text) if "\\u" in text else text)
    text = without_colour(text)
    if "&" in text:
        text = re.sub(ENTITY, " ", text)
    if not text.isascii():
        text = unicodedata.normalize("NFKC", re.sub(INVISIBLE, "", text)).casefold()
        text = re.sub(WIDE_SEPARATOR, " ", text)
    return text.encode().translate(ASCII_FOLD).decode()


def without_colour(text: str) -> str:
    """Spaces for a terminal's colour codes, whose last letter would join the next word."""
    return blank(r"\x1b\[[0-9;]{0,30}[mK]", text) if "\x1b" in text else text


def without_line_numbers(text: str) -> str:
    """Spaces for the numbers that `cat -n`, `grep -n`, editors and agents put before lines in a row."""
    numbered = list(re.finditer(LINE_NUMBER, f"\n{text}"))
    spans: set[tuple[int, int]] = set()
    for above, below in pairwise(numbered):
        if int(below[2]) == int(above[2]) + 1:
            spans.update((above.span(1), below.span(1)))
    pieces, done = [], 0
    for start, end in sorted(spans):
        pieces += [text[done : start - 1], " " * (end - start)]
        done = end - 1
    return "".join([*pieces, text[done:]])


def blank(pattern: str, text: str) -> str:
    """Spaces for each match, so that every offset holds."""
    return re.sub(pattern, lambda found: " " * len(found[0]), text)


def _unescaped(escape: re.Match[str]) -> str:
    units = "".join(re.findall("u([0-9a-fA-F]{4})", escape[0]))
    return bytes.fromhex(units).decode("utf-16-be", "replace")


class Words:
    """The words of a text. They, and their places, are worked out only when asked for."""

    def __init__(self, text: str, unescape: bool = True) -> None:
        self.text = text
        self.unescape = unescape

    @cached_property
    def _folded(self) -> str:
        return fold(self.text, self.unescape)

    @cached_property
    def words(self) -> list[str]:
        if self._folded.isascii() or not re.search(f"[{UNSPACED}]", self._folded):
            return self._folded.split()
        return re.findall(WORD, self._folded)

    def span(self, first: int, stop: int) -> tuple[int, int]:
        """Where `words[first:stop]` stands in the text."""
        end = self._starts[stop - 1] + len(self.words[stop - 1])
        return self._unfolded(self._starts[first]), self._unfolded(end)

    @cached_property
    def _starts(self) -> list[int]:
        starts, position = [], 0
        for word in self.words:
            position = self._folded.index(word, position)
            starts.append(position)
            position += len(word)
        return starts

    @cached_property
    def _pieces(self) -> tuple[list[int], list[int]]:
        """Where each piece starts, in the text and in the folded text."""
        pieces = re.findall(PIECE, self.text)
        folded = (len(fold(piece, self.unescape)) for piece in pieces)
        return [0, *accumulate(map(len, pieces))], [0, *accumulate(folded)]

    def _unfolded(self, offset: int) -> int:
        if self.text.isascii() and len(self.text) == len(self._folded):
            return offset
        starts, folded_starts = self._pieces
        position = bisect_right(folded_starts, offset) - 1
        if position == len(starts) - 1:
            return len(self.text)
        piece = self.text[starts[position] : starts[position + 1]]
        return starts[position] + self._cut(piece, offset - folded_starts[position])

    def _cut(self, piece: str, wanted: int) -> int:
        """The length of the prefix of `piece` that folds to `wanted` characters."""
        escapes = re.finditer(f"{ESCAPE}|{ENTITY}", piece)
        inside = {position for escape in escapes for position in range(escape.start() + 1, escape.end())}
        cuts = [
            position
            for position, character in enumerate(piece + " ")
            if (position not in inside or not self.unescape) and not unicodedata.combining(character)
        ]
        found = bisect_left(cuts, wanted, key=lambda position: len(fold(piece[:position], self.unescape)))
        return cuts[min(found, len(cuts) - 1)]
