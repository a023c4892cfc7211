"""The words of a rule, which of them it asks for or warns against, and how two rules differ in them.

The weights in `judge.npz` were fitted on these terms, so `core.text` cannot take their place.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from retro.confront.rivals import PLAIN_NAMES, ROLE_OF, SPELLINGS

CODE_SPAN = re.compile(r"`+([^`]+)`+")
LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()]*\)")
STRONG = re.compile(r"\*\*(?=\w|`)([^*]+)\*\*")
APOSTROPHE = re.compile("’|\ufffd(?=(?:t|s|ll|re|ve)\\b)")  # an unreadable one must not hide a negation
WORD = re.compile(r"\w+(?:['./-]\w+)*")
WORD_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+")
# What an entry of a list is about: `name` - text, **Name**: text, or **Name:** text.
ENTRY_LABEL = re.compile(r"\*\*[^*]+:\*\*|(?:\*\*[^*]+\*\*|`[^`]+`)(?=:| ?[-–—→(])")
NUMBER = re.compile(r"(?<![\w.])v?(\d+(?:\.\d+)*)")
UNSPACED_RUN = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
CLAUSE_END = re.compile(
    r"[,;:.!?](?:\s|$)|\s[-–—]+\s|[()—]|\b(?:but|because|so|unless|before|until|when|if)\b"
)
NEGATION = re.compile(
    r"\b(?:not|never|no|nor|\w+n't|cannot|avoid|without|instead of|rather than|skip|omit|stop)\b",
    re.IGNORECASE,
)
BAN_LABEL = re.compile(r"\b(never|not|don't|avoid):", re.IGNORECASE)
PREFERENCE = re.compile(r"\b((?:prefer|favou?r)\b.{1,80}?) (?:over|to) ", re.IGNORECASE)
PLAIN_NAME = re.compile(r"`({0})`|\b({0})(?= (?:module|library|package)\b)".format("|".join(PLAIN_NAMES)))
SUFFIX = re.compile(r"(?<=\w{3})(?:ations?|ings?|ies|ied|ed|es|ly|(?<!s)s|e|y)$")

_FILLER = """a an the and or of to in on at for with by from as is are be been it its this that these those
    you your we our they them their do does did don't doesn't not never no nor always must should shall can
    will would may please use uses used using instead rather than when if so then also any all each every
    into via here there have has which avoid without ensure sure"""
_NUMERALS = "zero one two three four five six seven eight nine ten"
FILLER = frozenset(_FILLER.split())
DIGITS = {word: str(value) for value, word in enumerate(_NUMERALS.split())}


class Wording(NamedTuple):
    terms: frozenset[str]
    favoured: frozenset[str]
    shunned: frozenset[str]  # terms that only follow a negation
    tools: frozenset[str]  # the favoured names that have rivals
    roles: frozenset[str]  # what any of its tools are for
    numbers: frozenset[str]
    code: frozenset[str]


def plain(text: str) -> str:
    """Without link targets and bold marks, which cost tokens and say nothing."""
    return " ".join(APOSTROPHE.sub("'", STRONG.sub(r"\1", LINK.sub(r"\1", text))).split())


def entry_label(text: str) -> str:
    found = ENTRY_LABEL.match(text)
    return found[0] if found else ""


def are_separate_entries(one: str, other: str) -> bool:
    """Whether both have a label, and differ in it and in what follows. Such entries are alike by design."""
    first, second = entry_label(one), entry_label(other)
    if not first or not second or terms(first) == terms(second):
        return False
    return terms(one.removeprefix(first)) != terms(other.removeprefix(second))


def copy_key(text: str) -> str:
    """Equal for two copies of a sentence. `-d` and `-D`, or camelCase and CamelCase, stay different."""
    words = plain(text).replace("`", "").rstrip(".。!;").split()
    return " ".join(
        word.lower() if word.isalpha() and (word.istitle() or word.isupper()) else word for word in words
    )


def terms(text: str) -> list[str]:
    """Stems of the content words. A compound counts whole and in parts; unspaced scripts in pairs."""
    found = [
        run[index : index + 2] for run in UNSPACED_RUN.findall(text) for index in range(max(1, len(run) - 1))
    ]
    for word in WORD.findall(UNSPACED_RUN.sub(" ", text)):
        found += _word_terms(word)
    return found


@lru_cache(maxsize=1 << 16)
def _word_terms(word: str) -> tuple[str, ...]:
    whole = _spelling(word.removesuffix("'s"))
    if whole in FILLER:
        return ()
    if whole in ROLE_OF:
        return (whole,)
    parts = [_spelling(part) for part in WORD_PART.findall(word)] if word.isascii() else []
    compound = [part for part in parts if part not in FILLER and len(part) > 1] if len(parts) > 1 else []
    return tuple(dict.fromkeys(map(_stem, [whole, *compound])))


def _spelling(word: str) -> str:
    lower = word.casefold()
    return SPELLINGS.get(lower) or DIGITS.get(lower) or lower


def _stem(word: str) -> str:
    if word in ROLE_OF or not word.isalpha():
        return word
    return re.sub(r"([bdgmnpt])\1$", r"\1", SUFFIX.sub("", word))


@lru_cache(maxsize=1 << 14)
def wording(text: str) -> Wording:
    text = BAN_LABEL.sub(r"\1", plain(text))
    favoured: set[str] = set()
    shunned: set[str] = set()
    named = PLAIN_NAME.sub(lambda name: f"{name[0]} {PLAIN_NAMES[name[1] or name[2]]}", text)
    for clause in CLAUSE_END.split(PREFERENCE.sub(r"\1 not ", named)):
        # Each further negation turns the sense again: "never commit without tests".
        for turns, stretch in enumerate(NEGATION.split(clause)):
            (shunned if turns % 2 else favoured).update(terms(stretch))
    every = frozenset(favoured | shunned)
    return Wording(
        terms=every,
        favoured=frozenset(favoured),
        shunned=frozenset(shunned - favoured),
        tools=frozenset(favoured & ROLE_OF.keys()),
        roles=frozenset(ROLE_OF[term] for term in every if term in ROLE_OF),
        numbers=frozenset(NUMBER.findall(text))
        | {term for term in every if term.isdigit() and len(term) == 1},
        code=frozenset(CODE_SPAN.findall(text)),
    )


class Contrast(NamedTuple):
    lesson_covered: float  # the share of the lesson's terms that the rule has too
    rule_covered: float
    opposed: frozenset[str]  # terms that one asks for and the other warns against
    rivals: tuple[str, str] | None  # the lesson's tool and the rule's, for one role
    numbers: tuple[str, str] | None  # the lesson's number and the rule's, where each lacks the other's
    new_code: frozenset[str]  # code spans of the lesson that the rule lacks

    @property
    def differs(self) -> bool:
        return bool(self.opposed or self.rivals or self.numbers)


def contrast(lesson_text: str, rule_text: str) -> Contrast:
    lesson, rule = wording(lesson_text), wording(rule_text)
    shared = len(lesson.terms & rule.terms)
    ours, theirs = lesson.numbers - rule.numbers, rule.numbers - lesson.numbers
    return Contrast(
        lesson_covered=shared / max(1, len(lesson.terms)),
        rule_covered=shared / max(1, len(rule.terms)),
        opposed=(lesson.favoured & rule.shunned) | (lesson.shunned & rule.favoured),
        rivals=_rivals(lesson, rule),
        numbers=(max(sorted(ours), key=len), max(sorted(theirs), key=len)) if ours and theirs else None,
        new_code=frozenset(span for span in lesson.code if span not in rule_text),
    )


def _rivals(lesson: Wording, rule: Wording) -> tuple[str, str] | None:
    agreed = {ROLE_OF[tool] for tool in lesson.tools & rule.tools}
    pairs = (
        (ours, theirs)
        for ours in sorted(lesson.tools)
        for theirs in sorted(rule.tools)
        if ROLE_OF[ours] == ROLE_OF[theirs] and ROLE_OF[ours] not in agreed
    )
    return next(pairs, None)
