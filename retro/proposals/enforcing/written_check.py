"""A check that a model wrote: its reply, and the proposal that retro makes of it once it is sound."""

import re
from dataclasses import dataclass

from retro.agents.prompt import instructions
from retro.core.errors import RetroError
from retro.core.git.changes import tracked_paths
from retro.core.lessons import one_line
from retro.core.records.lesson import Lesson
from retro.core.shell import commands
from retro.core.workspace import Workspace
from retro.memory.checks.check import SUBJECT_KEYS, Check, Kind, find_pattern, is_listed, matches
from retro.memory.checks.files import MAX_BYTES, InvalidCheckError, parse_check, render_check
from retro.proposals.enforcing.backtest import backtest
from retro.proposals.enforcing.enforce import PlannedCheck, plan_check

__all__ = ["InvalidCheckError", "WrittenCheck", "check_instructions", "plan_written_check", "validate_check"]

MOST_NOTE_CHARS = 300


@dataclass(frozen=True)
class WrittenCheck:
    """A field that the kind does not use is empty."""

    kind: Kind
    commands: tuple[str, ...]
    requires: tuple[str, ...]
    paths: tuple[str, ...]
    pattern: str
    leaves_out: str


def check_instructions() -> str:
    """The part of a prompt that explains `WrittenCheck`."""
    return instructions("check")


def plan_written_check(ws: Workspace, lesson: Lesson, written: WrittenCheck) -> PlannedCheck:
    """Raises `InvalidCheckError`, whose message tells the model what to mend."""
    check = validate_check(ws, lesson.id, lesson.lesson, written)
    advised = commands(lesson.prefer) if check.kind == "command" else []
    if any(matches(banned, command) for command in advised for banned in commands(check.subject)):
        raise InvalidCheckError(f"The check would also stop `{lesson.prefer}`, which the rule asks for.")
    try:
        tested = backtest(ws, check, lesson.evidence)
        # The person may ask for a check that doubles a hook; a sweep does not offer one.
        if not lesson.chosen and tested.is_stopped_already:
            advice = "Check only for what got through, or give no check."
            raise InvalidCheckError(f"Another hook already stopped each of these commands. {advice}")
        return plan_check(ws, check, tested, one_line(written.leaves_out)[:MOST_NOTE_CHARS])
    except RetroError as error:
        raise InvalidCheckError(f"{error.message}. {error.hint}") from None


def validate_check(ws: Workspace, check_id: str, rule: str, written: WrittenCheck) -> Check:
    """The check as its file would be read back, where it can both stop something and be satisfied."""
    try:
        text = render_check(_as_check(check_id, rule, written))
        check = parse_check(check_id, text) if len(text.encode("utf-8", "replace")) <= MAX_BYTES else None
        if check is None:
            raise InvalidCheckError("is over the 64 KiB limit for a check")
        _require_reach(ws, check)
    except InvalidCheckError as error:
        raise InvalidCheckError(f"The check {error}.") from None
    except RetroError as error:
        raise InvalidCheckError(f"{error.message}. {error.hint}") from None
    return check


def _as_check(check_id: str, rule: str, written: WrittenCheck) -> Check:
    if written.kind == "file-exists":
        if len(written.paths) != 1:
            raise InvalidCheckError("needs exactly one file in `paths`")
        return Check(check_id, rule, written.kind, written.paths[0])
    subject = written.pattern if SUBJECT_KEYS[written.kind] == "pattern" else "\n".join(written.commands)
    return Check(check_id, rule, written.kind, subject, written.paths, written.requires)


def _require_reach(ws: Workspace, check: Check) -> None:
    if SUBJECT_KEYS[check.kind] == "pattern":
        find_pattern(check, "")  # refuses one that takes too long to compile
        if re.search(check.subject, "") and re.search(check.subject, "a"):
            raise InvalidCheckError("has a pattern that matches any text")
    if check.kind == "file-exists" and (check.subject.startswith("/") or ".." in check.subject.split("/")):
        raise InvalidCheckError("names a file outside the repository")
    if check.kind == "changed-with":
        watched = [path for path in tracked_paths(ws.repo, ws.base) if is_listed(path, check.paths)]
        if all(is_listed(path, check.requires) for path in watched):
            raise InvalidCheckError("has `paths` that match no file beside those in `requires`")
