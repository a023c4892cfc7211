"""The files that a memory file sends the agent to for rules."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from retro.core.records.rule import Rule

MARKDOWN_PATH = re.compile(
    r"""
      (?:\]\(<|`)([^<>`\n]{1,300}?\.mdc?)(?=[>`\#])     # may hold spaces
    | (?<![\w@%./~+:-])([\w%./~+-]{1,300}\.mdc?)(?![\w-])
    """,
    re.VERBOSE | re.IGNORECASE,
)
ORDERS_READING = re.compile(r"\b(?:read|follow|obey|adhere|comply|consult|load)\b", re.IGNORECASE)
NAMES_RULES = re.compile(
    r"rules?\b|convention|guideline|standards|style|instruction|polic(?:y|ies)|contributing|practices", re.I
)
# Read for facts, so they count only where they are said to hold rules.
FACT_FILES = re.compile(
    r"(?:^|/)(?:readme|change(?:log|s)|licen[cs]e|history|news|todo)[^/]*$", re.IGNORECASE
)


def mentions_in(rules: Iterable[Rule]) -> dict[str, bool]:
    """Each Markdown file that the rules name, and whether it is named as a place for rules."""
    found: dict[str, bool] = {}
    for rule in rules:
        for quoted, bare in MARKDOWN_PATH.findall(rule.text) if rule.kind != "command" else ():
            name = unquote(quoted or bare)
            found[name] = found.get(name, False) or _holds_rules(name, rule)
    return found


def _holds_rules(name: str, rule: Rule) -> bool:
    said = f"{rule.lead_in} {rule.text}"
    if FACT_FILES.search(name):
        return bool(ORDERS_READING.search(said) and NAMES_RULES.search(said))
    return bool(ORDERS_READING.search(said) or NAMES_RULES.search(said))
