"""Make model calls under a run's token cap, and add up what they cost."""

from dataclasses import dataclass, field

from retro.agents.catalog import CLIENTS
from retro.agents.exchange import Request, Usage, estimate_tokens
from retro.agents.failure import CapReachedError
from retro.core.workspace import Workspace


@dataclass
class Meter:
    ws: Workspace
    calls: int = 0
    spent: int = 0  # as reported, or as estimated where that is more
    usage: Usage = field(default_factory=Usage)

    def ask(self, client: str, request: Request) -> str:
        cap = self.ws.config.agent.run_tokens
        if self.spent + request.tokens > cap:
            raise CapReachedError(cap)
        answer = CLIENTS[client](self.ws, request)
        self.calls += 1
        self.usage += answer.usage
        reported = answer.usage.tokens_in + answer.usage.tokens_out
        self.spent += max(reported, request.tokens + estimate_tokens(answer.text))
        return answer.text

    def say_cost(self, task: str) -> None:
        if not self.calls:
            return
        usage = self.usage
        tokens = f"{usage.tokens_in:,} tokens in and {usage.tokens_out:,} out"
        cost = tokens if usage.tokens_in else f"about {self.spent:,} tokens"
        price = f" (${usage.dollars:.2f})" if usage.dollars else ""
        self.ws.notify(f"{task} cost {cost}{price}, in {self.calls} model call{'s' * (self.calls > 1)}.")
