"""Cutting a paragraph into sentences, never inside code, brackets, quotes or emphasis."""

import re
from collections.abc import Iterator

UNBROKEN = re.compile(
    r"""
      (?<!`)(`{1,3})(?!`).{1,600}?(?<!`)\1(?!`)
    | \([^()]{1,400}\) | \[[^\[\]]{1,400}\] | "[^"]{1,300}" | “[^“”]{1,300}”
    | \*\*[^*]{1,300}\*\*
    """,
    re.VERBOSE | re.DOTALL,
)
STOP = re.compile(r"""[.!?](?:[*_"”')\]]{0,3})(?=[\s\x01])|[。！？][*」”）]{0,3}""")
ABBREVIATION = re.compile(
    r"(?:\b(?:e\.g|i\.e|vs|cf|incl|approx|resp|z\.b|bzw|mr|mrs|dr)|\.\.|^\s*\d+)\.$", re.I
)
AMBIGUOUS = re.compile(r"\betc\.$", re.I)
LABEL = re.compile(r"\s*(\*\*|__)\S+(?: \S+)?[.!]\1|\s*(\*\*|__)\S+(?: \S+)?\2[.!]|\s*[A-Z]+!+")
# A line that opens with a bold label or a drawn bullet starts a rule of its own.
LINE_BREAK = re.compile(r"\n(?=\*\*[^*\n]{1,60}(?::\*\*|\*\*:)|[•✅❌])")
NEXT_CHARACTER = re.compile(r"[\s\x01]*(.?)")
LONGEST_ABBREVIATION = 10


def sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for end in _ends(text):
        if not LABEL.fullmatch(text, start, end):
            yield start, end
            start = end
    yield start, len(text)


def _ends(text: str) -> list[int]:
    covered = UNBROKEN.sub(_cover, text)
    stops = [stop.end() for stop in STOP.finditer(covered) if _ends_sentence(text, stop.start() + 1)]
    return sorted({*stops, *(found.start() for found in LINE_BREAK.finditer(text))})


def _cover(found: re.Match[str]) -> str:
    """Hide the stops inside a run. Emphasis or brackets may close a sentence, so their last one stays."""
    kept = 0 if found[0][0] in '`"“[' else 3 if found[0][0] == "*" else 2 * found[0][1].isupper()
    return "x" * (len(found[0]) - kept) + found[0][len(found[0]) - kept :]


def _ends_sentence(text: str, after: int) -> bool:
    before = text[max(0, after - LONGEST_ABBREVIATION) : after]
    following = NEXT_CHARACTER.match(text, after)
    if AMBIGUOUS.search(before):
        return bool(following and following[1].isupper())
    return not ABBREVIATION.search(before)
