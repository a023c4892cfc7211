"""For the pre-tool-use hook: which checks apply to a tool call.

The checks are kept parsed, since the hook has no time for YAML or git.
"""

import contextlib
import os
import re
import shlex
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from retro.core.records.user import User
from retro.core.shell import Command, commands
from retro.core.store import PARSED_CHECKS
from retro.memory.checks.check import Check, Shape, covers, find_pattern, matches, shape_of

GIT_COMMIT = Command(("git", "commit"))
ENDS_IN_M = re.compile(r"-[aenqsv]*m")  # `-m`, alone or after flags that take no value

CONFIG_NAMES = (".retro.yaml", ".retro.local.yaml")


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
            applies = check.kind == "commit-message" and any(find_pattern(check, text) for text in messages)
        if applies:
            yield check


def _names_any(check: Check, shapes: Sequence[Shape]) -> bool:
    named = [shape_of(commands(line)[0]) for line in check.commands]
    return any(covers(wanted, shape) for wanted in named for shape in shapes)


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


def checkout_of(folder: Path) -> Path | None:
    return next((place for place in (folder, *folder.parents) if (place / ".git").exists()), None)


def cached_checks(user: User, root: Path, locate: Callable[[], tuple[Path, str]]) -> tuple[list[Check], str]:
    """The checks, and the configured base branch.

    `locate` reads the config for the checks' folder and that branch, only when a file has changed.
    """
    # The first release keeps its own copy, without the kinds that it does not know, under another name.
    key = f"{zlib.crc32(os.fsencode(root)):08x}-2.json"
    kept = PARSED_CHECKS.read(user, key)
    with contextlib.suppress(OSError, KeyError, TypeError):
        if kept["stamp"] == _stamp(user, root, kept["folder"]):
            return [Check(*fields) for fields in kept["checks"]], kept["base"]
    from retro.memory.checks.files import read_checks

    folder, base = locate()
    stamp = _stamp(user, root, str(folder))
    checks = read_checks(folder).checks
    PARSED_CHECKS.write(user, {"folder": str(folder), "stamp": stamp, "checks": checks, "base": base}, key)
    return checks, base


def _stamp(user: User, root: Path, folder: str) -> list[Any]:
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    paths = [os.path.join(folder, name) for name in names]
    paths += [str(user.config / "config.yaml"), *(str(root / name) for name in CONFIG_NAMES)]
    states = ((path, os.stat(path)) for path in paths if os.path.exists(path))
    return [
        str(root),
        *([path, state.st_size, state.st_mtime_ns, state.st_ctime_ns] for path, state in states),
    ]
