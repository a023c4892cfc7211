"""The last look at an English rule: would someone merge this sentence as it stands?"""

import re

from retro.extract.frames.grammar import Grammar
from retro.extract.frames.names import SPAN
from retro.extract.frames.typos import has_slip

MAX_WORDS = 24


def is_finished(rule: str, grammar: Grammar) -> bool:
    """The frames check a rule's parts; `flaws` are what shows only once they are put together."""
    if grammar.code != "en":
        return True
    prose = SPAN.sub("X", rule).removesuffix(".")
    balanced = prose.count("(") == prose.count(")") and not re.search(r'["`]', prose)
    return (
        balanced and len(prose.split()) <= MAX_WORDS and not (has_slip(prose) or grammar.has("flaws", prose))
    )
