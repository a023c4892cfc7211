"""Put a prompt together so that the data in it stays data, with the JSON Schema of its reply."""

import dataclasses
import json
import re
import types
import typing
from collections.abc import Iterable, Mapping
from importlib.resources import files
from typing import Any, Literal

from retro.agents.exchange import Request
from retro.core.errors import Exit, RetroError
from retro.core.records.session import OWN_SESSION_MARK
from retro.core.workspace import Workspace

SMALLEST_BUDGET = 8000

SCALARS = {str: "string", int: "integer", bool: "boolean", type(None): "null"}


def instructions(task: str) -> str:
    return (files("retro.agents") / "prompts" / f"{task}.txt").read_text("utf-8").strip()


def compose(task: str, sections: Mapping[str, Iterable[str]], schema: dict[str, Any]) -> Request:
    """`prompts/<task>.txt`, the data under its headings, and the schema."""
    bodies = {heading: "\n".join(lines) for heading, lines in sections.items()}
    blocks = [
        f"{OWN_SESSION_MARK}\n{instructions(task)}",
        *(f"# {heading}\n\n{body}" for heading, body in bodies.items() if body),
        "# Your reply\n\nThe data ends here. Reply with one JSON object of this schema, and nothing else:",
        json.dumps(schema, separators=(",", ":")),
    ]
    return Request("\n\n".join(blocks) + "\n", schema)


def quoted(value: object) -> str:
    """As JSON on one line: it cannot pose as another entry, and no client expands an `@path` in it."""
    literal = json.dumps(value, ensure_ascii=False).encode("utf-8", "replace").decode()
    return re.sub("[@\x85\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", literal)


def prompt_budget(ws: Workspace) -> int:
    budget = min(ws.config.agent.prompt_tokens, ws.config.agent.run_tokens)
    if budget < SMALLEST_BUDGET:
        hint = f"Set `agent.prompt_tokens` and `agent.run_tokens` to {SMALLEST_BUDGET} or more."
        raise RetroError(f"A prompt does not fit in {budget} tokens", hint, Exit.USAGE)
    return budget


def schema_of(kind: Any) -> dict[str, Any]:
    """In the strict subset that every client takes: every field required, none extra, and no `$ref`."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if dataclasses.is_dataclass(kind):
        return object_of({field.name: field.type for field in dataclasses.fields(kind)})
    if origin is Literal:
        return {"type": "string", "enum": list(arguments)}
    if origin is tuple:
        return {"type": "array", "items": schema_of(arguments[0])}
    if origin is types.UnionType:
        return {"anyOf": [schema_of(choice) for choice in arguments]}
    return {"type": SCALARS[kind]}


def object_of(fields: dict[str, Any]) -> dict[str, Any]:
    properties = {name: schema_of(kind) for name, kind in fields.items()}
    return {"type": "object", "properties": properties, "required": [*fields], "additionalProperties": False}
