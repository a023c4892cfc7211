"""An agent's setting. retro never changes one: it says where the person can."""

from retro.core.known_agents import AGENTS
from retro.proposals.planning.case import Case, Plan, reported

PURPOSE = "an agent's setting or permission, which only the person can change; give no changes"


def plan(case: Case) -> Plan:
    places = [AGENTS[name].settings for name in case.at_fault or case.agents if AGENTS[name].settings]
    usual = [agent.settings for agent in AGENTS.values() if agent.settings][:3]
    return reported("setting", f"A setting, for you to make. {'; '.join(places or usual)}.")
