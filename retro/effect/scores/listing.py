"""Rules as a prompt lists them."""

from collections.abc import Iterator, Sequence

from retro.agents.exchange import estimate_tokens
from retro.agents.prompt import quoted
from retro.core.records.rule import Rule
from retro.core.redact import Redactor

LONGEST_RULE = 600  # characters


def rule_lines(rules: Sequence[Rule], redactor: Redactor) -> Iterator[str]:
    """Numbered from 1, under their file, their headings and the sentence that introduces them."""
    place: tuple[str, ...] = ()
    for number, rule in enumerate(rules, 1):
        here = (rule.path, *rule.section, rule.lead_in[:LONGEST_RULE])
        if here != place:
            place = here
            yield f"## {quoted(redactor.clean(' > '.join(filter(None, place))))}"
        yield f"R{number} {quoted(redactor.clean(rule.text)[:LONGEST_RULE])}"


def in_groups(rules: Sequence[Rule], tokens: int) -> list[list[Rule]]:
    """Neighbouring rules, in groups that take about `tokens` each."""
    groups: list[list[Rule]] = []
    used = 0
    previous = None
    for rule in rules:
        place = " > ".join((rule.path, *rule.section, rule.lead_in[:LONGEST_RULE]))
        needed = estimate_tokens(f"R100 '{rule.text[:LONGEST_RULE]}' {place if place != previous else ''}")
        if not groups or used + needed > tokens:
            groups.append([])
            used = 0
        groups[-1].append(rule)
        used, previous = used + needed, place
    return groups
