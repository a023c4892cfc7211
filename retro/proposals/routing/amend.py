"""The edits that extend a rule, or replace one that a lesson contradicts."""

import operator
import re
from collections.abc import Iterable, Sequence
from itertools import takewhile

from retro.lessons import as_markdown
from retro.memory.history import words_of
from retro.memory.parse import SHELLS, locate_rules
from retro.model.lesson import Edit
from retro.model.rule import Rule
from retro.proposals.routing.plan import Case, listed
from retro.proposals.routing.sections import best_section, forbids

MOST_MENTIONS = 5
NEGATION = re.compile(r"\b(?:not|never|no|avoid|instead)\b|n't\b", re.IGNORECASE)


def amendment(case: Case, rule: Rule, path: str, text: str) -> tuple[Edit, ...]:
    """For `rule` in the file at `path`, whose content is `text`."""
    beside = Edit("add", path, case.text, best_section(text, case.text) if forbids(rule) else rule.section)
    is_prose = rule.kind in ("item", "sentence") and not forbids(rule)
    if case.tag == "EXTENDS":
        merged = _merged(case, rule)
        fits = not _introduces(rule) or merged.endswith(rule.text)
        return (_replace(rule, path, merged),) if merged and is_prose and fits else (beside,)
    if is_prose and not _introduces(rule):
        return (_replace(rule, path, case.text),)
    return (*withdrawal(case, rule, path, text), beside)


def withdrawal(case: Case, rule: Rule, path: str, text: str) -> tuple[Edit, ...]:
    """Take a losing rule out. A command or a row that only names the wrong tool is mended in place."""
    if mended := _mended(case, rule):
        return (_replace(rule, path, mended),)
    return () if _holds_up_more(rule, text) else (Edit("remove", path, section=rule.section, old=rule.text),)


def _replace(rule: Rule, path: str, text: str) -> Edit:
    return Edit("replace", path, text, rule.section, rule.text)


def _introduces(rule: Rule) -> bool:
    return rule.text.rstrip("*_").endswith(":")


def _holds_up_more(rule: Rule, text: str) -> bool:
    """Taking out a heading, or lines of example code, would break what is around them."""
    blocks = (found.block for found in locate_rules(text) if found.rule.text == rule.text)
    return any(block.kind == "heading" or block.language not in SHELLS for block in blocks)


def _merged(case: Case, rule: Rule) -> str:
    """The rule's own Markdown stays as it is; what the lesson adds stays text."""
    merged = case.lesson.verdict.merged if case.lesson.verdict else ""
    if words_of(merged) in ("", words_of(rule.text)):
        return ""
    kept = sum(takewhile(bool, map(operator.eq, merged, rule.text)))
    return merged if as_markdown(merged[kept:]) == merged[kept:].strip() else as_markdown(merged)


def _mended(case: Case, rule: Rule) -> str:
    avoid, prefer = case.lesson.avoid, case.lesson.prefer
    is_plain_swap = (
        avoid and re.fullmatch(r"[\w./=:+ -]+", prefer) and len(prefer.split()) >= len(avoid.split())
    )
    if not is_plain_swap or NEGATION.search(rule.text) or _naming(prefer).search(rule.text) or forbids(rule):
        return ""
    if rule.kind in ("item", "sentence") and not _introduces(rule):
        return ""
    mended = _naming(avoid).sub(lambda _: prefer, rule.text)
    return mended if mended != rule.text else ""


def _naming(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w./-]){re.escape(name)}(?![\w/-]|\.\w)")


def other_places(case: Case, target: Rule) -> list[Rule]:
    """Wherever else memory states the target, for the same folders or narrower ones."""
    also = case.lesson.verdict.also if case.lesson.verdict else ()
    words = words_of(target.text)
    copies = (
        rule
        for rule in case.memory.rules
        if (rule.scope, rule.lead_in) == (target.scope, target.lead_in) and words_of(rule.text) == words
    )
    return [rule for rule in dict.fromkeys((*also, *copies)) if rule != target]


def leftovers_note(case: Case, edits: Sequence[Edit], places: Iterable[Rule]) -> str:
    """What the edits leave: copies of the losing rule, its list, and other lines that name its tool."""
    edited, avoid = {(edit.path, edit.old) for edit in edits}, case.lesson.avoid
    own = (rule for rule in case.memory.rules if avoid and rule.origin in ("project", "note"))
    naming = (rule for rule in own if _naming(avoid).search(rule.text) and not NEGATION.search(rule.text))
    gone = {(edit.path, edit.old) for edit in edits if edit.action == "remove"}
    orphans = (rule for rule in case.memory.rules if (rule.path, rule.lead_in) in gone)
    left = [
        case.place(rule)
        for rule in dict.fromkeys((*places, *orphans, *naming))
        if (rule.path, rule.text) not in edited
    ]
    more = [f"{len(left) - MOST_MENTIONS} more"] if len(left) > MOST_MENTIONS else []
    return (
        f"Left as it is, and may need the same change: {listed([*left[:MOST_MENTIONS], *more])}."
        if left
        else ""
    )
