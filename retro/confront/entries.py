"""Tell rules from the entries of a list, which differ from each other by design."""

import re

from retro.confront.contrast import contrast
from retro.confront.words import CODE_SPAN, plain, terms, wording
from retro.core.records.rule import Rule

FEWEST_WORDS = 2
LABEL = re.compile(r"((?:`[^`]+`|[^`:]){1,40}?)(?::| [-–—]| ->| →) ")


def says_something(rule: Rule) -> bool:
    """Commands, rows and bare names can be contradicted or repeated, but don't do so themselves."""
    if rule.kind not in ("item", "sentence") or rule.text.rstrip("*_").endswith(":"):
        return False
    prose = re.findall(r"[^\W\d_]{2,}", CODE_SPAN.sub(" ", rule.text))
    return len(prose) >= FEWEST_WORDS or (bool(prose) and rule.text.endswith("."))


def comparable(one: Rule, other: Rule) -> bool:
    """Not an override, nor two entries with different labels, as in "Parser: `a/`" and "Binder: `b/`"."""
    if _overrides(one, other):
        return False
    labels = [LABEL.match(plain(rule.text)) for rule in (one, other)]
    if not (labels[0] and labels[1]) or wording(one.text).roles & wording(other.text).roles:
        return True
    first, second = set(terms(labels[0][1])), set(terms(labels[1][1]))
    return first <= second or second <= first


def _overrides(one: Rule, other: Rule) -> bool:
    """A folder's file may pick another tool or number than the files above it."""
    if one.scope == other.scope:
        return False
    seen = contrast(one.text, other.text)
    return bool(seen.rivals or seen.numbers)
