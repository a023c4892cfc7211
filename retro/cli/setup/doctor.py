"""The state of things: whether the guard runs, which logs are seen, and what each agent loads."""

from pathlib import Path
from typing import NamedTuple

from retro.core import known_agents
from retro.core.store import GUARD_INDEX
from retro.core.workspace import Workspace
from retro.guard.hooks.status import HookStatus, hook_statuses
from retro.memory.load import load_memory
from retro.memory.who_loads import Loaded, agents_in_use, loads
from retro.sessions import catalog, locations
from retro.sessions.published import Checkpoints

# Shown even where nothing says that they are used.
USUAL_AGENTS = ("claude-code", "codex", "gemini")


class Logs(NamedTuple):
    agent: str
    folder: Path
    sessions: int
    subagents: int
    size: int
    newest: float | None
    unreadable: list[str]


class Diagnosis(NamedTuple):
    hooks: list[HookStatus]  # empty outside a repository
    index_size: int | None
    logs: list[Logs]
    memory: dict[str, list[Loaded]]
    published: int = 0  # sessions on the checkpoint branch


def diagnose(ws: Workspace) -> Diagnosis:
    """It changes nothing, and builds no index."""
    logs = [_logs(ws, agent) for agent in known_agents.AGENTS]
    index = GUARD_INDEX.path(ws.user)
    index_size = index.stat().st_size if index.exists() else None
    if not ws.checkout:
        return Diagnosis([], index_size, logs, {})
    memory = load_memory(ws)
    seen = [found.agent for found in logs if found.sessions]
    loaded = {agent: loads(memory, agent) for agent in agents_in_use(memory, [*seen, *USUAL_AGENTS])}
    published = Checkpoints(ws.checkout, [], progress=ws.progress).sessions()
    count = sum(not ref.parent for ref in published)
    return Diagnosis(hook_statuses(ws.repo), index_size, logs, loaded, count)


def _logs(ws: Workspace, agent: str) -> Logs:
    problems: list[str] = []
    refs = [header.ref for header in catalog.headers(locations.logs(ws.user, [agent], problems), problems)]
    subagents = sum(bool(ref.parent) for ref in refs)
    size, newest = sum(ref.size for ref in refs), max((ref.modified for ref in refs), default=None)
    folder = locations.roots(ws.user, agent)[0]
    return Logs(agent, folder, len(refs) - subagents, subagents, size, newest, problems)
