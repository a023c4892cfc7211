"""Say what a model's part of a run will cost, before the person is asked and before anything is sent."""

from collections.abc import Iterable

from retro.agents import reply_cache
from retro.agents.clients import agreed_client
from retro.agents.exchange import Request
from retro.core.workspace import Workspace


def client_after_cost(ws: Workspace, judge: str, what: str, requests: Iterable[Request]) -> str | None:
    """As `agreed_client`. Give `requests` as a generator: with no model in reach, none is put together."""
    client = agreed_client(ws, judge, offer=False)
    if client:
        _say_cost(ws, client, what, requests)
        return client

    def ask(question: str) -> bool | None:
        return ws.ask(question) if _say_cost(ws, "", what, requests) else None

    return agreed_client(ws._replace(ask=ask), judge)


def _say_cost(ws: Workspace, client: str, what: str, requests: Iterable[Request]) -> bool:
    """False where there is nothing to pay for."""
    tokens, cap = 0, ws.config.agent.run_tokens
    start = f"For {client or 'a model'}: {what}"
    for request in requests:
        if reply_cache.load(ws, client, request) is None:
            tokens += request.tokens
        if tokens > cap:
            ws.notify(f"{start}, more than the {cap:,} tokens at which a run stops (`agent.run_tokens`).")
            return True
    if tokens:
        ws.notify(f"{start}, about {tokens:,} tokens. The run stops at {cap:,}.")
    return bool(tokens)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
