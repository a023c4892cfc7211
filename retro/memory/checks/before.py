"""The `before` check: has the required command passed since the last edit?

The hook, the back-test and the scores all judge with `attempts`, so they cannot disagree.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, Protocol, TypeVar

from retro.core.shell import Command, commands
from retro.memory.checks.check import Check, Shape, covers, is_inside, runs_elsewhere, shape_of

JOINING = ("&&", "|", "$(", "")  # an inner script's first command has no operator
WRITERS = ("cat", "echo", "printf")
MOST_SCRIPTS = 100  # since the last edit; beyond them the hook cannot tell

Lapse = Literal["", "had not run", "had failed", "ran before the last edit"]


class Run(NamedTuple):
    """One command that the agent ran, or is about to."""

    shape: Shape
    after_edit: bool  # a file was edited since the run before
    chained: bool  # it starts only if the command before it succeeds
    passed: bool  # also where the log cannot tell
    elsewhere: bool = False  # in another checkout, whose edits and rules are its own


class RunLike(Protocol):
    @property
    def shape(self) -> Shape: ...
    @property
    def after_edit(self) -> bool: ...
    @property
    def chained(self) -> bool: ...
    @property
    def passed(self) -> bool: ...
    @property
    def elsewhere(self) -> bool: ...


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


class Recent(Protocol):
    """A running session's last calls."""

    def calls(self) -> Iterator[Call]: ...
    @property
    def reached_start(self) -> bool: ...


R = TypeVar("R", bound=RunLike)


def advice(check: Check, script: str, recent: Recent, root: str) -> str:
    """What the agent must do before it runs the script. Empty where it may go on, or nobody can tell."""
    planned = list(_runs_of(commands(script), 0, True, root))
    if not any(lapse for _, lapse in attempts(check, planned)):
        return ""
    calls, is_whole = _calls_since_edit(recent, script, root)
    past = [run for _, run in runs_in(calls, root, closed=True)]
    if not is_whole and not any(run.after_edit for run in (*past, *planned)):
        return ""
    for run, lapse in attempts(check, [*past, *planned]):
        for place, own in enumerate(planned):
            if lapse and run is own:
                return _next_step(check, calls, planned[: place + 1])
    return ""


def _next_step(check: Check, calls: Sequence[Call], planned: Sequence[Run]) -> str:
    """`planned` is the script up to the command that is stopped."""
    wanted = check.requires[0]
    required = [shape_of(command) for script in check.requires for command in commands(script)]

    def is_required(shape: Shape) -> bool:
        return any(covers(each, shape) for each in required)

    is_chained = True
    for run in reversed(planned):
        if is_required(run.shape) and not (run.elsewhere or is_chained):
            chained = f"{wanted} && {check.commands[0]}"
            return f"A failure of `{wanted}` would not stop this script. Join them with `&&`: `{chained}`."
        if run.after_edit:
            break
        is_chained &= run.chained
    failed = False
    for call in calls:
        script = commands(call.command) if call.action == "shell" else []
        if any(is_required(shape_of(command)) for command in script):
            # In a longer chain, another command may be the one that failed.
            is_alone = all(is_required(shape_of(each)) or each.program == "cd" for each in script)
            failed = call.outcome == "error" and is_alone
    state = "failed when it last ran" if failed else "has not passed since the last edit"
    others = "".join(f" Or run `{other}`." for other in check.requires[1:])
    return f"`{wanted}` {state}. Run it until it passes, then try again.{others}"


def _calls_since_edit(recent: Recent, script: str, root: str) -> tuple[list[Call], bool]:
    """Oldest first, from the last edit on; and whether they are all that the session has."""
    calls: list[Call] = []
    for call in recent.calls():
        if _is_edit(call, root):
            return [call, *reversed(calls)], False
        is_this_call = call.outcome == "unknown" and call.command == script
        if call.action == "shell" and not is_this_call:
            calls.append(call)
        if len(calls) == MOST_SCRIPTS:
            break
    return calls[::-1], recent.reached_start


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
        if run.elsewhere:
            continue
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


def runs_in(calls: Sequence[Call], root: str, closed: bool = False) -> Iterator[tuple[int, Run]]:
    """Each command, with the index of its call. Only edits inside the folder `root` count.

    With `closed`, an edit after the last command is carried by one more run, of no program.
    """
    edited = False
    for index, call in enumerate(calls):
        edited |= _is_edit(call, root)
        script = commands(call.command) if call.action == "shell" else []
        if not script:
            continue
        proven = _count_proven(call, script)
        for run in _runs_of(script, proven, bool(proven), root):
            yield index, run._replace(after_edit=run.after_edit or edited)
            edited = False
        edited = bool(proven) and _edits_a_file(script[-1], root)
    if closed and edited:
        yield len(calls), Run(Shape("", (), (), ()), True, False, True)


def _runs_of(script: Sequence[Command], proven: int, takes_place: bool, root: str) -> Iterator[Run]:
    """The first `proven` commands count as passed."""
    previous = None
    for place, (command, elsewhere) in enumerate(zip(script, runs_elsewhere(script, root), strict=True)):
        edited = takes_place and previous is not None and _edits_a_file(previous, root)
        chained = previous is not None and previous.after != "||" and command.after in JOINING
        yield Run(shape_of(command), edited, chained, place < proven, elsewhere)
        previous = command


def _is_edit(call: Call, root: str) -> bool:
    return call.action == "edit" and call.outcome in ("ok", "unknown") and is_inside(call.path, root)


def _count_proven(call: Call, script: Sequence[Command]) -> int:
    """A script's exit code speaks only for its last chain of commands."""
    if call.outcome in ("ok", "unknown"):
        return len(script)
    if call.outcome != "error":
        return 0
    breaks = [place for place, command in enumerate(script) if command.after in (";", "&")]
    return max(breaks, default=0)


def _edits_a_file(command: Command, root: str) -> bool:
    if command.program == "apply_patch":
        return True
    if command.program == "sed" and any(word.startswith(("-i", "--in-place")) for word in command.words):
        return is_inside(command.words[-1], root)
    return command.program in WRITERS and any(is_inside(path, root) for path in command.writes)
