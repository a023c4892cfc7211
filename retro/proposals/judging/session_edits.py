"""What the agent itself wrote into memory files, in the sessions that lessons come from."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import PureWindowsPath

from retro.agents.by_hand import BY_HAND
from retro.core.errors import RetroError
from retro.core.records.lesson import Lesson
from retro.core.records.rule import Rule
from retro.core.records.session import Event, Session
from retro.core.workspace import Workspace
from retro.memory.files import Memory
from retro.sessions.catalog import read

INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
MOST_LINES_AN_EDIT = 40  # more is a whole new file, not a rule that was learnt
FEWEST_CHARACTERS = 20


def rules_written_in(
    ws: Workspace, client: str, memory: Memory, lessons: Sequence[Lesson], sessions: Mapping[str, Session]
) -> list[Rule]:
    """Lines that the base does not have. Only sessions that `client` has read already are looked at."""
    own = [lesson for lesson in lessons if client in (lesson.source, BY_HAND)]
    cited = dict.fromkeys(pointer.session for lesson in own for pointer in lesson.evidence)
    paths = sorted({*INSTRUCTION_FILES, *(file.path for file in memory.files if file.tracked)}, key=len)
    known = {line.strip() for file in memory.files for line in file.text.splitlines()}
    found: dict[str, Rule] = {}
    for session in (sessions[name] for name in cited if name in sessions):
        for event in _memory_edits(ws, session, paths):
            lines = [line for line in _added_lines(event) if line not in known]
            if len(lines) > MOST_LINES_AN_EDIT:
                continue
            for line in lines:
                found[line] = Rule(line, _memory_path(event, paths), 1, 1, origin="lesson")
    return list(found.values())


def _memory_edits(ws: Workspace, session: Session, paths: Sequence[str]) -> list[Event]:
    """A sweep keeps only the outline of a session, so one that edited memory is read again."""
    if not any(_memory_path(event, paths) for event in session.events):
        return []
    try:
        return [event for event in read(session.ref).events if _memory_path(event, paths)]
    except (RetroError, OSError) as error:
        ws.notify(f"What session {session.ref.id[:8]} wrote into memory could not be read: {error}")
        return []


def _memory_path(event: Event, paths: Sequence[str]) -> str:
    if event.action != "edit" or event.outcome != "ok":
        return ""
    edited = f"/{PureWindowsPath(event.path).as_posix()}"
    return next((path for path in reversed(paths) if edited.endswith(f"/{path}")), "")


def _added_lines(event: Event) -> list[str]:
    old, new = set[str](), []
    for key, text in _strings(event.input or {}):
        lines = text.splitlines()
        if "*** Begin Patch" in text:
            new += [line[1:].strip() for line in lines if line.startswith("+")]
        elif key.startswith("old"):
            old.update(map(str.strip, lines))
        elif key.startswith(("new", "content", "file_text")):
            new += map(str.strip, lines)
    return [line for line in new if line not in old and len(line) >= FEWEST_CHARACTERS]


def _strings(value: object, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, Mapping):
        for name, inner in value.items():
            yield from _strings(inner, str(name))
    elif isinstance(value, list):
        for inner in value:
            yield from _strings(inner, key)
