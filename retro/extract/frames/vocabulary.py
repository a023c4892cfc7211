"""What the words of a rule are about, from `languages/vocabulary.toml`."""

import re
from functools import cache

from retro.extract.frames.grammar import any_of, read_table

# Latin entries match whole words only; others, as in Chinese, match anywhere.
_STARTS = r"(?:(?<![A-Za-z0-9_À-ÿ])|(?![A-Za-z]))"
_ENDS = r"(?:(?![A-Za-z0-9_À-ÿ])|(?<![A-Za-z]))"
_DEFINITE = re.compile(r"\b(?:the|these|those) \w+(?: \w+s\b)?", re.IGNORECASE)


@cache
def _pattern(listed: str) -> re.Pattern[str]:
    return re.compile(_STARTS + any_of(listed) + _ENDS, re.IGNORECASE)


def mentions(group: str, text: str) -> bool:
    return bool(_pattern(read_table("vocabulary")[group]).search(text))


def is_among(group: str, word: str) -> bool:
    return bool(_pattern(read_table("vocabulary")[group]).fullmatch(word))


def _first_key(table: str, text: str) -> str | None:
    found = (key for key, listed in read_table("vocabulary")[table].items() if _pattern(listed).search(text))
    return next(found, None)


def topic_of(text: str) -> str:
    """The part of the work that `text` is about; "general" where it names none."""
    if topic := _first_key("topics", text):
        return topic
    if mentions("tools", text):
        return "tools"
    return "style" if names_craft(text) else "general"


def names_craft(text: str) -> bool:
    """ "Components" are a kind of code, but "the old components" are a part of this task."""
    return mentions("craft", _DEFINITE.sub("", text))


def routine_in(text: str) -> str | None:
    """The command of a step that recurs, "" for such a step with no command, or None."""
    return _first_key("routines", text)


def purpose_of(tools: list[str]) -> str:
    """What all of these tools are for, or "" where they differ or it is not known."""
    purposes = {_first_key("purposes", tool) for tool in tools}
    return (purposes.pop() or "") if len(purposes) == 1 else ""


def habit_in(text: str) -> str:
    return _first_key("habits", text) or ""
