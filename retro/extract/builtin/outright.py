"""Rules that a person stated outright, such as "we use X, not Y". `frames.toml` lists the forms."""

import re
import tomllib
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from retro.core.lessons import new_id, one_line
from retro.core.markdown import CODE_SPAN
from retro.core.records.lesson import Lesson
from retro.core.records.session import Evidence

CODE = r"(?:`[^`]+`|[a-z0-9_./@-]*[a-z0-9_/])"
NAME = r"(?:`[^`]+`|[\w./@-]+(?: [\w./@-]+)??)"
CLAUSE_START = re.compile(r"^|[,;:] | [-–—]+ |[，、：]")
REASON = re.compile(r",? (?:because|since) (.+)| [-–—]+ .+", re.IGNORECASE)
PATH_OR_FLAG = re.compile(r"--?[a-z][\w=-]*|[\w.*-]+/(?:[\w./*-]*[/.*][\w*]*)?|[\w*-]+\.[a-z]+|\w+_\w+")
FOLDER = re.compile(r"\b(?:in|under) `?([\w.-][\w./-]*)/(?![\w*])", re.IGNORECASE)
# The step that "before committing" speaks of, for a check.
STEPS = {"commit": "git commit", "push": "git push", "merg": "git merge"}


class Stated(NamedTuple):
    rule: str
    lasting: bool  # whether the sentence has a sign that it is meant to last
    avoid: str = ""
    prefer: str = ""
    before: str = ""
    forbids: bool = False  # "don't use X", which is more than preferring Y


class Names(NamedTuple):
    avoid: str = ""
    prefer: str = ""
    before: str = ""
    folder: str = ""


class Frames(NamedTuple):
    signs: re.Pattern[str]
    reminder: re.Pattern[str]
    dependent: re.Pattern[str]
    rules: list[tuple[re.Pattern[str], str]]


@cache
def _frames() -> Frames:
    table = tomllib.loads((files("retro.extract.builtin") / "frames.toml").read_text("utf-8"))
    rules = []
    for frame in table["frames"]:
        pattern = frame["pattern"].replace("NAME", NAME).replace("CODE", CODE)
        rules.append((re.compile(table["lead"] + pattern, re.IGNORECASE), frame["rule"]))
    signs = re.compile(table["signs"].replace("\n", ""), re.IGNORECASE)
    reminder = re.compile(table["reminder"], re.IGNORECASE)
    return Frames(signs, reminder, re.compile(table["dependent"], re.IGNORECASE), rules)


def has_sign(sentence: str) -> bool:
    return bool(_frames().signs.search(sentence))


def stated_in(sentence: str, commands: Collection[str] = ()) -> Stated | None:
    """The rule that a sentence states. What the agent ran, in `commands`, is set in backticks."""
    if sentence.endswith(("?", "？")):
        return None
    bare = REASON.sub("", sentence.replace("’", "'")).rstrip(".!。！ ")
    for clause in _clauses(bare):
        for pattern, wording in _frames().rules:
            found = pattern.fullmatch(clause)
            if found:
                return _stated(found, wording, sentence, commands)
    return None


def names_in(sentence: str) -> Names:
    """The commands and the folder that a typed rule names."""
    folder = FOLDER.search(sentence)
    stated = stated_in(re.sub(r"(?i)^(?:do not|don't) ", "never ", sentence)) or Stated("", False)
    return Names(
        stated.avoid, stated.prefer, stated.before if stated.prefer else "", folder[1] if folder else ""
    )


def reason_in(sentence: str) -> str:
    found = REASON.search(sentence)
    return (found[1] or "").rstrip(". ") if found else ""


def _clauses(sentence: str) -> Iterator[str]:
    """The sentence, and what is left of it after each short opening such as "No," or "Wrong tool:"."""
    for start in CLAUSE_START.finditer(sentence):
        opening = sentence[: start.start()]
        # A longer opening may be a condition, without which the rule would say too much.
        is_label = start[0] == ": " and len(opening.split()) <= 4
        if len(opening.split()) <= 1 or is_label:
            yield sentence[start.end() :]


def _stated(found: re.Match[str], wording: str, sentence: str, commands: Collection[str]) -> Stated | None:
    parts = {name: text for name, text in found.groupdict().items() if text}
    forbids = bool(parts.pop("ban", ""))
    named = " ".join(text for name, text in parts.items() if name != "before")
    if _frames().dependent.search(CODE_SPAN.sub("", named)):
        return None
    styled = {name: _with_backticks(text, commands) for name, text in parts.items()}
    pair = [parts.get("prefer", ""), parts.get("avoid", "")]
    # The other choice need not have been run to be a command too.
    if all(pair) and any(name.strip("`") in commands for name in pair):
        for name in ("prefer", "avoid"):
            if re.fullmatch(CODE, parts[name]):
                styled[name] = f"`{parts[name].strip('`')}`"
    avoid, prefer = (_sole_name(styled.get(name, "")) for name in ("avoid", "prefer"))
    before = next((step for word, step in STEPS.items() if word in parts.get("before", "").lower()), "")
    rule = wording.format(**styled)
    lasting = has_sign(sentence if "`" in rule else _frames().reminder.sub("", sentence))
    return Stated(rule, lasting, avoid, prefer, before, forbids)


def _sole_name(text: str) -> str:
    return text.strip("`") if re.fullmatch(CODE, text) else ""


def _with_backticks(text: str, commands: Collection[str]) -> str:
    if text in commands:
        return f"`{text}`"
    verb, _, rest = text.partition(" ")
    if verb in ("use", "run") and rest in commands:
        return f"{verb} `{rest}`"
    # The odd pieces are in backticks already.
    pieces = text.split("`")
    for index in range(0, len(pieces), 2):
        words = pieces[index].split(" ")
        pieces[index] = " ".join(f"`{word}`" if PATH_OR_FLAG.fullmatch(word) else word for word in words)
    return "`".join(pieces)


def typed_lesson(sentence: str, evidence: Iterable[Evidence] = (), source: str = "learn") -> Lesson:
    """The wording stays as it is. Its reason and the names in it are noted, where it has a known form."""
    text = one_line(sentence)
    names = names_in(text)._asdict()
    return Lesson(new_id(text), text, why=reason_in(text), evidence=tuple(evidence), source=source, **names)
