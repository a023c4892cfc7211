"""Which changes to a rule are safe with no model. The others get no branch, and go to the person."""

from dataclasses import replace

from retro.confront.decision import may_replace
from retro.confront.rewording import makes_one_point
from retro.confront.words import contrast, plain, wording
from retro.core.records.proposal import JudgedLesson
from retro.core.records.rule import Rule
from retro.core.text import words_of
from retro.memory.files import is_outside
from retro.memory.parse import introduces
from retro.proposals.planning.amend import (
    is_prose,
    other_places,
    rule_at_source,
    with_new_command,
    would_say_it_twice,
)
from retro.proposals.planning.case import Case, listed

MOST_MENTIONS = 5
REPEATED_TERMS = 4  # with fewer in common, the lesson reads well as a rule of its own
PUNCTUATION = "`*_.,;:!?()[]\"'"


def leave_to_person(case: Case, target: Rule) -> JudgedLesson | None:
    """The lesson with each line that it clashes with, and why it has no edit. None where one is safe."""
    verdict = case.lesson.verdict
    if verdict.tag not in ("CONFLICTS", "EXTENDS"):
        return None
    if verdict.tag == "EXTENDS":
        reason = _why_not_extended(case, target)
    else:
        naming = _lines_naming(case, _dropped_names(case, target))
        relying = [rule for rule in naming if words_of(rule.whole) != words_of(target.whole)]
        stated = [rule for rule in other_places(case, target) if rule not in relying]
        reason = _why_not_replaced(case, [target, *stated], relying)
        verdict = replace(verdict, also=(*stated, *relying))
    if not reason:
        return None
    if case.owners.refusal(target.path, target.line, target.end_line):
        step = f"Change it where it comes from; `retro edit {case.lesson.id} --tag NEW` keeps both."
    else:
        step = "`retro review` lets you make the edit."
    return replace(case.lesson, verdict=verdict, edits=(), notes=(f"No branch: {reason} {step}",))


def leftovers_note(case: Case) -> str:
    """For a lesson that replaces no rule: the lines that still run what it says to avoid."""
    if case.tag == "CONFLICTS" or not case.lesson.avoid:
        return ""
    rules = _lines_naming(case, {case.lesson.avoid})
    places = list(dict.fromkeys(case.place(rule) for rule in rules))
    if len(places) > MOST_MENTIONS:
        places[MOST_MENTIONS:] = [f"{len(places) - MOST_MENTIONS} more"]
    return f"`{case.lesson.avoid}` is still named at {listed(places)}." if places else ""


def _why_not_extended(case: Case, target: Rule) -> str:
    verdict = case.lesson.verdict
    if verdict.overruled or not is_prose(target):
        return ""
    shared = wording(case.lesson.lesson).terms & wording(target.text).terms
    if would_say_it_twice(case, target) and len(shared) >= REPEATED_TERMS:
        return f"it repeats most of {case.place(target)}, but not all."
    return ""


def _why_not_replaced(case: Case, losing: list[Rule], relying: list[Rule]) -> str:
    verdict = case.lesson.verdict
    is_swap = verdict.sure and with_new_command(case, losing[0])
    if not (is_swap or may_replace(case.lesson.lesson, verdict)):
        return "retro is not sure enough to delete the rule."
    if verdict.winner == "rule" and not verdict.overruled:
        return "the rule looks like the one to keep."
    # An edit finds its rule by text and section, so it cannot tell two such places apart.
    if is_swap and len({(rule.path, rule.section, rule.whole) for rule in losing}) < len(losing):
        return "its section runs the command more than once."
    for rule in losing:
        if reason := _why_it_stays(case, rule, losing[0], verdict.overruled):
            return reason
    return "other lines rest on the rule that it would replace." if relying else ""


def _why_it_stays(case: Case, rule: Rule, target: Rule, overruled: bool) -> str:
    sentence, place = case.lesson.lesson, case.place(rule)
    # Personal rules and plugins are changed in the repositories that hold them.
    is_here = rule.origin != "personal" and not is_outside(rule.path)
    if is_here and (refusal := case.owners.refusal(rule.path, rule.line, rule.end_line)):
        return refusal
    if with_new_command(case, rule):
        return ""
    if words_of(rule.text) != words_of(target.text) and not contrast(sentence, rule.text).opposed:
        return f"it may clash with {place} too."
    if not is_prose(rule) or rule.origin == "check" or _has_children(case, rule):
        return f"a sentence cannot take the place of {place}."
    if not makes_one_point(rule.whole, sentence, named=overruled):
        return f"{place} says more than this one point."
    return ""


def _has_children(case: Case, rule: Rule) -> bool:
    file = case.owners.file(rule.path)
    return introduces(rule.whole) or any(other.lead_in == rule.text for other in (file.rules if file else ()))


def _dropped_names(case: Case, target: Rule) -> set[str]:
    """The commands and names that the lesson would retire."""
    if swapped := with_new_command(case, target):
        return set(wording(case.lesson.lesson).code - {swapped, *wording(swapped).code})
    lesson = plain(case.lesson.lesson)
    names = {span for span in wording(target.text).code if span not in lesson}
    for word in plain(target.text).split():
        name = word.strip(PUNCTUATION)
        is_name = not name.isalpha() and any(map(str.isalpha, name)) and "'" not in name
        if is_name and name not in lesson and not any(name in span for span in names):
            names.add(name)
    return (names | {case.lesson.avoid}) - {""}


def _lines_naming(case: Case, names: set[str]) -> list[Rule]:
    """The team's rules that run or cite one of the names as code, and do not warn against it."""
    if not names:
        return []
    found = []
    for rule in case.memory.rules:
        if rule.origin not in ("project", "note", "skill"):
            continue
        said = wording(rule.text)
        code = [rule.text] if rule.kind == "command" else said.code
        named = [name for name in names if any(f" {name} " in f" {span} " for span in code)]
        is_warning = any(wording(name).terms & said.shunned for name in named)
        follows_lesson = bool(case.lesson.prefer) and case.lesson.prefer in rule.text
        if named and not is_warning and not follows_lesson:
            found.append(rule_at_source(case, rule))
    return list(dict.fromkeys(found))
