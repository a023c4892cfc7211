"""The edits that extend or replace a rule with no model. Each takes a whole list item or paragraph.

`clashes.py` has decided by then that nothing true is lost.
"""

from dataclasses import replace

from retro.confront.rewording import makes_one_point, swap_command
from retro.confront.words import contrast
from retro.core.lessons import as_markdown
from retro.core.records.proposal import Edit
from retro.core.records.rule import Rule
from retro.core.text import words_of
from retro.memory.parse import introduces
from retro.proposals.planning.case import Case
from retro.proposals.planning.sections import forbids

REPEATED_SHARE = 0.6


def amendment(case: Case, rule: Rule, path: str, text: str) -> tuple[Edit, ...]:
    """For `rule` in the file at `path`, whose content is `text`."""
    if case.tag == "CONFLICTS":
        return (Edit("replace", path, with_new_command(case, rule) or case.text, rule.section, rule.whole),)
    merged = _merged(case, rule)
    still_introduces = not introduces(rule.whole) or merged.endswith(rule.whole)
    if merged and is_prose(rule) and still_introduces and not would_say_it_twice(case, rule):
        return (Edit("replace", path, merged, rule.section, rule.whole),)
    section = case.section_for(text, case.text) if forbids(rule) else rule.section
    return (Edit("add", path, case.text, section),)


def with_new_command(case: Case, rule: Rule) -> str:
    """The rule with only its command changed, where the lesson in its place would lose the rest of it."""
    sentence = case.lesson.lesson
    # A lesson that goes to another home takes the rule out instead of changing it.
    moves = case.lesson.chosen and case.lesson.destination != "project-rule"
    if moves or rule.origin != "project" or rule.kind == "row" or forbids(rule):
        return ""
    if is_prose(rule) and makes_one_point(rule.whole, sentence):
        return ""
    return swap_command(rule, sentence)


def removal(rule: Rule, path: str) -> Edit:
    return Edit("remove", path, section=rule.section, old=rule.whole)


def is_prose(rule: Rule) -> bool:
    """Whether a sentence can stand in its place, and mean what it says there."""
    return rule.kind in ("item", "sentence") and not forbids(rule)


def would_say_it_twice(case: Case, rule: Rule) -> bool:
    """Whether the merged text is the rule and then a lesson that repeats most of it."""
    sentence, merged = case.lesson.lesson, case.lesson.verdict.merged
    is_appended = merged != sentence and sentence[1:] in merged
    return is_appended and contrast(sentence, rule.text).rule_covered >= REPEATED_SHARE


def _merged(case: Case, rule: Rule) -> str:
    """The rule's own Markdown stays as it is; what the lesson adds stays text."""
    merged = case.lesson.verdict.merged if case.sure else ""
    if words_of(merged) in ("", words_of(rule.whole)):
        return ""
    added = merged.removeprefix(rule.whole.rstrip(".,;"))
    return merged if as_markdown(added) == added.strip() else as_markdown(merged)


def other_places(case: Case, target: Rule) -> list[Rule]:
    """Wherever else memory states the target, for the same folders or narrower ones."""
    places = list(case.lesson.verdict.also)
    words = words_of(target.text)
    for rule in case.memory.rules:
        if (rule.scope, rule.lead_in) == (target.scope, target.lead_in) and words_of(rule.text) == words:
            places.append(rule)
    at_source = dict.fromkeys(rule_at_source(case, rule) for rule in places)
    return [rule for rule in at_source if (rule.path, rule.line) != (target.path, target.line)]


def rule_at_source(case: Case, rule: Rule) -> Rule:
    """The same rule in the file that its own file is generated from."""
    for path in case.owners.of(rule.path).edit_instead:
        source = case.owners.file(path)
        if source is None:
            continue
        for stated in source.rules:
            if stated.text == rule.text:
                return stated
    return rule


def with_rules_at_source(case: Case) -> Case:
    verdict = case.lesson.verdict
    if not verdict.target or verdict.tag == "REDUNDANT":
        return case
    target = rule_at_source(case, verdict.target)
    also = dict.fromkeys(rule_at_source(case, rule) for rule in verdict.also)
    verdict = replace(verdict, target=target, also=tuple(rule for rule in also if rule != target))
    return case._replace(lesson=replace(case.lesson, verdict=verdict))
