"""Which model reads which session, and the one question before anything is sent."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from retro.agents.catalog import CLIENTS, own_client, require
from retro.agents.consent import (
    agreed_client,
    ask_wide_consent,
    candidate_client,
    saved_consent,
    saved_wide_consent,
)
from retro.core.records.session import REVIEW_PREFIX, SessionRef
from retro.core.workspace import Workspace


class Choice(NamedTuple):
    """Sessions that are in neither go to `builtin`."""

    agreed: dict[SessionRef, str]
    unasked: dict[SessionRef, str]  # these need a yes first
    declined: list[str]  # the clients that could have read the rest


def choose_clients(ws: Workspace, refs: Sequence[SessionRef], requested: str) -> Choice:
    """Naming a client is a yes. `auto` hands a session of this machine only to the client that wrote it."""
    choice = Choice({}, {}, [])
    if requested == "builtin":
        return choice
    if requested != "auto":
        require(ws, requested)
        return choice._replace(agreed=dict.fromkeys(refs, requested))
    said_no = any(saved_wide_consent(ws, client) is False for client in CLIENTS)
    groups: dict[tuple[str, bool], list[SessionRef]] = {}
    for ref in refs:
        shared = bool(ref.published) or ref.id.startswith(REVIEW_PREFIX)
        groups.setdefault(("" if shared else ref.agent, shared), []).append(ref)
    for (agent, published), group in groups.items():
        client = candidate_client(ws) if published else own_client(ws, agent)
        if client is None:
            continue
        answer = saved_wide_consent(ws, client) if published else saved_consent(ws, client)
        if answer:
            choice.agreed.update(dict.fromkeys(group, client))
        elif answer is None and not said_no:
            choice.unasked.update(dict.fromkeys(group, client))
        else:
            choice.declined.append(client)
    return choice


def reads_shared_text(ws: Workspace, requested: str, can_ask: bool) -> bool:
    """Whether a model is to read other people's text, if the person says yes where they are asked."""
    choice = choose_clients(ws, [SessionRef(REVIEW_PREFIX, "", Path())], requested)
    return bool(choice.agreed or (can_ask and choice.unasked))


def ask_once(ws: Workspace, choice: Choice) -> dict[SessionRef, str]:
    """The client of each session that may be sent, once the person has answered."""
    clients = list(dict.fromkeys(choice.unasked.values()))
    if clients and ask_wide_consent(ws, *clients):
        return {**choice.agreed, **choice.unasked}
    return choice.agreed


def sole_client(ws: Workspace, refs: Sequence[SessionRef], requested: str) -> str | None:
    """For `classify`. Asking for it is a yes to the client that wrote the sessions, and to no other."""
    if requested != "auto":
        return agreed_client(ws, requested)
    choice = choose_clients(ws, refs, requested)
    clients = {choice.agreed.get(ref) or (None if ref.published else choice.unasked.get(ref)) for ref in refs}
    return clients.pop() if len(clients) == 1 else None


def describe_gain(choice: Choice, some: int | None, was_asked: bool) -> str:
    """One line on why `builtin` reads all the sessions, or `some` of them, and what a model would add."""
    start = f"Using builtin for {some} of the sessions" if some else "Using builtin"
    gain = "would read the sessions together, word what you keep correcting, and write the edits"
    clients = [*choice.unasked.values(), *choice.declined]
    if choice.unasked and not was_asked:
        return f"{start}: there is no terminal to ask on. With `--extractor {clients[0]}`, a model {gain}."
    if clients:
        return f"{start}, not {clients[0]}: you said no. `--extractor {clients[0]}` sends without asking."
    return f"{start}. A model (`--extractor claude`, `codex`, `gemini` or `api`) {gain}."
