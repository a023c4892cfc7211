"""Rules that only run the tool which a lesson replaces. They are mended, since their order still holds."""

import re

from retro.confront.words import wording
from retro.core.records.lesson import Lesson

NEGATION = re.compile(r"\b(?:not|never|no|avoid|instead)\b|n't\b", re.IGNORECASE)
TIMING = re.compile(r"\b(?:before|after|when(?:ever)?)\b", re.IGNORECASE)
PLAIN_NAME = re.compile(r"[\w./=:+ -]+")
# A rule that only says how to install is the choice of tool itself.
INSTALLS = ("install", "i", "ci", "add", "sync")
# Tools that take over another's arguments under a subcommand.
STAND_INS = {("pip", "uv"): "uv pip"}


def naming(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w./-]){re.escape(name)}(?![\w/-]|\.\w)")


def relies_on(lesson: Lesson, text: str) -> bool:
    """Whether `text` names the wrong tool, and does not warn against it."""
    return bool(lesson.avoid and naming(lesson.avoid).search(text) and not NEGATION.search(text))


def swapped(lesson: Lesson, text: str) -> str:
    """`text` with the right tool for the wrong one; empty where that is no plain swap."""
    avoid, prefer = lesson.avoid, lesson.prefer
    is_plain = PLAIN_NAME.fullmatch(prefer) and len(prefer.split()) >= len(avoid.split())
    if not is_plain or not relies_on(lesson, text) or naming(prefer).search(text):
        return ""
    return naming(avoid).sub(lambda _: STAND_INS.get((avoid, prefer), prefer), text)


def with_new_tool(lesson: Lesson, prose: str) -> str:
    """Of "Run `npm test` before pushing", only the tool is wrong. Empty where the lesson says it all."""
    said = wording(lesson.lesson).terms
    runs = [code for code in wording(prose).code if f"{code} ".startswith(f"{lesson.avoid} ")]
    arguments = [code.removeprefix(lesson.avoid).split() for code in runs]
    says_what = any(x and x[0] not in INSTALLS and wording(" ".join(x)).terms - said for x in arguments)
    says_when = runs and TIMING.search(prose) and not TIMING.search(lesson.lesson)
    return swapped(lesson, prose) if says_what or says_when else ""
