"""What the commands that revise lessons share: getting new wording, and proposing a lesson again."""

import subprocess
import tempfile
from pathlib import Path

from retro.cli.hits import say_hits
from retro.cli.terminal import interactive, notice
from retro.core.errors import Exit, RetroError
from retro.core.records.lesson import Lesson
from retro.core.workspace import Workspace
from retro.proposals.learn import checked_wording
from retro.proposals.pipeline.amend import amended
from retro.proposals.write import propose

INSTRUCTIONS = (
    "# Write the lesson as it should stand in memory: a sentence or two.",
    "# These two lines are left out, and an empty file changes nothing.",
)


def from_editor(ws: Workspace, lesson: Lesson) -> str:
    """The wording that the person leaves in git's editor; empty if they leave none."""
    if not interactive() and not any(map(ws.user.env.get, ("GIT_EDITOR", "VISUAL", "EDITOR"))):
        hint = f'Give the wording, as in `retro edit {lesson.id} "Use pnpm."`, or --tag, --target or --to.'
        raise RetroError("There is no terminal to open an editor in", hint, Exit.USAGE)
    with tempfile.TemporaryDirectory(prefix="retro-edit-") as folder:
        path = Path(folder, "LESSON.md")
        path.write_text("\n".join([lesson.lesson, "", *INSTRUCTIONS, ""]), "utf-8", "replace")
        _run_editor(ws, path)
        lines = path.read_text("utf-8-sig", "replace").splitlines() if path.exists() else []
    text = " ".join(line for line in lines if line.strip() not in INSTRUCTIONS)
    return checked_wording(text) if text.strip() else ""


def _run_editor(ws: Workspace, path: Path) -> None:
    editor = ws.repo.maybe("var", "GIT_EDITOR")
    # An editor is a shell command. As an alias it runs in git's own shell, which Windows has too.
    command = ["git", "-c", f"alias.retro-editor=!{editor}", "retro-editor", str(path)]
    if not editor or subprocess.run(command, cwd=ws.repo.root).returncode:
        hint = "Set core.editor or EDITOR, or give the wording on the command line. Nothing was changed."
        raise RetroError(f"The editor `{editor}` failed" if editor else "git knows no editor", hint)


def proposed(ws: Workspace, lesson: Lesson, discard: bool = False) -> Lesson | None:
    """The lesson with its new branch; or None, with the guard's hits reported."""
    done = propose(ws, [lesson], discard)
    for _, hits in done.blocked:
        say_hits(hits)
        notice("The guard stopped it, and nothing was changed.")
    return next(iter(done.lessons), None)


def confronted_again(ws: Workspace, lesson: Lesson) -> bool:
    """Renew a verdict that is out of date, and say what came of it."""
    result = proposed(ws, amended(ws, lesson))
    if result:
        now = f"is {result.verdict.tag}" if result.branch and result.verdict else "needs no branch"
        notice(f"{lesson.id}: its verdict was out of date, so it was confronted again, and now {now}.")
    return result is not None
