"""What the commands that revise lessons share: getting new wording, and proposing a lesson again."""

import tempfile
from pathlib import Path

from retro.cli.hits import say_hits
from retro.cli.terminal import interactive, notice
from retro.core.errors import Exit, RetroError
from retro.core.git.settings import editor, run_editor
from retro.core.records.lesson import Lesson
from retro.core.records.proposal import JudgedLesson, Proposal
from retro.core.workspace import Workspace
from retro.proposals.branches.propose import propose
from retro.proposals.judging.revise import amended
from retro.proposals.learn import checked_wording

INSTRUCTIONS = (
    "# Write the lesson as it should stand in memory: a sentence or two.",
    "# These two lines are left out, and an empty file changes nothing.",
)


def from_editor(ws: Workspace, lesson: Lesson) -> str:
    """The wording that the person leaves in git's editor; empty if they leave none."""
    if not interactive() and not any(map(ws.user.env.get, ("GIT_EDITOR", "VISUAL", "EDITOR"))):
        hint = f'Give the wording, as in `retro edit {lesson.id} "Use pnpm."`, or --tag, --target or --to.'
        raise RetroError("There is no terminal to open an editor in", hint, Exit.USAGE)
    content = "\n".join([lesson.lesson, "", *INSTRUCTIONS, ""]).encode("utf-8", "replace")
    lines = edit_text(ws, "LESSON.md", content).decode("utf-8-sig", "replace").splitlines()
    text = " ".join(line for line in lines if line.strip() not in INSTRUCTIONS)
    return checked_wording(text) if text.strip() else ""


def edit_text(ws: Workspace, name: str, content: bytes) -> bytes:
    """What the person saves in git's editor, in a temporary file named like `name`."""
    command = editor(ws.repo)
    with tempfile.TemporaryDirectory(prefix="retro-edit-") as folder:
        path = Path(folder, Path(name).name)
        path.write_bytes(content)
        if not command or not run_editor(ws.repo, command, path):
            hint = "Set core.editor or EDITOR, or give the wording on the command line. Nothing was changed."
            raise RetroError(f"The editor `{command}` failed" if command else "git knows no editor", hint)
        return path.read_bytes() if path.exists() else b""


def proposed(ws: Workspace, lesson: JudgedLesson, discard: bool = False) -> Proposal | None:
    """The lesson with its new branch; or None, with the guard's hits reported."""
    done = propose(ws, [lesson], discard)
    for _, hits in done.blocked:
        say_hits(hits)
        notice("The guard stopped it, and nothing was changed.")
    return next(iter(done.lessons), None)


def confronted_again(ws: Workspace, lesson: Proposal) -> bool:
    """Renew a verdict that is out of date, and say what came of it."""
    try:
        revised = amended(ws, lesson)
    except RetroError as error:  # a judge that is out of reach must not hold up the other proposals
        notice(f"{lesson.id} could not be confronted again. {error.message}. {error.hint}")
        return False
    result = proposed(ws, revised)
    if result:
        now = f"is {result.verdict.tag}" if result.branch else "needs no branch"
        notice(f"{lesson.id}: its verdict was out of date, so it was confronted again, and now {now}.")
    return result is not None
