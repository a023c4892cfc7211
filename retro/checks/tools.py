"""Which check, if any, stops a tool call."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from retro.checks.check import Check, matches
from retro.shell import Command, commands

GIT_COMMIT = Command(("git", "commit"))


def script_of(tool_input: Mapping[str, Any]) -> str:
    """Clients give a shell command as `command` or `cmd`, in one string or as words."""
    script = tool_input.get("command") or tool_input.get("cmd")
    if isinstance(script, list):
        return shlex.join(map(str, script))
    # Codex passes a patch as the `command` of its editing tool.
    return script if isinstance(script, str) and not script.startswith("*** Begin Patch") else ""


def stopping(checks: Sequence[Check], script: str) -> Iterator[Check]:
    run = commands(script)
    commits = any(matches(GIT_COMMIT, command) for command in run)
    for check in checks:
        if (
            check.kind == "command" and any(matches(bad, x) for bad in commands(check.subject) for x in run)
        ) or (check.kind == "commit-message" and commits and _in_message(check, run)):
            yield check


def _in_message(check: Check, run: Sequence[Command]) -> bool:
    from retro.checks.commits import finder

    return any(map(finder(check), messages_in(run)))


def messages_in(run: Sequence[Command]) -> Iterator[str]:
    """The parts of a commit's message: given on the command line, or in a here-document."""
    for command in run:
        if matches(GIT_COMMIT, command):
            yield from filter(None, (*_message_arguments(command.words), command.stdin))
        elif command.program == "cat" and command.after == "$(" and command.stdin:
            yield command.stdin


def _message_arguments(words: Sequence[str]) -> Iterator[str]:
    for option, value in zip(words, (*words[1:], ""), strict=True):
        if option.startswith(("--message=", "--trailer=")):
            yield option.partition("=")[2]
        elif option in ("--message", "--trailer") or (
            option[:1] == "-" and option[1:2] != "-" and option[-1] == "m"
        ):
            yield "" if value.startswith("$(") else value
