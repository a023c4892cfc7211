"""The JSON Schema of a reply's dataclass, in the strict subset that every client takes."""

import dataclasses
import types
import typing
from typing import Any, Literal

SCALARS = {str: "string", int: "integer", bool: "boolean", type(None): "null"}


def schema_of(kind: Any) -> dict[str, Any]:
    """Every field is required, none is extra, and nothing is a `$ref`."""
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
