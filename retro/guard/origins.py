"""Which parts of a session are private, which are the agent's work, and which the repository's own."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from heapq import merge
from typing import Any

from retro.core import shell
from retro.core.records.session import Event, Session
from retro.guard.table import Origin

FENCED = re.compile(r"^[ \t>]*+(?:```|~~~).*+\n?", re.MULTILINE)
# Programs whose output is the files that they are given, or nothing.
READERS = frozenset(
    """git cat bat grep egrep fgrep rg ag sed awk head tail less more nl ls tree find fd wc diff sort uniq cut
    tr jq yq xargs tee echo printf cd pushd pwd true test [ mkdir touch cp mv rm chmod stat file
    apply_patch type dir get-content get-childitem select-string select-object""".split()  # noqa: SIM905
)
# An argument that may lead out of the working folder, and has none of the signs of a search pattern.
FAR_PATH = re.compile(r"(?:/|~|\$\{?HOME|[A-Za-z]:|\.\.)[\w./\\{}@+* -]*")
ABSOLUTE = r"/|~|\$\{?HOME|[A-Za-z]:[/\\]"
HOME_FOLDER = r"(?:[a-z]?/(?:home|users)/[^/]+|/root)/"
# Inputs that repeat the repository's text, which is not indexed.
QUOTED_INPUTS = ("old_string", "oldString", "oldText", "old_str")
MAX_INPUT_DEPTH = 6


def passages(session: Session, fallback_time: float) -> Iterator[tuple[str, Origin, float]]:
    """Each text to index, in the log's order, with its origin and time."""
    time = session.started or fallback_time
    for event in merge(session.events, session.set_aside, key=lambda event: event.line):
        time = event.time or time
        for text, origin in _texts(event, session):
            yield text, origin, time


def _texts(event: Event, session: Session) -> Iterator[tuple[str, Origin]]:
    if event.kind == "call":
        yield from ((text, Origin.NEUTRAL) for text in _strings(event.input or event.command))
        # A refusal's result quotes the person, who must not be taken for a tool.
        if event.text and event.outcome != "user-rejected" and _is_from_outside(event, session.ref.cwd):
            yield event.text, Origin.OUTPUT
    elif session.mode == "subagent":
        return  # its prompt and its report are one agent talking to another about the repository
    elif event.kind == "human":
        yield event.whole or event.text, Origin.PERSON
    elif event.carrier == "plan":
        yield event.text, Origin.NEUTRAL  # plans are written to be committed
    elif event.kind == "assistant":
        for number, part in enumerate(FENCED.split(event.text)):
            yield part, Origin.NEUTRAL if number % 2 else Origin.AGENT


def _strings(value: Any, depth: int = 0) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif depth < MAX_INPUT_DEPTH and isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        for name, item in items:
            if name not in QUOTED_INPUTS:
                yield from _strings(item, depth + 1)


def _is_from_outside(call: Event, cwd: str) -> bool:
    if call.action in ("read", "search"):
        return _is_outside(call.path, cwd)
    if call.action == "shell":
        commands = shell.commands(call.command)
        return not commands or not all(_reads_repository(command, cwd) for command in commands)
    return call.action in ("", "web", "mcp", "other")


def _reads_repository(command: shell.Command, cwd: str) -> bool:
    if command.program.lower() not in READERS:
        return False
    paths = filter(FAR_PATH.fullmatch, command.words[1:])
    return not any(_is_outside(path, cwd) for path in [*paths] or ["."] if path != "/dev/null")


@lru_cache(maxsize=4096)
def _is_outside(path: str, cwd: str) -> bool:
    """Whether a path, as a log of any system spells it, lies in no checkout."""
    if re.fullmatch(HOME_FOLDER, _comparable(cwd)):  # a session started there has no project to be inside
        return not _in_checkout(os.path.join(cwd, path))
    if not re.match(ABSOLUTE, path):
        if not path.startswith(("../", "..\\")):
            return False
        path = os.path.normpath(os.path.join(cwd, path))
    if cwd and _comparable(path).startswith(_comparable(cwd)):
        return False
    return not _in_checkout(os.path.dirname(path + "/"))


def _comparable(path: str) -> str:
    return re.sub(r"^/?([a-z]):?/", r"\1/", path.replace("\\", "/").lower()).rstrip("/") + "/"


@lru_cache(maxsize=4096)
def _in_checkout(folder: str) -> bool:
    # A path from a log is untrusted: on Windows, looking at `//host/share` would contact that host.
    while not folder.startswith(("//", "\\\\")) and (parent := os.path.dirname(folder)) != folder:
        if os.path.isabs(folder) and os.path.exists(os.path.join(folder, ".git")):
            return True
        folder = parent
    return False
