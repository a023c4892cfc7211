"""Have the model say which lessons of different parts are one, and which a later session took back."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from retro.agents.calls import ask
from retro.agents.prompt import compose, quoted
from retro.agents.schema import schema_of
from retro.core.lessons import new_id, one_line
from retro.core.records.lesson import Lesson
from retro.core.redact import Redactor
from retro.core.workspace import Workspace
from retro.extract.llm.evidence import is_usable
from retro.extract.merge import join_copies, session_count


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
    ws.progress("Combining the parts' lessons", 0, 1)
    reply = ask(ws, client, compose("combine", {"Lessons": lines}, schema_of(Combined)), Combined)
    ws.progress("Combining the parts' lessons", 1, 1)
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
