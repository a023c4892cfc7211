"""Ask a model: under the run's token cap, and never twice for the same prompt."""

from typing import TypeVar

import msgspec

from retro.agents import by_hand, reply_cache
from retro.agents.clients import CLIENTS
from retro.agents.exchange import Answer, Request, estimate_tokens, reply_object
from retro.agents.failure import CapReachedError, off_schema
from retro.core.workspace import Workspace

Reply = TypeVar("Reply")


def ask(ws: Workspace, client: str, request: Request, reply_type: type[Reply]) -> Reply:
    """The reply as a `reply_type`. The errors that a caller can act on are in `failure.py`."""
    if client == by_hand.BY_HAND and ws.prompt_folder:
        text, file = by_hand.saved_reply(ws.prompt_folder, request)
        return read_reply(text, str(file), reply_type)
    saved = reply_cache.load(ws, client, request)
    if saved is not None:
        return read_reply(saved, client, reply_type)
    if request.tokens > tokens_left(ws):
        raise CapReachedError(ws.config.agent.run_tokens)
    with ws.waiting(f"Asking {client}"):
        answer = CLIENTS[client](ws, request)
    _count(ws, client, request, answer)
    if answer.fault:
        raise answer.fault
    reply = read_reply(answer.text, client, reply_type)
    reply_cache.save(ws, client, request, answer.text)
    return reply


def read_reply(text: str, sender: str, reply_type: type[Reply]) -> Reply:
    try:
        return msgspec.convert(reply_object(text, sender), reply_type)
    except msgspec.ValidationError as error:
        raise off_schema(sender, str(error)) from None


def tokens_left(ws: Workspace) -> int:
    return ws.config.agent.run_tokens - ws.spending.tokens


def describe_cost(ws: Workspace) -> str:
    """Such as "3 calls, 61,000 tokens ($0.42)". Empty where no call was made."""
    spent = ws.spending
    if not spent.calls:
        return ""
    calls = "1 call" if spent.calls == 1 else f"{spent.calls} calls"
    reported = spent.tokens_in + spent.tokens_out
    tokens = f"{reported:,} tokens" if reported else f"about {spent.tokens:,} tokens"
    price = f" (${spent.dollars:.2f})" if spent.dollars else ""
    return f"{calls}, {tokens}{price}"


def _count(ws: Workspace, client: str, request: Request, answer: Answer) -> None:
    spent, usage = ws.spending, answer.usage
    spent.calls += 1
    spent.tokens += max(usage.tokens_in + usage.tokens_out, request.tokens + estimate_tokens(answer.text))
    spent.tokens_in += usage.tokens_in
    spent.tokens_out += usage.tokens_out
    spent.dollars += usage.dollars
    if client not in spent.clients:
        spent.clients.append(client)
