"""Words, stems and sentences: the one way to cut text up.

The guard's index and the shipped weights keep tokenisers of their own, since a change would invalidate them.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache

UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, kana and Han put no space between words
HANGUL = "\uac00-\ud7af"
WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")
TOKEN = re.compile(rf"(?P<asian>[{UNSPACED}]+|[{HANGUL}]+)|[^\W_{UNSPACED}{HANGUL}]+")
ASIAN_FILLER = re.compile(
    "[\u3040-\u309f]+|使用|请|請|一律|总是|總是|始终|始終|[用的了把要在使]|사용\\w*|항상|실행\\w*|[을를은는]$"
)
_FILLER = """a about add adding adds after all also always an and any are as at be been before but by can
    directly do does don each ensure ever every for from has have here i if in include including instead into
    is it its just line lines may me more must my never new no not of on one only or other our over please
    prefer project put ran rather really repo repository run running runs should so straight such sure t than
    that the their them then there these they this to under up us use used uses using via was we were what
    when where which while will with without you your
    der die das den dem ein eine einen und mit für immer bitte verwende verwenden nutze benutze
    el la los las un una y con para siempre usa usar de del en o os um uma e com sempre em"""
FILLER = frozenset(_FILLER.split())  # words that say nothing of a sentence's subject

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


def split_words(text: str) -> list[str]:
    """In lower case. In a script with no spaces, each character is a word."""
    return WORD.findall(text.casefold())


def words_of(text: str) -> str:
    """The words alone, so that wrapping and emphasis make no difference."""
    return " ".join(split_words(text))


def stems(text: str) -> list[str]:
    """The stems that carry meaning, in order. Asian scripts give pairs of characters."""
    found: list[str] = []
    for token in TOKEN.finditer(unicodedata.normalize("NFKC", text).casefold()):
        if token["asian"]:
            for part in filter(None, ASIAN_FILLER.split(token[0])):
                found += [part[start : start + 2] for start in range(max(len(part) - 1, 1))]
        elif token[0] not in FILLER:
            found.append(_stemmer()(token[0]))
    return found


@cache
def _stemmer() -> Callable[[str], str]:
    from Stemmer import Stemmer  # type: ignore[import-not-found]

    stem: Callable[[str], str] = Stemmer("english").stemWord
    return stem


def split_sentences(text: str) -> list[str]:
    sentences = (text[start:end].strip() for start, end in sentence_spans(text))
    return [sentence for sentence in sentences if sentence]


def sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    """No sentence ends inside code, brackets, quotes or emphasis."""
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
    run = found[0]
    if run.startswith("*"):
        hidden = len(run) - len(".**")
    elif run.startswith("(") and run[1].isupper():
        hidden = len(run) - len(".)")
    else:
        hidden = len(run)
    return "x" * hidden + run[hidden:]


def _ends_sentence(text: str, after: int) -> bool:
    before = text[max(0, after - LONGEST_ABBREVIATION) : after]
    following = NEXT_CHARACTER.match(text, after)
    if AMBIGUOUS.search(before):
        return bool(following and following[1].isupper())
    return not ABBREVIATION.search(before)
