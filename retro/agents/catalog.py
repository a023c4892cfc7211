"""The clients that retro can ask."""

from collections.abc import Callable

from retro.agents import api, claude, codex, gemini
from retro.agents.exchange import Answer, Request
from retro.agents.process import find_program, require_program
from retro.core.workspace import Workspace

CLIENTS: dict[str, Callable[[Workspace, Request], Answer]] = {
    "claude": claude.ask,
    "codex": codex.ask,
    "gemini": gemini.ask,
    "api": api.ask,
}
CLIENT_OF_AGENT = {"claude-code": "claude", "codex": "codex", "gemini": "gemini"}


def own_client(ws: Workspace, agent: str) -> str | None:
    """The client that wrote `agent`'s sessions, where it is installed."""
    name = CLIENT_OF_AGENT.get(agent)
    return name if name and find_program(ws, name) else None


def require(ws: Workspace, name: str) -> None:
    """Refuse a client that cannot be asked, before any session is read."""
    if name == "api":
        api.endpoint(ws)
    else:
        require_program(ws, name)
