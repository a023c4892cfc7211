"""Pick each session's extractor."""

from collections import Counter
from collections.abc import Sequence

from retro.agents.catalog import own_client, require
from retro.agents.consent import declined_notice, saved_consent
from retro.core.records.session import SessionRef
from retro.core.workspace import Workspace


def plan(ws: Workspace, refs: Sequence[SessionRef], requested: str) -> dict[SessionRef, str]:
    """`auto` hands a session only to the client that wrote it: that provider has seen it already."""
    if requested != "auto":
        if requested != "builtin":
            require(ws, requested)
        return dict.fromkeys(refs, requested)
    agents = Counter(ref.agent for ref in refs)
    chosen = {agent: _automatic(ws, agent) for agent in agents}
    if set(chosen.values()) == {"builtin"}:
        ws.notify("Extractor: builtin")
    elif chosen:
        ws.notify(f"Extractor: {', '.join(f'{name} for {agent}' for agent, name in chosen.items())}")
    return {ref: chosen[ref.agent] for ref in refs}


def _automatic(ws: Workspace, agent: str) -> str:
    client = own_client(ws, agent)
    if client and saved_consent(ws, client) is False:
        ws.notify(declined_notice(client, "you said no"))
        return "builtin"
    return client or "builtin"
