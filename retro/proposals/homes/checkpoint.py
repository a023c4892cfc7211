"""A check that retro enforces: the one that the model wrote, or with no model one stated outright."""

from retro.proposals.homes import harness_artefact
from retro.proposals.planning.case import Case, Plan

PURPOSE = "a check that stops the agent, where a machine can tell every breach"


def plan(case: Case) -> Plan | None:
    if case.written is None:
        return harness_artefact.plan(case)
    return case.written.check or harness_artefact.no_check(case)
