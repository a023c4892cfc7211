"""The shape of the model's reply. The prompt says what each field means."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import msgspec

from retro.agents.failure import off_schema
from retro.agents.schema import object_of, schema_of
from retro.core.records.lesson import Area, Category, Confidence, Destination, Experiment, Severity


@dataclass(frozen=True, kw_only=True)
class Citation:
    session: int = 1
    line: int
    quote: str


@dataclass(frozen=True, kw_only=True)
class Finding:
    """A model that was not held to the schema may leave out what has a default."""

    evidence: tuple[Citation, ...]
    what_happened: str = ""
    lesson: str
    why: str = ""
    how_to_apply: str = ""
    cost_of_skipping: str = ""
    same_as: str = ""
    category: Category
    confidence: Confidence
    severity: Severity
    area: Area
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
class RawReply:
    """Its items are checked one by one, so that a malformed finding does not cost the others."""

    friction: list[Any]
    learnings: list[Any]


class Reply(NamedTuple):
    friction: list[Finding]
    learnings: list[Finding]
    malformed: int


SCHEMA = object_of({"friction": tuple[Finding, ...], "learnings": tuple[Finding, ...]})
CHOICES = {name: kind.get("enum", ()) for name, kind in schema_of(Finding)["properties"].items()}


def parse_reply(raw: RawReply, sender: str) -> Reply:
    """A reply that holds only malformed findings is an error, never "no lessons"."""
    problems: list[str] = []
    friction, learnings = _findings(raw.friction, problems), _findings(raw.learnings, problems)
    if problems and not (friction or learnings):
        raise off_schema(sender, problems[0])
    return Reply(friction, learnings, len(problems))


def _findings(items: list[Any], problems: list[str]) -> list[Finding]:
    found = []
    for item in items:
        try:
            found.append(msgspec.convert(_tidy(item), Finding, strict=False))
        except (msgspec.ValidationError, UnicodeError) as error:
            problems.append(str(error)[:200])
    return found


def _tidy(item: Any) -> Any:
    """A model that was not held to the schema writes nulls, and `Tool-Use` for `tool use`."""
    if not isinstance(item, dict):
        return item
    return {key: _as_listed(key, value) for key, value in item.items() if value is not None}


def _as_listed(key: str, value: Any) -> Any:
    listed = CHOICES.get(key, ()) if isinstance(value, str) else ()
    return next((choice for choice in listed if _letters(choice) == _letters(value)), value)


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text.lower()))
