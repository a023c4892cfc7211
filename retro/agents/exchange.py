"""What goes to a model and what comes back."""

import json
import math
import re
from dataclasses import dataclass
from typing import Any

from retro.agents.failure import UnusableReplyError
from retro.core.errors import RetroError

SYSTEM = "You analyse the data that you are given. You have no tools. Reply with one JSON object."
# Set for a client that retro starts, so that a hook fired from inside it does nothing.
OWN_RUN_VARIABLE = "RETRO_EXTRACTOR_RUN"
# Prose is near 4 and code near 3; a CJK character is 3 bytes and about one token.
BYTES_PER_TOKEN = 3.3
FENCED = re.compile(r"^```\w*[ \t]*\n(.*?)^```", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Request:
    prompt: str
    schema: dict[str, Any]

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.prompt)


@dataclass(frozen=True)
class Usage:
    """As the client reports it. Only Claude Code gives a price."""

    tokens_in: int = 0
    tokens_out: int = 0
    dollars: float = 0.0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.tokens_in + other.tokens_in, self.tokens_out + other.tokens_out, self.dollars + other.dollars
        )


@dataclass(frozen=True)
class Answer:
    text: str
    usage: Usage
    fault: RetroError | None = None  # why the text is no answer, though it was charged for


def estimate_tokens(text: str) -> int:
    return int(len(text.encode("utf-8", "replace")) / BYTES_PER_TOKEN) + 1


def json_object(text: str) -> dict[str, Any] | None:
    """The object that `text` is, or holds in a code fence or between remarks."""
    braced = text[text.find("{") : text.rfind("}") + 1]
    for candidate in (text, *FENCED.findall(text), braced):
        try:
            found = json.loads(candidate)
        except (ValueError, RecursionError):
            continue
        return found if isinstance(found, dict) else None
    return None


def reply_object(text: str, sender: str) -> dict[str, Any]:
    # A server with no parser for reasoning leaves it ahead of the answer.
    found = json_object(text.partition("</think>")[2]) or json_object(text)
    if found is None:
        problem = "is prose or cut short, not a JSON object" if text.strip() else "is empty"
        hint = "Try again, or set a more capable model in your config."
        raise UnusableReplyError(f"The reply from {sender} {problem}", hint)
    return found


def number_at(report: Any, *keys: str) -> float:
    """A count from a client's report, or 0: its shape changes between releases."""
    for key in keys:
        report = report.get(key) if isinstance(report, dict) else None
    return report if isinstance(report, int | float) and 0 < report < math.inf else 0
