"""The lines below a lesson in a table: the rules that it bears on, and the warnings about its edit."""

from retro.core.records.proposal import Proposal
from retro.core.records.rule import Rule, Verdict

LONGEST_QUOTE = 100
MOST_RULES = 8
SIZE_NOTES = ("Adds about ", "Saves about ")


def other_close_rules(verdict: Verdict) -> list[Rule]:
    """Those of an unsure verdict's closest rules that are not shown as its target."""
    named = [verdict.target, *verdict.also] if verdict.target and verdict.tag != "NEW" else []
    shown = {rule.text for rule in named}
    return [rule for rule in verdict.closest if rule.text not in shown]


def rule_remarks(lesson: Proposal) -> list[str]:
    verdict = lesson.verdict
    lines = []
    is_merged = verdict.tag == "EXTENDS" and verdict.sure and lesson.edits
    if verdict.target and verdict.target.text and verdict.tag != "NEW" and not is_merged:
        lines.append(_quote("Rule", verdict.target))
        if verdict.tag == "CONFLICTS":
            lines += [_quote("Also", rule) for rule in verdict.also]
    lines += [_quote("Close", rule) for rule in other_close_rules(verdict)]
    if len(lines) > MOST_RULES:
        lines[MOST_RULES:] = [f"{len(lines) - MOST_RULES} more: retro show {lesson.id}"]
    return lines


def warnings_of(lesson: Proposal) -> list[str]:
    """The notes on a lesson that has an edit, but for its size."""
    return [note for note in lesson.notes if not note.startswith(SIZE_NOTES)]


def _quote(label: str, rule: Rule) -> str:
    text = rule.text if len(rule.text) <= LONGEST_QUOTE else rule.text[:LONGEST_QUOTE] + "..."
    is_in_file = rule.path and rule.origin not in ("proposal", "rejection", "lesson")
    return f"{label}: {text} ({rule.path}:{rule.line})" if is_in_file else f"{label}: {text}"
