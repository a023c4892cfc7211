"""The `before` check: has the required command passed since the last edit?

The hook, the back-test and the scores all judge with `attempts`, so they cannot disagree.
"""

import posixpath
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, Protocol, TypeVar

from retro.core.shell import Command, commands
from retro.memory.checks.check import Check, Shape, covers, shape_of

STOP_MARK = "Stopped by this repository's check"
JOINING = ("&&", "|", "$(", "")  # an inner script's first command has no operator
WRITERS = ("cat", "echo", "printf")

Lapse = Literal["", "had not run", "had failed", "ran before the last edit"]


class Run(NamedTuple):
    """One command that the agent ran, or is about to."""

    shape: Shape
    after_edit: bool  # a file was edited since the run before
    chained: bool  # it starts only if the command before it succeeds
    passed: bool  # also where the log cannot tell


class RunLike(Protocol):
    @property
    def shape(self) -> Shape: ...
    @property
    def after_edit(self) -> bool: ...
    @property
    def chained(self) -> bool: ...
    @property
    def passed(self) -> bool: ...


class Call(Protocol):
    """The part of a session's event that a check reads."""

    @property
    def action(self) -> str: ...
    @property
    def command(self) -> str: ...
    @property
    def path(self) -> str: ...
    @property
    def outcome(self) -> str: ...
    @property
    def text(self) -> str: ...


R = TypeVar("R", bound=RunLike)


def attempts(
    check: Check, runs: Iterable[R], shape: Callable[[Command], Shape] = shape_of
) -> Iterator[tuple[R, Lapse]]:
    """Each run of the check's command, with what was amiss: nothing, where the check lets it pass."""
    guarded = [shape(command) for command in commands(check.subject)]
    choices = [[shape(command) for command in commands(script)] for script in check.requires]
    required = [wanted for choice in choices for wanted in choice]
    passed: list[Shape] = []
    chain: list[Shape] = []
    lapse: Lapse = "had not run"
    for run in runs:
        if run.after_edit:
            lapse = "ran before the last edit" if passed else lapse
            passed, chain = [], []
        if not run.chained:
            chain = []
        if any(covers(wanted, run.shape) for wanted in guarded):
            done = [*passed, *chain]
            is_ready = any(all(wanted in done for wanted in choice) for choice in choices)
            yield run, "" if is_ready else lapse
        ran = [wanted for wanted in required if covers(wanted, run.shape)]
        chain += ran
        passed = [wanted for wanted in passed if wanted not in ran]
        if run.passed:
            passed += ran
        elif ran:
            lapse = "had failed"


def runs_in(calls: Sequence[Call], root: str) -> Iterator[tuple[int, Run]]:
    """Each command, with the index of its call. Only edits inside the folder `root` count."""
    edited = False
    for index, call in enumerate(calls):
        took_place = call.outcome in ("ok", "unknown")
        if call.action == "edit" and took_place and is_inside(call.path, root):
            edited = True
        if call.action != "shell":
            continue
        script = commands(call.command)
        first_unproven = _first_unproven(call, script)
        for place, command in enumerate(script):
            chained = place > 0 and command.after in JOINING and script[place - 1].after != "||"
            yield index, Run(shape_of(command), edited, chained, place < first_unproven)
            edited = (took_place or place < first_unproven) and _edits_a_file(command, root)


def is_inside(path: str, root: str) -> bool:
    """A plan in the agent's home, or a request's text in /tmp, is no change to the work."""
    path, root = path.replace("\\", "/"), root.replace("\\", "/").rstrip("/")
    if path.startswith(("~", "$")):
        return False
    if not root or not (path.startswith("/") or path[1:3] == ":/"):
        return True
    return posixpath.normpath(path).startswith(f"{root}/")


def _first_unproven(call: Call, script: Sequence[Command]) -> int:
    """A script's exit code speaks only for its last chain of commands."""
    if call.outcome in ("ok", "unknown") and STOP_MARK not in call.text[:300]:
        return len(script)
    if call.outcome != "error" or STOP_MARK in call.text:
        return 0
    breaks = [place for place, command in enumerate(script) if command.after in (";", "&")]
    return max(breaks, default=0)


def _edits_a_file(command: Command, root: str) -> bool:
    if command.program == "apply_patch":
        return True
    if command.program == "sed" and any(word.startswith(("-i", "--in-place")) for word in command.words):
        return is_inside(command.words[-1], root)
    return command.program in WRITERS and any(is_inside(path, root) for path in command.writes)
