"""A lesson in the person's own words."""

from dataclasses import replace

from retro.core.errors import Exit, RetroError
from retro.core.lessons import MAX_LESSON_CHARACTERS, one_line
from retro.core.records.lesson import Destination, Lesson
from retro.core.records.session import Evidence, Session
from retro.core.workspace import Workspace
from retro.extract.builtin.outright import typed_lesson
from retro.sessions.catalog import read
from retro.sessions.moments.timeline import evidence
from retro.sessions.select import Selection, select


def own_lesson(
    ws: Workspace, sentence: str, origin: str | None, destination: Destination | None
) -> tuple[Lesson, dict[str, Session]]:
    """The lesson, and the session that `origin` (SESSION:LINE) cites."""
    sentence = checked_wording(sentence)
    cited = [_cite(ws, origin)] if origin else []
    lesson = typed_lesson(sentence, tuple(pointer for _, pointer in cited))
    lesson = replace(lesson, destination=destination or "project-rule", chosen=bool(destination))
    return lesson, {session.ref.id: session for session, _ in cited}


def checked_wording(text: str) -> str:
    """On one line, and within the limit."""
    sentence = one_line(text)
    if not any(character.isalnum() for character in sentence):
        raise RetroError("The lesson is empty", 'Write one: retro learn "Use pnpm, not npm."', Exit.USAGE)
    if len(sentence) > MAX_LESSON_CHARACTERS:
        message = f"The lesson is over the limit of {MAX_LESSON_CHARACTERS} characters"
        raise RetroError(
            message, "Say it in a sentence or two, or split it into several lessons.", Exit.USAGE
        )
    return sentence


def _cite(ws: Workspace, origin: str) -> tuple[Session, Evidence]:
    name, _, number = origin.rpartition(":")
    if not name or not number.isdecimal():
        raise RetroError(f"`{origin}` is not SESSION:LINE", "Copy one from `retro moments`.", Exit.USAGE)
    refs = select(ws, Selection(names=(name,))).refs
    main = [ref for ref in refs if not ref.parent] or refs
    if len(main) != 1:
        raise RetroError(
            f"`{name}` does not name one session", "Give its id; see `retro sessions`.", Exit.USAGE
        )
    session, line = read(main[0]), int(number)
    for event in sorted(session.events, key=lambda event: event.kind != "human"):
        if line and line in (event.line, event.result_line):
            return session, replace(evidence(session, event), line=line)
    hint = f"`retro moments {main[0].id}` lists lines that can be cited."
    raise RetroError(f"Line {line} of that session holds no message or call", hint, Exit.USAGE)
