"""Logs that were copied from another machine or a container: `--logs`, and `logs` in the config."""

import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from retro.core.errors import Exit, RetroError
from retro.core.known_agents import REGISTRY
from retro.core.workspace import Workspace
from retro.sessions import catalog, locations
from retro.sessions.log import Log, UnreadableError
from retro.sessions.reader import Header

LOOSE_LOGS = ("*.jsonl", *(pattern for agent in REGISTRY for pattern in agent.loose_logs))


def copied_folders(ws: Workspace, named: Sequence[str], problems: list[str]) -> list[Path]:
    """A folder in the config may be a disk that is not mounted today, so only a named one must exist."""
    folders = []
    for name in named:
        folder = _folder(ws, name, Path.cwd())
        if not folder.is_dir():
            hint = "Give --logs a copy of a home folder, or of an agent's own, such as `.claude`."
            raise RetroError(f"--logs {name} is not a folder", hint, Exit.USAGE)
        folders.append(folder)
    for name in ws.config.logs:
        folder = _folder(ws, name, ws.user.home)
        if folder.is_dir():
            folders.append(folder)
        else:
            problems.append(f"{folder}: `logs` in the config names it, but it is not a folder")
    return list(dict.fromkeys(folders))


def logs_in(
    ws: Workspace, folder: Path, agents: Collection[str], problems: list[str]
) -> list[tuple[str, str]]:
    """(agent, file) for each log: where a home folder would hold them, or failing that anywhere below."""
    found = list(locations.log_names(ws.user._replace(home=folder, env={}), (), problems))
    if not found:
        found = list(_loose_logs(folder, problems))
    return [(agent, file) for agent, file in found if not agents or agent in agents]


def without_repeats(own: Sequence[Header], copied: Sequence[Header]) -> tuple[list[Header], list[Header]]:
    """Both lists, with each session only where it has gone furthest. This machine's log wins a tie."""
    furthest: dict[tuple[str, str, str], Header] = {}
    for header in sorted(copied, key=_progress):
        furthest[_identity(header)] = header
    kept = []
    for header in own:
        copy = furthest.get(_identity(header))
        if copy is None or copy.ref.size <= header.ref.size:
            furthest.pop(_identity(header), None)
            kept.append(header)
    return kept, list(furthest.values())


def _identity(header: Header) -> tuple[str, str, str]:
    return header.ref.agent, header.ref.id, header.ref.parent


def _progress(header: Header) -> tuple[int, float]:
    return header.ref.size, header.ref.modified


def _folder(ws: Workspace, name: str, start: Path) -> Path:
    return Path(os.path.abspath(ws.user.home / name[2:] if name.startswith("~/") else start / name))


def _loose_logs(folder: Path, problems: list[str]) -> Iterator[tuple[str, str]]:
    for pattern in LOOSE_LOGS:
        for path in locations.walk(str(folder), ["**", *pattern.split("/")], problems):
            try:
                agent = catalog.writer_of(Log(Path(path)))
            except (OSError, UnreadableError):
                continue  # any folder has other files of these names
            yield agent, path
