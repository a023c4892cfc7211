"""Telling what a person typed from what a client wrapped around it, and from what they pasted.

Few clients mark a paste. Lines are judged by their layout, so this works in any language. Pasted prose,
such as a review comment outside a fence, looks like the person's own and stays.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from enum import Enum, auto
from itertools import groupby, takewhile
from typing import Any

from retro.core.markdown import CODE_SPAN
from retro.core.records.session import PASTE_MARK

SHORTEST_REMARK_WORDS = 4  # fewer words after a slash command are its parameters
SHORTEST_REMARK_IDEOGRAPHS = 6
IDEOGRAPH = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
# People do not open a message with an element named like `<ci-event>` or `<system_instruction>`.
WRAPPER_TAG = re.compile(r"<(?!pasted_content)([a-z][a-z0-9]*(?:[-_][a-z0-9]+)+)(?:\s[^<>]{0,400})?>")
MOST_WRAPPERS = 50

FENCES = ("```", "~~~", '"""')
MARKED = re.compile(r" ?<pasted_content\b[^>\n]*>.*?(?:</pasted_content\b[^>\n]*>|\Z)", re.DOTALL)
# Starts of lines that programs print and people do not type.
OUTPUT_START = re.compile(
    r"""\s*(?:
        \[?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d | (?:\w{3}\ +\d+\ )?\[?\d\d:\d\d:\d\d    # a time
      | [{\[]\s*["{] | "[^"]{1,60}":\ | [}\])]+[,;]?\s*$                               # JSON
      | [\w./\\:@-]{1,200}\.\w{1,5}[:(]\d+[:,)]                                        # file:line:
      | at\ .*[(/].*:\d+ | File\ ".*",\ line\ \d | Traceback\ \(                       # a stack
      | (?:\w*(?:Error|Exception|Warning)|error|fatal|warning|panic|remote|hint)(?:\[\w+\]|\ \w+\d)?:\s
      | (?:npm\ )?(?:FAIL|PASS|ERROR|ERR!|WARN|INFO|DEBUG)\b
      | npm\ (?:warn|error)\  | \[(?![xX ]\]|Image\ )[\w:/. -]{2,40}\]\ (?!\()
      | (?:===|---|\+\+\+|@@)\ \S | diff\ --git\  | \d+\ [+-](?:\S|\ \ |$)
      | \$\ \S | \S+@\S+.{0,60}?[%$#]\  | PS\ \S+>
      | [\u2500-\u259f\u23fa\u23bf\u276f\u2713\u2717\u279c]                            # a terminal's drawing
    )""",
    re.VERBOSE,
)
LIST_ITEM = re.compile(r"\s*(?:[-*•]|#?\d{1,2}[.):]?|[A-Za-z][.)])\s+\S")
PUNCTUATION = ".,;:!?()\"'*_…“”‘’"
JUDGED_CHARS = 400  # of a line
LONG_LINE_CHARS = 200  # such a line of output is a paste by itself
SENTENCE_WORDS = 4
LONGISH_WORD = 10  # characters; a long path or address in a sentence counts for no more
TERMINAL_PADDING = " " * 12
PASTE_WEIGHT = 3


def between(text: str, opening: str, closing: str) -> Iterator[str]:
    """Each stretch that the two marks enclose."""
    for piece in text.split(opening)[1:]:
        inner, closed, _ = piece.partition(closing)
        if closed:
            yield inner


def tagged(text: str, tag: str) -> str:
    return next(between(text, f"<{tag}>", f"</{tag}>"), "").strip()


def without_tags(text: str, *tags: str) -> str:
    """The text with those elements cut out, and what they hold."""
    for tag in tags if "<" in text else ():
        first, *pieces = text.split(f"<{tag}")
        kept = (piece.partition(f"</{tag}>") for piece in pieces)
        text = first + "".join(after if closed else f"<{tag}{before}" for before, closed, after in kept)
    return text.strip()


