"""Which parts of a session are private, which are the agent's work, and which the repository's own."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from heapq import merge
from pathlib import Path
from typing import Any, NamedTuple

from retro.core import shell
from retro.core.git.files import ignored_among
from retro.core.git.repo import Repo
from retro.core.records.session import Event, Session
from retro.core.redact.words import without_line_numbers
from retro.guard.document import may_be_memory
from retro.guard.index.table import Origin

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
# Those of READERS that print what a file holds.
PRINTERS = frozenset(
    "cat bat grep egrep fgrep rg ag sed awk head tail less more nl jq yq type get-content".split()  # noqa: SIM905
)
# Ignored folders that hold other people's published code, or a checkout that has since been removed.
NOT_PRIVATE = frozenset({"node_modules", "site-packages", "vendor", "worktrees", ".worktrees", ".git"})


class Passage(NamedTuple):
    text: str
    origin: Origin
    time: float
    from_ignored_file: bool = False
    to_memory: bool = False  # written to a file that may be memory


def passages(session: Session, fallback_time: float) -> Iterator[Passage]:
    """Each text to index, in the log's order."""
    time = session.started or fallback_time
    events = list(merge(session.events, session.set_aside, key=lambda event: event.line))
    files_read = [_files_read(event, session.ref.cwd) for event in events]
    ignored = _ignored({file for files in files_read for file in files})
    for event, files in zip(events, files_read, strict=True):
        time = event.time or time
        to_memory = event.action == "edit" and may_be_memory(event.path)
        for text, origin in _texts(event, session):
            yield Passage(text, origin, time, to_memory=to_memory)
        if not ignored.isdisjoint(files):
            yield Passage(without_line_numbers(event.text), Origin.OUTPUT, time, from_ignored_file=True)


def _files_read(event: Event, cwd: str) -> list[str]:
    """The files on this machine whose text a call may have printed."""
    if event.kind != "call" or event.outcome != "ok" or not event.text:
        return []
    if event.action in ("read", "search") and event.path:
        return [os.path.normpath(os.path.join(cwd, event.path))]
    files = []
    for command in _commands(event.command) if event.action == "shell" else ():
        paths = [os.path.normpath(os.path.join(cwd, word)) for word in command.words[1:]]
        if command.program == "cd" and paths:
            cwd = paths[0]
        elif command.program.lower() in PRINTERS:
            files += [path for path in paths if _checkout_of(os.path.dirname(path)) and os.path.isfile(path)]
    return files


def _ignored(files: set[str]) -> set[str]:
    by_checkout: dict[str, dict[str, str]] = {}
    for file in files:
        if root := _checkout_of(os.path.dirname(file)):
            parts = os.path.relpath(file, root).split(os.sep)
            if NOT_PRIVATE.isdisjoint(parts):
                by_checkout.setdefault(root, {})["/".join(parts)] = file
    ignored: set[str] = set()
    for root, by_path in by_checkout.items():
        repo = Repo(Path(root), Path(root, ".git"), Path(root, ".git"))
        ignored.update(by_path[path] for path in ignored_among(repo, by_path))
    return ignored


@lru_cache(maxsize=4096)
def _commands(script: str) -> tuple[shell.Command, ...]:
    return tuple(shell.commands(script))


def _texts(event: Event, session: Session) -> Iterator[tuple[str, Origin]]:
    if event.kind == "call":
        yield from ((text, Origin.NEUTRAL) for text in _strings(event.input or event.command))
        # A refusal's result quotes the person, who must not be taken for a tool.
        if event.text and event.outcome != "user-rejected" and _is_from_outside(event, session.ref.cwd):
            yield without_line_numbers(event.text), Origin.OUTPUT
    elif session.mode == "subagent":
        return  # its prompt and its report are one agent talking to another about the repository
    elif event.kind == "human":
        said = event.whole or event.text
        for text in dict.fromkeys((said, without_line_numbers(said))):
            yield text, Origin.PERSON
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
        commands = _commands(call.command)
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
        return not _checkout_of(os.path.join(cwd, path))
    if not re.match(ABSOLUTE, path):
        if not path.startswith(("../", "..\\")):
            return False
        path = os.path.normpath(os.path.join(cwd, path))
    if cwd and _comparable(path).startswith(_comparable(cwd)):
        return False
    return not _checkout_of(os.path.dirname(path + "/"))


def _comparable(path: str) -> str:
    return re.sub(r"^/?([a-z]):?/", r"\1/", path.replace("\\", "/").lower()).rstrip("/") + "/"


@lru_cache(maxsize=4096)
def _checkout_of(folder: str) -> str:
    """The root of the checkout that holds a folder; empty where there is none."""
    # A path from a log is untrusted: on Windows, looking at `//host/share` would contact that host.
    while not folder.startswith(("//", "\\\\")) and (parent := os.path.dirname(folder)) != folder:
        if os.path.isabs(folder) and os.path.exists(os.path.join(folder, ".git")):
            return folder
        folder = parent
    return ""
