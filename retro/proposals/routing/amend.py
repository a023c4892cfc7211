"""The edits that extend a rule, or replace one that a lesson contradicts."""

import operator
import re
from collections.abc import Iterable, Sequence
from itertools import takewhile

from retro.confront.wording import SENTENCE_ENDS
from retro.confront.words import wording
from retro.lessons import as_markdown
from retro.memory.history import words_of
from retro.memory.parse import SHELLS, locate_rules
from retro.model.lesson import Edit
from retro.model.rule import Rule
from retro.proposals.routing.clauses import as_sentence, clauses_of, contradicted
from retro.proposals.routing.plan import Case, listed
from retro.proposals.routing.sections import forbids

MOST_MENTIONS = 5
MOST_WORDS_LOST = 4
TIMING = re.compile(r"\b(?:before|after|when(?:ever)?)\b", re.IGNORECASE)
NEGATION = re.compile(r"\b(?:not|never|no|avoid|instead)\b|n't\b", re.IGNORECASE)


def amendment(case: Case, rule: Rule, path: str, text: str) -> tuple[Edit, ...]:
    """For `rule` in the file at `path`, whose content is `text`."""
    section = case.section_for(text, case.text) if forbids(rule) else rule.section
    beside = Edit("add", path, case.text, section)
    is_prose = rule.kind in ("item", "sentence") and not forbids(rule)
    if case.tag == "EXTENDS":
        merged = _merged(case, rule)
        fits = not _introduces(rule) or merged.endswith(rule.text)
        return (_replace(rule, path, merged),) if merged and is_prose and fits else (beside,)
    if is_prose and not _introduces(rule):
        return (_replace(rule, path, _replacement(case, rule)),)
    return (*withdrawal(case, rule, path, text), beside)


def withdrawal(case: Case, rule: Rule, path: str, text: str) -> tuple[Edit, ...]:
    """Take a losing rule out. A command or a row that only names the wrong tool is mended in place."""
    if mended := _mended(case, rule):
        return (_replace(rule, path, mended),)
    if rule.kind in ("item", "sentence") and not forbids(rule) and (kept := _what_stands(case, rule)):
        return (_replace(rule, path, " ".join(kept)),)
    return () if _holds_up_more(rule, text) else (Edit("remove", path, section=rule.section, old=rule.text),)


def _replacement(case: Case, rule: Rule) -> str:
    kept = _what_stands(case, rule)
    closed = case.text if case.text.endswith(SENTENCE_ENDS) else f"{case.text}."
    return " ".join([closed, *kept]) if kept else case.text


def _what_stands(case: Case, rule: Rule) -> list[str]:
    """The orders in a losing rule that the lesson leaves alone, or that need only its tool."""
    clauses = [] if _introduces(rule) else clauses_of(rule.text)
    losing = contradicted(clauses, case.lesson.lesson)
    kept = (_with_new_tool(case, x) if loses else x for x, loses in zip(clauses, losing, strict=True))
    return [as_sentence(clause) for clause in kept if clause]


def _with_new_tool(case: Case, clause: str) -> str:
    """Of "Run `npm test` before pushing", only the tool is wrong."""
    says_when = TIMING.search(clause) and not TIMING.search(case.lesson.lesson)
    return _swapped(case, clause) if says_when and f"`{case.lesson.avoid} " in clause else ""


def loss_note(case: Case, rule: Rule, edits: Sequence[Edit]) -> str:
    """A warning where the losing rule said much that neither the lesson nor its remains say."""
    changed = [edit for edit in edits if edit.old == rule.text]
    after = " ".join([case.text, *(edit.text for edit in changed)])
    if changed and len(wording(rule.text).terms - wording(after).terms) > MOST_WORDS_LOST:
        return "The rule that it replaces said more: reword the lesson to keep what still holds."
    mended = any(case.lesson.prefer and f"`{case.lesson.prefer} " in edit.text for edit in changed)
    is_guess = mended and f"`{case.lesson.prefer} " not in case.text
    return (
        f"Check that `{case.lesson.prefer}` takes the arguments that the rule gives it." if is_guess else ""
    )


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
    is_prose = rule.kind in ("item", "sentence") and not _introduces(rule)
    return "" if is_prose or forbids(rule) else _swapped(case, rule.text)


def _swapped(case: Case, text: str) -> str:
    """`text` with the right tool for the wrong one; empty where that is no plain swap."""
    avoid, prefer = case.lesson.avoid, case.lesson.prefer
    is_plain = avoid and re.fullmatch(r"[\w./=:+ -]+", prefer) and len(prefer.split()) >= len(avoid.split())
    if not is_plain or NEGATION.search(text) or _naming(prefer).search(text):
        return ""
    swapped = _naming(avoid).sub(lambda _: prefer, text)
    return swapped if swapped != text else ""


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
    if len(left) > MOST_MENTIONS:
        left[MOST_MENTIONS:] = [f"{len(left) - MOST_MENTIONS} more"]
    return f"Left as it is, and may need the same change: {listed(left)}." if left else ""
