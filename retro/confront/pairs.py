"""Conflicts and duplicates inside one memory. Only sure ones count: nobody asked about these rules."""

from collections.abc import Iterator, Sequence

from retro.confront.copies import Copies
from retro.confront.decision import Findings, decide
from retro.confront.models import load_models
from retro.confront.question import against_earlier
from retro.core.records.rule import Rule, Verdict
from retro.core.workspace import Workspace

SHORTEST_COPY_WORDS = 3


def within(ws: Workspace, rules: Sequence[Rule]) -> list[tuple[Rule, Verdict]]:
    """Each rule that contradicts or repeats another, which is its verdict's target; a pair comes once.

    With no model, only word-for-word copies are found."""
    copies = dict(_copies(rules))
    distinct = [rule for rule in rules if rule not in copies]
    found = list(copies.items())
    if len(distinct) > 1 and (models := load_models(ws)):
        from retro.confront.clashes import find_clashes

        found += find_clashes(models, distinct)
    order = {rule: index for index, rule in enumerate(rules)}
    return sorted(found, key=lambda pair: order[pair[0]])


def _copies(rules: Sequence[Rule]) -> Iterator[tuple[Rule, Verdict]]:
    copies = Copies(rules)
    for index, rule in enumerate(rules):
        # A command or a few words turn up wherever they are needed, and that is no fault.
        if rule.kind == "command" or rule.text.endswith(":") or len(rule.text.split()) < SHORTEST_COPY_WORDS:
            continue
        if same := copies.of(rule, against_earlier(rules, index)):
            yield rule, decide(Findings(rule, copy=same[0]))
