"""Any OpenAI-compatible endpoint, local ones included."""

from typing import TYPE_CHECKING, Any

from retro.agents.exchange import SYSTEM, Answer, Request, Usage, number_at
from retro.agents.failure import refused, timed_out
from retro.core.errors import Exit, RetroError
from retro.core.workspace import Workspace

if TYPE_CHECKING:
    from openai import OpenAI

# The library wants a key even for a local server that takes none.
NO_KEY = "none"
FORMAT_WORDS = ("response_format", "json_schema")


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
    key, seconds = ws.user.env.get(ws.config.api.key_env) or NO_KEY, ws.config.agent.timeout_seconds
    try:
        # No retries: a request that timed out may have been charged for.
        with openai.OpenAI(base_url=address, api_key=key, timeout=seconds, max_retries=0) as client:
            return _answer(_complete(client, model, request))
    except openai.APITimeoutError:
        raise timed_out("api", seconds) from None
    except openai.APIConnectionError:
        hint = "Start the server or mend `api.base_url`, then try again."
        raise RetroError("Could not reach the endpoint in `api.base_url`", hint) from None
    except (openai.OpenAIError, ValueError) as error:
        said = f"{getattr(error, 'status_code', '')} {error}"
        raise refused("api", said if key == NO_KEY else said.replace(key, "[key]")) from None


def _complete(client: "OpenAI", model: str, request: Request) -> Any:
    import openai

    prompt = request.prompt.encode("utf-8", "replace").decode()
    messages: Any = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": prompt}]
    shape: Any = {"name": "reply", "strict": True, "schema": request.schema}
    try:
        return client.chat.completions.create(
            model=model, messages=messages, response_format={"type": "json_schema", "json_schema": shape}
        )
    except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
        if not any(word in str(error) for word in FORMAT_WORDS):
            raise
    # Some servers have no structured output. The prompt holds the schema too.
    return client.chat.completions.create(model=model, messages=messages)


def _answer(completion: Any) -> Answer:
    try:
        text = completion.choices[0].message.content or ""
    except (AttributeError, LookupError, TypeError):
        hint = "Check `api.base_url`: it usually ends in /v1."
        raise RetroError("The endpoint did not answer with a chat completion", hint) from None
    counts = (getattr(completion.usage, name, 0) for name in ("prompt_tokens", "completion_tokens"))
    return Answer(str(text), Usage(*(int(number_at(count)) for count in counts)))
