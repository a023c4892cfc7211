"""An agent's setting. retro never changes one: it says where the person can."""

from retro.proposals.homes.plan import Case, Plan, reported

PURPOSE = "an agent's setting or permission, which only the person can change; give no changes"
SETTINGS = {
    "claude-code": "Claude Code: /permissions or /config, or .claude/settings.json",
    "codex": "Codex: /approvals, or ~/.codex/config.toml",
    "gemini": "Gemini CLI: /settings, or .gemini/settings.json",
    "opencode": "OpenCode: opencode.json",
    "cursor": "Cursor: .cursor/cli.json",
    "copilot": "Copilot CLI: --allow-tool, or ~/.copilot/config.json",
}


def plan(case: Case) -> Plan:
    places = [SETTINGS[agent] for agent in case.at_fault or case.agents if agent in SETTINGS]
    where = "; ".join(places or list(SETTINGS.values())[:3])
    return reported("setting", f"A setting, for you to make. {where}.")
