"""The shape of the extractor's reply. The prompt says what each field means."""

from dataclasses import dataclass
from typing import Any, Literal

import msgspec

from retro.agents.failure import off_schema
from retro.agents.schema import object_of, schema_of
from retro.core.records.lesson import Area, Category, Confidence, Destination, Experiment, Severity


@dataclass(frozen=True)
class Citation:
    line: int
    quote: str


@dataclass(frozen=True)
class Finding:
    evidence: tuple[Citation, ...]
    what_happened: str
    lesson: str
    why: str
    how_to_apply: str
    cost_of_skipping: str
    category: Category
    confidence: Confidence
    severity: Severity
    area: Area
    # A model that was not held to the schema may leave these out.
    basis: Literal["checked", "hypothesis"] = "checked"
    check: Experiment | None = None
    destination: Destination = "project-rule"
    avoid: str = ""
    prefer: str = ""
    before: str = ""
    folder: str = ""
    skill: str = ""
    steps: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reply:
    friction: tuple[Finding, ...]
    learnings: tuple[Finding, ...]
    malformed: int


LISTS = ("friction", "learnings")
SCHEMA = object_of(dict.fromkeys(LISTS, tuple[Finding, ...]))
CHOICES = {name: kind.get("enum", ()) for name, kind in schema_of(Finding)["properties"].items()}


def parse_reply(reply: dict[str, Any], sender: str) -> Reply:
    """One malformed finding is counted. A reply with nothing else is an error, never "no lessons"."""
    if not all(isinstance(reply.get(name), list) for name in LISTS):
        raise off_schema(sender, "it needs the lists `friction` and `learnings`")
    problems: list[str] = []
    friction, learnings = (_findings(reply[name], problems) for name in LISTS)
    if problems and not (friction or learnings):
        raise off_schema(sender, problems[0])
    return Reply(friction, learnings, len(problems))


def _findings(items: list[Any], problems: list[str]) -> tuple[Finding, ...]:
    found = []
    for item in items:
        try:
            found.append(msgspec.convert(_tidied(item), Finding, strict=False))
        except (msgspec.ValidationError, UnicodeError) as error:
            problems.append(str(error)[:200])
    return tuple(found)


def _tidied(item: Any) -> Any:
    """A model that was not held to the schema writes nulls, and `Tool-Use` for `tool use`."""
    if not isinstance(item, dict):
        return item
    return {key: _as_listed(key, value) for key, value in item.items() if value is not None}


def _as_listed(key: str, value: Any) -> Any:
    listed = CHOICES.get(key, ()) if isinstance(value, str) else ()
    return next((choice for choice in listed if _letters(choice) == _letters(value)), value)


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text.lower()))
