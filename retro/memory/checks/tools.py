"""Which checks apply to a tool call."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from retro.core.shell import Command, commands
from retro.memory.checks.check import Check, Shape, covers, matches, shape_of

GIT_COMMIT = Command(("git", "commit"))
ENDS_IN_M = re.compile(r"-[aenqsv]*m")  # `-m`, alone or after flags that take no value


def script_of(tool_input: Mapping[str, Any]) -> str:
    """Clients give a shell command as `command` or `cmd`, in one string or as words."""
    script = tool_input.get("command") or tool_input.get("cmd")
    if isinstance(script, list):
        return shlex.join(map(str, script))
    # Codex passes a patch as the `command` of its editing tool.
    return script if isinstance(script, str) and not script.startswith("*** Begin Patch") else ""


def triggered(checks: Sequence[Check], script: str) -> Iterator[Check]:
    """The bans that the script breaks, and the workflow checks that must now be looked into."""
    run = commands(script)
    shapes, messages = [shape_of(command) for command in run], list(messages_in(run))
    for check in checks:
        if check.commands:
            applies = _names_any(check, shapes)
        else:
            applies = check.kind == "commit-message" and any(_is_in(check, text) for text in messages)
        if applies:
            yield check


def _names_any(check: Check, shapes: Sequence[Shape]) -> bool:
    named = [shape_of(commands(line)[0]) for line in check.commands]
    return any(covers(wanted, shape) for wanted in named for shape in shapes)


def _is_in(check: Check, message: str) -> bool:
    from retro.memory.checks.commits import find_pattern

    return bool(find_pattern(check, message))


def messages_in(run: Sequence[Command]) -> Iterator[str]:
    """The parts of the commits' messages: given on the command line, or in a here-document."""
    for command, following in zip(run, (*run[1:], None), strict=False):
        if matches(GIT_COMMIT, command):
            yield from message_parts(command, following)


def message_parts(commit: Command, following: Command | None) -> list[str]:
    """`following` is the next command, which in `-m "$(cat <<EOF …)"` holds the message."""
    parts = [text for text in _message_arguments(commit.words) if not text.startswith("$(")]
    if following and following.program == "cat" and following.after == "$(":
        parts.insert(0, following.stdin)
    return [text for text in (*parts, commit.stdin) if text]


def _message_arguments(words: Sequence[str]) -> Iterator[str]:
    for option, value in pairwise((*words, "")):
        if option.startswith(("--message=", "--trailer=")):
            yield option.partition("=")[2]
        elif option in ("--message", "--trailer") or ENDS_IN_M.fullmatch(option):
            yield value
        elif option.startswith("-m"):
            yield option.removeprefix("-m")
