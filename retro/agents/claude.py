"""Claude Code, with no tools, memory, hooks or saved session."""

import json

from retro.agents.exchange import SYSTEM, Answer, Request, Usage, json_object, number_at
from retro.agents.failure import refused
from retro.agents.process import model_option, run_client, scratch
from retro.core.workspace import Workspace

# `--bare` is as clean as `--safe-mode`, but ignores subscription logins.
FRESH = ("-p", "--safe-mode", "--tools", "", "--strict-mcp-config", "--no-session-persistence")
# `--safe-mode` still passes on the language that the person has set for replies.
NO_LANGUAGE = ("--settings", '{"language":""}')
# Without this, `@path` in a prompt sends that file to the model, even with no tools.
NO_ATTACHMENTS = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}
LOGIN_HINT = "Run `claude` and enter /login, then try again."
INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def ask(ws: Workspace, request: Request) -> Answer:
    output = ("--output-format", "json", "--json-schema", json.dumps(request.schema, separators=(",", ":")))
    command = ["claude", *FRESH, *NO_LANGUAGE, "--system-prompt", SYSTEM, *output, *model_option(ws)]
    with scratch() as folder:
        done = run_client(ws, command, request.prompt, folder, NO_ATTACHMENTS)
    result = _result(done.out)
    # `subtype` says "success" even after a 401.
    if done.code or result.get("is_error"):
        said = result.get("result") or result.get("errors") or result.get("subtype") or done.last_words
        raise refused("claude", f"{result.get('api_error_status') or ''} {said}", LOGIN_HINT)
    usage = Usage(
        int(sum(number_at(result, "usage", count) for count in INPUT_COUNTS)),
        int(number_at(result, "usage", "output_tokens")),
        number_at(result, "total_cost_usd"),
    )
    structured = result.get("structured_output")
    return Answer(json.dumps(structured) if structured else str(result.get("result", done.out)), usage)


def _result(out: str) -> dict[str, object]:
    """With `verbose` in the person's settings, the result is the last of a list of messages."""
    if out.lstrip().startswith("["):
        messages = (json_object(f'{{"all": {out}}}') or {}).get("all")
        return messages[-1] if messages and isinstance(messages[-1], dict) else {}
    return json_object(out) or {}
