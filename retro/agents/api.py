"""Any OpenAI-compatible endpoint, local ones included."""

import re
import time
from email.utils import mktime_tz, parsedate_tz
from typing import TYPE_CHECKING, Any

from retro.agents.exchange import SYSTEM, Answer, Request, Usage, number_at
from retro.agents.failure import NO_CREDIT, PromptRefusedError, PromptTooLongError, refused, timed_out
from retro.core.errors import Exit, RetroError
from retro.core.workspace import Workspace

if TYPE_CHECKING:
    from openai import APIStatusError, OpenAI

# The library wants a key even for a local server that takes none.
NO_KEY = "none"
LOGIN_HINT = "Put the key in the variable that `api.key_env` names, then try again."
FORMAT_WORDS = ("response_format", "json_schema")
# These say that the request was not started, so it was not charged for either.
BUSY_STATUSES = (429, 503, 529)
MOST_RETRIES = 3
LONGEST_WAIT_SECONDS = 120
# No model has a smaller context, so a lower count is a server's placeholder.
SMALLEST_CONTEXT = 256
CONTEXT_STEP = 1024
# Some servers do not count the instructions that they have cached from an earlier prompt.
UNCOUNTED_TOKENS = 2000
WORD = re.compile(r"\w+")


def endpoint(ws: Workspace) -> tuple[str, str]:
    """The address and the model. Neither has a default: a digest goes only where the person sends it."""
    address = ws.config.api.base_url or ws.user.env.get("OPENAI_BASE_URL", "")
    model = ws.config.api.model or ws.config.agent.model
    if not address.startswith(("http://", "https://")) or not model:
        hint = (
            f"Set `api.base_url` (an http or https address) and `api.model` in {ws.user.config}/config.yaml"
        )
        raise RetroError("The `api` extractor needs an endpoint and a model", hint, Exit.USAGE)
    return address, model


def ask(ws: Workspace, request: Request) -> Answer:
    import openai

    address, model = endpoint(ws)
    key = ws.user.env.get(ws.config.api.key_env) or NO_KEY
    seconds = ws.config.agent.timeout_seconds
    try:
        # The library would also retry a request that timed out, which may have been charged for.
        with openai.OpenAI(base_url=address, api_key=key, timeout=seconds, max_retries=0) as client:
            body = _complete_when_free(ws, client, model, request)
    except openai.APITimeoutError:
        raise timed_out("api", seconds) from None
    except openai.APIConnectionError:
        hint = "Start the server or mend `api.base_url`, then try again."
        raise RetroError("Could not reach the endpoint in `api.base_url`", hint) from None
    except (openai.OpenAIError, ValueError) as error:
        status, code = getattr(error, "status_code", ""), getattr(error, "code", None) or ""
        raise _refusal(f"{status} {code} {error}", key) from None
    # OpenRouter reports a provider's failure inside a 200.
    if isinstance(body, dict) and body.get("error"):
        raise _refusal(str(body["error"]), key)
    return _read_answer(ws, body, request)


def _refusal(said: str, key: str) -> RetroError:
    return refused("api", said if key == NO_KEY else said.replace(key, "[key]"), LOGIN_HINT)


def _complete_when_free(ws: Workspace, client: "OpenAI", model: str, request: Request) -> Any:
    import openai

    for _ in range(MOST_RETRIES):
        try:
            return _complete(client, model, request)
        except openai.APIStatusError as error:
            seconds = _seconds_to_wait(error)
            if seconds is None:
                raise
            ws.notify(f"The endpoint is busy. Waiting {seconds:.0f} s, as it asks.")
            time.sleep(seconds)
    return _complete(client, model, request)


def _seconds_to_wait(error: "APIStatusError") -> float | None:
    """None where the server names no time, or one too far off to wait for."""
    if error.status_code not in BUSY_STATUSES or NO_CREDIT.search(str(error)):
        return None
    header = error.response.headers.get("retry-after", "")
    try:
        seconds = float(header)
    except ValueError:
        date = parsedate_tz(header)
        if date is None:
            return None
        seconds = max(mktime_tz(date) - time.time(), 0)
    return seconds if 0 <= seconds <= LONGEST_WAIT_SECONDS else None


def _complete(client: "OpenAI", model: str, request: Request) -> Any:
    """The body as the server sent it: servers differ from the library's types."""
    import openai

    prompt = request.prompt.encode("utf-8", "replace").decode()
    messages: Any = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": prompt}]
    shape: Any = {"name": "reply", "strict": True, "schema": request.schema}
    create = client.chat.completions.with_raw_response.create
    try:
        response = create(
            model=model, messages=messages, response_format={"type": "json_schema", "json_schema": shape}
        )
    except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
        if not any(word in str(error) for word in FORMAT_WORDS):
            raise
        # Some servers have no structured output. The prompt holds the schema too.
        response = create(model=model, messages=messages)
    try:
        return response.http_response.json()
    except ValueError:
        return None


def _read_answer(ws: Workspace, body: Any, request: Request) -> Answer:
    try:
        choice = body["choices"][0]
        text = _text_of(choice["message"].get("content") or "")
    except (AttributeError, LookupError, TypeError):
        hint = "Check `api.base_url`: it usually ends in /v1."
        raise RetroError("The endpoint did not answer with a chat completion", hint) from None
    tokens_in = int(number_at(body, "usage", "prompt_tokens"))
    tokens_out = int(number_at(body, "usage", "completion_tokens"))
    # Some gateways leave cached tokens out of the prompt's count.
    cached = int(number_at(body, "usage", "prompt_tokens_details", "cached_tokens"))
    return Answer(text, Usage(tokens_in, tokens_out), _fault(ws, choice, request, tokens_in + cached))


def _text_of(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content if part.get("type") == "text")


def _fault(ws: Workspace, choice: dict[str, Any], request: Request, tokens_read: int) -> RetroError | None:
    if _was_cut(request, tokens_read, allowance=0 if ws.spending.prompt_was_cut else UNCOUNTED_TOKENS):
        ws.spending.prompt_was_cut = True
        return PromptTooLongError(
            f"The server read only part of the prompt: {tokens_read:,} of about {request.tokens:,} tokens",
            "Give the server a larger context (for Ollama, OLLAMA_CONTEXT_LENGTH), then try again.",
        )
    if choice.get("finish_reason") == "length":
        hint = "Raise the server's output limit or context, or lower `agent.prompt_tokens`."
        return PromptTooLongError("The reply was cut at the model's output limit", hint)
    if choice.get("finish_reason") == "content_filter" or choice["message"].get("refusal"):
        return PromptRefusedError("The model declined to answer this prompt", "Try another model for it.")
    return None


def _was_cut(request: Request, tokens_read: int, allowance: int) -> bool:
    """Ollama cuts a prompt to its context and answers 200; only the count of tokens gives it away."""
    if tokens_read < SMALLEST_CONTEXT:
        return False
    fills_a_context = tokens_read % CONTEXT_STEP == 0 and tokens_read < request.tokens
    # No tokeniser makes fewer tokens than there are words.
    return fills_a_context or tokens_read + allowance < len(WORD.findall(request.prompt))
