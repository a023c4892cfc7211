"""A lesson that quotes the log or holds something private is reworded once, then dropped."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from retro.agents.exchange import Request, reply_object
from retro.agents.failure import off_schema
from retro.agents.prompt import compose, quoted
from retro.agents.schema import object_of
from retro.core.lessons import new_id, one_line
from retro.core.records.lesson import Lesson
from retro.core.redact import Redactor
from retro.core.workspace import Workspace
from retro.extract.llm.place import PROSE, is_usable
from retro.guard.own import check_own


@dataclass(frozen=True)
class Wording:
    number: int
    lesson: str
    what_happened: str
    why: str
    how_to_apply: str
    cost_of_skipping: str


SCHEMA = object_of({"lessons": tuple[Wording, ...]})


def in_own_words(
    ws: Workspace, lessons: Sequence[Lesson], log: Path, ask: Callable[[Request], str] | None
) -> list[Lesson]:
    """The lessons that pass the guard, as they are or reworded. With no `ask`, none is reworded."""
    refused = _refused(ws, lessons, log)
    if refused and ask:
        wordings = _wordings(ask(_request(ws, lessons, refused)))
        lessons = [_reworded(x, wordings.get(at), refused.get(at, [])) for at, x in enumerate(lessons)]
        refused = _refused(ws, lessons, log)
    return [lesson for at, lesson in enumerate(lessons) if at not in refused]


def _refused(ws: Workspace, lessons: Sequence[Lesson], log: Path) -> dict[int, list[str]]:
    """For each lesson that the guard stops, the fields that it stops."""
    texts = {f"{at}/{name}": getattr(lesson, name) for at, lesson in enumerate(lessons) for name in PROSE}
    hits = check_own(ws, texts, [log] if log.is_file() else []) if texts else []
    refused = defaultdict(list)
    for path in dict.fromkeys(hit.path for hit in hits):
        at, _, name = path.partition("/")
        refused[int(at)].append(name)
    return dict(refused)


def _request(ws: Workspace, lessons: Sequence[Lesson], refused: dict[int, list[str]]) -> Request:
    clean = Redactor(ws.config, ws.user).clean
    drafts = (
        {"number": at + 1, **{name: clean(getattr(lessons[at], name)) for name in PROSE}, "refused": names}
        for at, names in refused.items()
    )
    return compose("reword", {"Lessons": map(quoted, drafts)}, SCHEMA)


def _wordings(reply: str) -> dict[int, Wording]:
    try:
        listed = reply_object(reply, "the agent").get("lessons", ())
        wordings = msgspec.convert(listed, tuple[Wording, ...], strict=False)
    except msgspec.ValidationError as error:
        raise off_schema("the agent", str(error)) from None
    return {wording.number - 1: wording for wording in wordings}


def _reworded(lesson: Lesson, wording: Wording | None, names: list[str]) -> Lesson:
    """Only the refused fields change."""
    texts = {name: getattr(wording, name, "") for name in names}
    changes: dict[str, Any] = {name: one_line(text) for name, text in texts.items() if is_usable(text)}
    return replace(lesson, **changes, id=new_id(changes.get("lesson", lesson.lesson)))