def without_wrappers(text: str) -> str:
    """The text after the elements that a program put before it."""
    for _ in range(MOST_WRAPPERS):
        opening = WRAPPER_TAG.match(text)
        _, closed, rest = text.partition(f"</{opening[1]}>") if opening else ("", "", "")
        if not closed:
            break
        text = rest.lstrip()
    return text


def is_remark(arguments: str) -> bool:
    """Whether the words after a slash command say something."""
    if len(arguments.split()) >= SHORTEST_REMARK_WORDS:
        return True
    return len(IDEOGRAPH.findall(arguments)) >= SHORTEST_REMARK_IDEOGRAPHS


def own_answers(answers: Iterable[tuple[int, str]], arguments: Mapping[str, Any] | None) -> str:
    """What the person typed, among answers that name a call's `questions` by their place."""
    asked = (arguments or {}).get("questions")
    questions = dict(enumerate(asked)) if isinstance(asked, list) else {}
    return "\n".join(answer for place, answer in answers if own_answer(answer, questions.get(place)))


def own_answer(answer: str, question: object) -> bool:
    """Whether an answer to a multiple-choice question is more than options picked from its list."""
    options = question.get("options") if isinstance(question, dict) else None
    labels = []
    for option in options if isinstance(options, list) else ():
        if isinstance(option, dict) and isinstance(option.get("label"), str):
            labels.append(option["label"])
    for label in sorted(labels, key=len, reverse=True):
        answer = answer.replace(label, "", 1)
    return bool(answer.strip(", \n"))


class Look(Enum):
    OUTPUT = auto()
    CODE = auto()  # hardly any words
    MIXED = auto()  # or indented
    WORDS = auto()
    SENTENCE = auto()
    BLANK = auto()


SAID_AT_AN_END = (Look.SENTENCE, Look.WORDS, Look.BLANK)


def without_pastes(text: str) -> str:
    """The message, with `PASTE_MARK` in the place of each paste."""
    if "<pasted_content" in text:
        text = MARKED.sub(f"\n{PASTE_MARK}\n", text).strip()
    if "\n" not in text and "\r" not in text and len(text) < LONG_LINE_CHARS:
        return text
    original = text.splitlines()
    unfenced = _without_fences(original)
    lines = [part for line in unfenced for part in _split_at_output(line)]
    pastes = _pastes(lines)
    if not pastes:
        lines = unfenced
    for first, last in reversed(pastes):
        after = _afterword(lines[last]) if last == len(lines) - 1 else ""
        lines[first : last + 1] = filter(None, [_lead_in(lines[first]), PASTE_MARK, after])
    if lines == original:
        return text
    kept: list[str] = []
    for line in lines:
        if line == PASTE_MARK:
            while kept and kept[-1].strip() in ("", PASTE_MARK):
                kept.pop()
        kept.append(line)
    return "\n".join(kept).strip()


def _without_fences(lines: list[str]) -> list[str]:
    """A fence that is never closed is left to be judged line by line."""
    kept: list[str] = []
    fence, opened = "", 0
    for line in lines:
        if not fence:
            fence = next((mark for mark in FENCES if line.count(mark) == 1), "")
            opened = len(kept)
            kept.append(line)
        elif fence in line:
            before, after = kept[opened].partition(fence)[0], line.rpartition(fence)[2]
            kept[opened:] = filter(None, [before.rstrip(), PASTE_MARK, after.lstrip(fence[0]).strip()])
            fence = ""
        else:
            kept.append(line)
    return kept


def _split_at_output(line: str) -> list[str]:
    """A paste often starts on the line that brings it in, after a colon."""
    lead, colon, rest = line.partition(": ")
    if colon and _look(lead) is Look.SENTENCE and _look(rest) is Look.OUTPUT:
        return [lead + ":", rest]
    return [line]


def _pastes(lines: list[str]) -> list[tuple[int, int]]:
    """The first and last line of each run of output or code."""
    looks = [_look(line) for line in lines]
    spoken = _spoken(lines, looks)
    found = []
    for is_spoken, group in groupby(range(len(lines)), spoken.__contains__):
        run = [number for number in group if looks[number] is not Look.BLANK]
        weight = sum(_evidence(lines[number], looks[number]) for number in run)
        if not is_spoken and weight >= PASTE_WEIGHT:
            found.append((run[0], run[-1]))
    return found


