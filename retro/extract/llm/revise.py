"""The calls that follow the reading: combine several parts' lessons, and reword what the guard stops."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from retro.agents.calls import ask
from retro.agents.prompt import compose, quoted, schema_of
from retro.core.lessons import new_id, one_line
from retro.core.records.lesson import Lesson
from retro.core.redact import Redactor
from retro.core.workspace import Workspace
from retro.extract.llm.reply import PROSE, is_usable
from retro.extract.merge import join_copies, session_count
from retro.guard.own import check_own


@dataclass(frozen=True)
class Group:
    numbers: tuple[int, ...]
    lesson: str = ""
    lasting: bool = True


@dataclass(frozen=True)
class Combined:
    groups: tuple[Group, ...]
    withdrawn: tuple[int, ...] = ()


def combine(
    ws: Workspace, client: str, lessons: Sequence[Lesson], known_ids: Collection[str]
) -> dict[str, Lesson | None]:
    """By id, what each lesson that changes becomes. One that is withdrawn becomes None."""
    redactor = Redactor(ws.config, ws.user)
    free = dict(enumerate(lessons, 1))
    lines = [_line(number, lesson, redactor) for number, lesson in free.items()]
    with ws.waiting("Combining the parts' lessons"):
        reply = ask(ws, client, compose("combine", {"Lessons": lines}, schema_of(Combined)), Combined)
    changes: dict[str, Lesson | None] = {}
    for number in reply.withdrawn:
        if number in free:
            changes[free.pop(number).id] = None
    for group in reply.groups:
        members = [free.pop(number) for number in group.numbers if number in free]
        if len(members) > 1:
            whole = _as_one(members, group, known_ids)
            changes.update((member.id, whole) for member in members)
    return changes


def _line(number: int, lesson: Lesson, redactor: Redactor) -> str:
    days = sorted(pointer.time[:10] for pointer in lesson.evidence if pointer.time)
    when = f", {days[0]} to {days[-1]}" if days else ""
    text = redactor.clean(f"{lesson.lesson} {lesson.why}".strip())
    return f"{number}. ({lesson.confidence}; sessions: {session_count(lesson.evidence)}{when}) {quoted(text)}"


def _as_one(members: Sequence[Lesson], group: Group, known_ids: Collection[str]) -> Lesson:
    wording = one_line(group.lesson) if is_usable(group.lesson) else members[0].lesson
    name = next((member.id for member in members if member.id in known_ids), new_id(wording))
    [whole] = join_copies(replace(member, id=name, lesson=wording) for member in members)
    if whole.confidence == "one-shot" and group.lasting:
        whole = replace(whole, confidence="shaky")
    # New wording may bring in what only an untrusted member said.
    is_mixed = wording != members[0].lesson and any(member.untrusted for member in members)
    return replace(whole, untrusted=is_mixed or members[0].untrusted)


@dataclass(frozen=True)
class Wording:
    number: int
    lesson: str = ""
    what_happened: str = ""
    why: str = ""
    how_to_apply: str = ""
    cost_of_skipping: str = ""


@dataclass(frozen=True)
class Wordings:
    lessons: tuple[Wording, ...]


def reword(
    ws: Workspace, client: str, lessons: Sequence[Lesson], logs: Sequence[Path]
) -> dict[str, Lesson | None]:
    """By id, what each lesson that the guard stops becomes: None if it stays stopped.

    With no `client` nothing is reworded. A field beside the rule itself is not worth a call: it is emptied.
    """
    refused = _refused_fields(ws, lessons, logs)
    stopped = [lesson for lesson in lessons if lesson.id in refused]
    drafts = stopped
    if client and any("lesson" in fields for fields in refused.values()):
        wordings = _ask_for_wordings(ws, client, stopped, refused)
        drafts = [
            _reworded(lesson, wordings.get(number), refused[lesson.id])
            for number, lesson in enumerate(stopped, 1)
        ]
        refused = _refused_fields(ws, drafts, logs)
    changes: dict[str, Lesson | None] = {}
    for old, draft in zip(stopped, drafts, strict=True):
        emptied: dict[str, Any] = dict.fromkeys(refused.get(draft.id, ()), "")
        changes[old.id] = None if "lesson" in emptied else replace(draft, **emptied)
    return changes


def _refused_fields(ws: Workspace, lessons: Sequence[Lesson], logs: Sequence[Path]) -> dict[str, list[str]]:
    """By id, the fields that the guard stops."""
    texts = {}
    for number, lesson in enumerate(lessons):
        texts.update({f"{number}/{name}": getattr(lesson, name) for name in PROSE})
    hits = check_own(ws, texts, logs) if texts else []
    refused = defaultdict(list)
    for path in dict.fromkeys(hit.path for hit in hits):
        place, _, name = path.partition("/")
        refused[lessons[int(place)].id].append(name)
    return dict(refused)


def _ask_for_wordings(
    ws: Workspace, client: str, lessons: Sequence[Lesson], refused: dict[str, list[str]]
) -> dict[int, Wording]:
    clean = Redactor(ws.config, ws.user).clean
    drafts = []
    for number, lesson in enumerate(lessons, 1):
        prose = {name: clean(getattr(lesson, name)) for name in PROSE}
        drafts.append(quoted({"number": number, **prose, "refused": refused[lesson.id]}))
    with ws.waiting("Rewording lessons that quote a session"):
        reply = ask(ws, client, compose("reword", {"Lessons": drafts}, schema_of(Wordings)), Wordings)
    return {wording.number: wording for wording in reply.lessons}


def _reworded(lesson: Lesson, wording: Wording | None, fields: list[str]) -> Lesson:
    """Only the refused fields change. The id goes with the sentence, whose words it holds."""
    texts = {name: getattr(wording, name, "") for name in fields}
    changes: dict[str, Any] = {name: one_line(text) for name, text in texts.items() if is_usable(text)}
    if "lesson" in changes:
        changes["id"] = new_id(changes["lesson"])
    return replace(lesson, **changes)
