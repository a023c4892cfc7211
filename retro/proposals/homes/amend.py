"""The edits that extend a rule, or replace one that a lesson contradicts."""

import operator
from collections.abc import Iterable, Sequence
from itertools import takewhile

from retro.confront.wording import SENTENCE_ENDS
from retro.confront.words import wording
from retro.core.lessons import as_markdown
from retro.core.records.lesson import Edit
from retro.core.records.rule import Rule
from retro.memory.history import words_of
from retro.memory.parse import SHELLS, introduces, locate_rules
from retro.proposals.homes.clauses import as_sentence, clauses_of, contradicted
from retro.proposals.homes.plan import Case, listed
from retro.proposals.homes.sections import forbids
from retro.proposals.homes.swaps import relies_on, swapped, with_new_tool

MOST_MENTIONS = 5
MOST_WORDS_LOST = 4


def amendment(case: Case, rule: Rule, path: str, text: str) -> tuple[Edit, ...]:
    """For `rule` in the file at `path`, whose content is `text`."""
    section = case.section_for(text, case.text) if forbids(rule) else rule.section
    beside = Edit("add", path, case.text, section)
    is_prose = rule.kind in ("item", "sentence") and not forbids(rule)
    if case.tag == "EXTENDS":
        merged = _merged(case, rule)
        fits = not introduces(rule.text) or merged.endswith(rule.text)
        return (_replace(rule, path, merged),) if merged and is_prose and fits else (beside,)
    if is_prose and not introduces(rule.text) and not _mended(case, rule):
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
    clauses = [] if introduces(rule.text) else clauses_of(rule.text)
    losing = contradicted(clauses, case.lesson.lesson)
    kept = (with_new_tool(case.lesson, x) if loses else x for x, loses in zip(clauses, losing, strict=True))
    return [as_sentence(clause) for clause in kept if clause]


def only_runs_tool(case: Case, rule: Rule) -> bool:
    """Whether the losing rule is about something else, and stands once its tool is swapped."""
    return case.tag == "CONFLICTS" and bool(_mended(case, rule))


def conflict_notes(case: Case, rule: Rule, edits: Sequence[Edit]) -> list[str]:
    """What a reviewer should look at when `edits` replace a losing rule."""
    remains = " ".join(edit.text for edit in edits if edit.old == rule.text)
    lost = wording(rule.text).terms - wording(f"{case.text} {remains}").terms
    notes = [_leftovers_note(case, edits, [rule, *other_places(case, rule)])]
    if len(lost) > MOST_WORDS_LOST and any(edit.old == rule.text for edit in edits):
        notes.append("The rule that it replaces said more: reword the lesson to keep what still holds.")
    if case.lesson.prefer and f"`{case.lesson.prefer} " in remains.replace(case.text, ""):
        notes.append(f"Check that `{case.lesson.prefer}` takes the arguments that the rule gives it.")
    return notes


def _replace(rule: Rule, path: str, text: str) -> Edit:
    return Edit("replace", path, text, rule.section, rule.text)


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
    if forbids(rule):
        return ""
    if rule.kind in ("item", "sentence") and not introduces(rule.text):
        return with_new_tool(case.lesson, rule.text) if len(clauses_of(rule.text)) == 1 else ""
    return swapped(case.lesson, rule.text)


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


def _leftovers_note(case: Case, edits: Sequence[Edit], places: Iterable[Rule]) -> str:
    """What the edits leave: copies of the losing rule, its list, and other lines that name its tool."""
    edited = {(edit.path, edit.old) for edit in edits}
    own = (rule for rule in case.memory.rules if rule.origin in ("project", "note"))
    naming = (rule for rule in own if relies_on(case.lesson, rule.text))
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