def _spoken(lines: list[str], looks: list[Look]) -> set[int]:
    """The lines that the person wrote. Programs print sentences too, but amid their other output."""
    spoken: set[int] = set()
    for is_blank, group in groupby(range(len(lines)), lambda number: looks[number] is Look.BLANK):
        paragraph = [] if is_blank else list(group)
        if all(looks[number] in (Look.SENTENCE, Look.WORDS) for number in paragraph):
            spoken.update(paragraph)
        for number in paragraph:
            if looks[number] is Look.SENTENCE and _addresses_reader(lines[number]):
                spoken.add(number)
    for order in (range(len(lines)), reversed(range(len(lines)))):
        spoken.update(takewhile(lambda number: looks[number] in SAID_AT_AN_END, order))
    return spoken


def _addresses_reader(line: str) -> bool:
    return line.rstrip().endswith(("?", "？")) or bool(LIST_ITEM.match(line))


def _evidence(line: str, look: Look) -> int:
    """One line is a paste by itself where it is long or starts like output, and is not mostly words."""
    if look is Look.OUTPUT:
        return PASTE_WEIGHT if _plain_share(line) < 0.6 else 2
    if look is Look.CODE:
        return PASTE_WEIGHT if len(line) >= LONG_LINE_CHARS and " " in line else 1
    return 0


def _look(line: str) -> Look:
    if not line.strip() or line == PASTE_MARK:
        return Look.BLANK
    if OUTPUT_START.match(line[:JUDGED_CHARS]) or line.endswith(TERMINAL_PADDING):
        return Look.OUTPUT
    share, is_long = _plain_share(line), len(line.split()) >= SENTENCE_WORDS or not line.isascii()
    if LIST_ITEM.match(line) and not line.startswith(("    ", "\t")):
        return Look.SENTENCE if is_long and share >= 0.35 else Look.WORDS
    if share < 0.35:
        return Look.CODE
    if line.startswith(("  ", "\t")):
        return Look.MIXED
    if is_long:
        return Look.SENTENCE if share >= 0.6 else Look.MIXED
    return Look.WORDS if share >= 0.6 else Look.MIXED


def _plain_share(line: str) -> float:
    """How much of a line is ordinary words. A name in backticks is how a person writes one."""
    in_words = total = 0
    for token in CODE_SPAN.sub("name", line[:JUDGED_CHARS]).split():
        if _is_word(token):
            in_words += len(token)
            total += len(token)
        else:
            total += len(token) if '"' in token else min(len(token), LONGISH_WORD)
    return in_words / max(1, total)


def _is_word(token: str) -> bool:
    bare = token.strip(PUNCTUATION).replace("'", "").replace("’", "").replace("-", "")
    if bare.isascii():
        return bare.isalpha() and not token.startswith("-")
    return sum(letter.isalpha() for letter in bare) * 3 > len(bare)  # scripts with no spaces, or many marks


def _lead_in(line: str) -> str:
    """The words that the person typed on a line before pasting into it."""
    if OUTPUT_START.match(line[:JUDGED_CHARS]) or line.startswith((" ", "\t")):
        return ""
    tokens, words, length = line[:JUDGED_CHARS].split(), 0, 0
    for count, token in enumerate(tokens, 1):
        words += _is_word(token)
        if _is_word(token) and words >= max(SENTENCE_WORDS - 1, 0.7 * count):
            length = count
    return " ".join(tokens[:length])


def _afterword(line: str) -> str:
    """The sentences that the person typed on the last line of a paste."""
    pieces = line[-JUDGED_CHARS:].split(". ")[1:]
    said = list(takewhile(lambda piece: _plain_share(piece) >= 0.8, reversed(pieces)))
    text = ". ".join(reversed(said)).strip()
    return text if len(text.split()) >= SENTENCE_WORDS else ""
