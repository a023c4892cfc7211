"""Where each agent keeps its logs. Nothing here opens a file."""

import errno
import os
from collections.abc import Collection, Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from retro.core.known_agents import AGENTS
from retro.core.records.user import User

DATABASE_SUFFIXES = (".db", ".sqlite")
NO_FOLDER = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)
SIDE_FILES = (".lock", ".tmp")


def roots(user: User, agent: str) -> list[Path]:
    """The folders that may hold an agent's logs, its own overrides honoured."""
    return [place.path(user.home, user.env) for place in AGENTS[agent].places]


def logs(user: User, agents: Collection[str], problems: list[str]) -> Iterator[tuple[str, Path]]:
    """(agent, file) for every log of those agents, or of all. A closed folder is added to `problems`."""
    return ((agent, Path(name)) for agent, name in log_names(user, agents, problems))


def log_names(user: User, agents: Collection[str], problems: list[str]) -> Iterator[tuple[str, str]]:
    """The same as plain strings, which for thousands of logs is much quicker."""
    for agent in (AGENTS[name] for name in agents or AGENTS):
        found = []
        if database := user.env.get(agent.database_variable):
            chosen = roots(user, agent.name)[0] / database
            if chosen.is_file():
                found.append(str(chosen))
        for place in agent.places:
            for pattern in place.patterns:
                found += walk(str(place.path(user.home, user.env)), pattern.split("/"), problems)
        for path in dict.fromkeys(found):
            if not path.endswith(SIDE_FILES + agent.side_files):
                yield agent.name, path


def subagent_logs(sessions: Iterable[tuple[str, Path]]) -> Iterator[tuple[str, Path]]:
    """The files near those (agent, log) pairs that may be their subagents'."""
    places = [
        (agent, log.parent, pattern.replace("{log}", log.stem))
        for agent, log in sessions
        for pattern in AGENTS[agent].subagent_logs
    ]
    for agent, folder, pattern in dict.fromkeys(places):
        for path in walk(str(folder), pattern.split("/"), []):
            yield agent, Path(os.path.normpath(path))


def walk(folder: str, pattern: list[str], problems: list[str]) -> Iterator[str]:
    """Like a glob, several times as fast, and of regular files only: opening a pipe would hang."""
    first, rest = pattern[0], pattern[1:]
    if rest and "*" not in first:
        yield from walk(os.path.join(folder, first), rest, problems)
        return
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        if error.errno not in NO_FOLDER and (problem := f"{folder}: {error.strerror}") not in problems:
            problems.append(problem)
        return
    if first == "**":
        yield from walk(folder, rest, problems)
    for entry in entries:
        try:
            if first == "**":
                yield from walk(entry.path, pattern, problems) if entry.is_dir(follow_symlinks=False) else ()
            elif rest:
                yield from walk(entry.path, rest, problems) if entry.is_dir() else ()
            elif fnmatchcase(entry.name, first) and entry.is_file():
                yield entry.path
        except OSError:  # a link that leads in a circle
            continue
