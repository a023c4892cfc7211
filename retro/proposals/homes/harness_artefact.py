"""A rule for the repository's own tooling: a hook, a lint rule, a review rule or a CI job."""

from retro.proposals.enforcing.enforce import enforce
from retro.proposals.planning.case import Case, Plan, reported

PURPOSE = "something for the project's own hooks, linter or CI to enforce; give no changes"


def plan(case: Case) -> Plan | None:
    enforced = enforce(case.ws, case.memory, case.lesson)
    if enforced is None:
        return no_check(case)
    return Plan(enforced.destination, enforced.edits, enforced.notes, gates=enforced.verdict.gates)


def no_check(case: Case) -> Plan | None:
    """Only a person who asked for a check needs to hear that none fits."""
    if not case.lesson.chosen:
        return None
    hint = 'Name what to forbid, as in "Never run `git push --force`.", or use `retro ticket`.'
    return reported(case.lesson.destination, f"No check fits this lesson. {hint}")
