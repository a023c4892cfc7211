"""Which model retro may ask: the clients that it knows, and the person's consent, asked for once."""

from collections.abc import Callable

from retro.agents import api, claude, codex, gemini
from retro.agents.exchange import Answer, Request
from retro.agents.process import find_program, require_program
from retro.core.known_agents import AGENTS
from retro.core.store import CONSENT
from retro.core.workspace import Workspace

CLIENTS: dict[str, Callable[[Workspace, Request], Answer]] = {
    "claude": claude.ask,
    "codex": codex.ask,
    "gemini": gemini.ask,
    "api": api.ask,
}

NO_MODEL = ("builtin", "local")
WIDE_QUESTION = (
    "Let retro send {client} redacted digests of this and later runs' sessions, published sessions, "
    "review threads, memory files, the file list and manifests, from sweeps, `learn`, `audit` and `effect`?"
)


def own_client(ws: Workspace, agent: str) -> str | None:
    """The client that wrote `agent`'s sessions, where it is installed."""
    name = AGENTS[agent].client if agent in AGENTS else ""
    return name if name and find_program(ws, name) else None


def require(ws: Workspace, name: str) -> None:
    """Refuse a client that cannot be asked, before any session is read."""
    if name == "api":
        api.endpoint(ws)
    else:
        require_program(ws, name)


def agreed_client(ws: Workspace, requested: str = "auto", *, offer: bool = True) -> str | None:
    """The client that may be sent anything that retro gathers, or None.

    Naming a client, by flag or as `extractor` in the person's own config, is a yes.
    With `offer`, a person who has not answered yet is asked, where there is a terminal.
    """
    if requested == "auto" and ws.config.extractor not in ("auto", *NO_MODEL):
        requested = ws.config.extractor
    if requested in NO_MODEL:
        return None
    if requested != "auto":
        require(ws, requested)
        return requested
    client = candidate_client(ws)
    if client is None or ws.config.extractor in NO_MODEL:
        return None
    if saved_wide_consent(ws, client) is None and offer:
        ask_wide_consent(ws, client)
    return client if saved_wide_consent(ws, client) else None


def candidate_client(ws: Workspace) -> str | None:
    """The installed client that the person has agreed to, or else the one to ask them about."""
    installed = [name for name in CLIENTS if name != "api" and find_program(ws, name)]
    for name in installed:
        if saved_wide_consent(ws, name):
            return name
    # One no is enough: the person is not asked again about each other client.
    if any(saved_wide_consent(ws, name) is False for name in installed):
        return None
    for name in installed:
        if saved_consent(ws, name):
            return name
    return next((name for name in installed if saved_consent(ws, name) is None), None)


def saved_consent(ws: Workspace, client: str) -> bool | None:
    """Whether `client` may read the sessions that it wrote. The wide yes includes that."""
    answer = saved_wide_consent(ws, client) or CONSENT.read(ws.user).get(client)
    return answer if isinstance(answer, bool) else None


def saved_wide_consent(ws: Workspace, client: str) -> bool | None:
    answer = CONSENT.read(ws.user).get(f"{client}:wide")
    return answer if isinstance(answer, bool) else None


def ask_wide_consent(ws: Workspace, *clients: str) -> bool | None:
    """None where there is no terminal to ask on."""
    answer = ws.ask(WIDE_QUESTION.format(client=" and ".join(clients)))
    if answer is not None:
        with CONSENT.changing(ws.user) as answers:
            answers.update({f"{client}:wide": answer for client in clients})
    return answer
