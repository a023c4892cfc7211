"""A rule as it reads in its place: a bare item or command means little without what introduces it."""

import re
from dataclasses import replace

from retro.confront.words import CODE_SPAN, plain
from retro.core.records.rule import Rule

SHORT_RULE_WORDS = 7
LEAD_IN_WORDS = 14
FEWEST_WORDS = 2
MAX_STATEMENT_CHARACTERS = 600
FORBIDDING = re.compile(
    r"\b(?:never|don'?ts?|do not|must not|avoid|forbidden|prohibited|anti-?patterns?|bad|wrong)\b",
    re.IGNORECASE,
)
SELF_NEGATED = re.compile(r"\W*(?:never|don't|do not|no|avoid)\b", re.IGNORECASE)
REFERS_BACK = re.compile(
    r"(?:it|its|this|these|those|they|that|such|instead|otherwise|then)\b", re.IGNORECASE
)


def heading(rule: Rule) -> str:
    return plain(rule.section[-1]) if rule.section else ""


def is_forbidden(rule: Rule) -> bool:
    """Is it listed under "Never:" or the like, so that it means the opposite of its words?"""
    above = plain(rule.lead_in) or heading(rule)
    names_a_ban = FORBIDDING.search(" ".join(above.split()[-4:])) and not re.search(
        r"\bdo'?s\b", above.lower()
    )
    return bool(names_a_ban) and not SELF_NEGATED.match(rule.text)


def statement(rule: Rule) -> str:
    """The rule in words that stand alone."""
    text = plain(rule.text[: 2 * MAX_STATEMENT_CHARACTERS])[:MAX_STATEMENT_CHARACTERS]
    if rule.kind == "row":
        text = " - ".join(cell.strip() for cell in text.strip("| ").split("|"))
    introduction = _introduction(rule, text).rstrip(":. ")
    return f"{introduction}: {text}" if introduction else text


def claim(rule: Rule) -> str:
    """As `statement`, but worded like a lesson: under no heading unless it would mislead without."""
    if rule.kind == "command" or is_forbidden(rule):
        return statement(rule)
    return statement(replace(rule, section=()))


def _introduction(rule: Rule, text: str) -> str:
    if REFERS_BACK.match(text) and (earlier := plain(rule.block.partition(rule.text)[0])):
        return _last_words(earlier)
    lead_in = "" if rule.kind == "row" else _last_words(plain(rule.lead_in))
    if rule.kind == "command" or is_forbidden(rule) or len(text.split()) < SHORT_RULE_WORDS:
        return lead_in or heading(rule)
    return lead_in if len(lead_in.split()) <= SHORT_RULE_WORDS + 1 else ""


def _last_words(text: str) -> str:
    # Not `core.text`: the shipped weights were fitted on statements that were cut this way.
    last_sentence = re.split(r"(?<=[.!?])\s+(?=[A-Z])", text)[-1]
    return " ".join(last_sentence.split()[:LEAD_IN_WORDS])


def surroundings(rule: Rule) -> str:
    """The rule's whole paragraph, with its heading and lead-in."""
    whole = rule.block if 0 < len(rule.block) <= 2 * MAX_STATEMENT_CHARACTERS else rule.text
    return plain(f"{heading(rule)} {rule.lead_in} {whole[: 2 * MAX_STATEMENT_CHARACTERS]}")


def says_something(rule: Rule) -> bool:
    """Commands, rows and bare names can be contradicted or repeated, but don't do so themselves."""
    if rule.kind not in ("item", "sentence") or rule.text.rstrip("*_").endswith(":"):
        return False
    prose = re.findall(r"[^\W\d_]{2,}", CODE_SPAN.sub(" ", rule.text))
    return len(prose) >= FEWEST_WORDS or (bool(prose) and rule.text.endswith("."))
