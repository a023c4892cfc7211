"""Where each agent keeps its logs. Nothing here opens a file."""

import errno
import os
from collections.abc import Collection, Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from retro.core.records.user import User

# Below each agent's roots. A database comes before the older files that it replaced.
PATTERNS = {
    "claude-code": ("projects/*/*.jsonl", "projects/*/*/subagents/**/agent-*.jsonl"),
    "codex": ("sessions/**/rollout-*.jsonl*", "archived_sessions/**/rollout-*.jsonl*"),
    "gemini": ("tmp/*/chats/**/*.jsonl", "tmp/*/chats/**/*.json"),
    "pi": ("**/*.jsonl",),
    "openclaw": ("agents/*/agent/openclaw-agent.sqlite", "agents/*/sessions/*.jsonl*"),
    "opencode": ("opencode*.db", "storage/session/*/*.json"),
    "copilot": ("session-state/*/events.jsonl", "session-state/*.jsonl"),
    "cursor": ("projects/*/agent-transcripts/**/*.jsonl",),
}
AGENTS = tuple(PATTERNS)
OPENCLAW_FOLDERS = (".openclaw", ".clawdbot", ".moltbot")
DATABASE_SUFFIXES = (".db", ".sqlite")
NO_FOLDER = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)
SIDE_FILES = (".lock", ".tmp", ".trajectory.jsonl")


def roots(user: User, agent: str) -> list[Path]:
    """The folders that may hold an agent's logs, its own overrides honoured."""

    def folder(variable: str, usual: Path) -> Path:
        chosen = user.env.get(variable, "")
        return user.home / chosen[2:] if chosen.startswith("~/") else Path(chosen or usual).absolute()

    home = user.home
    if agent == "openclaw":
        usual = [folder("OPENCLAW_HOME", home) / name for name in OPENCLAW_FOLDERS]
        return [folder("OPENCLAW_STATE_DIR", usual[0]), *usual[1:]]
    pi = folder("PI_CODING_AGENT_DIR", home / ".pi/agent")
    return [
        {
            "claude-code": folder("CLAUDE_CONFIG_DIR", home / ".claude"),
            "codex": folder("CODEX_HOME", home / ".codex"),
            "gemini": folder("GEMINI_CLI_HOME", home) / ".gemini",
            "pi": folder("PI_CODING_AGENT_SESSION_DIR", pi / "sessions"),
            "opencode": folder("XDG_DATA_HOME", home / ".local/share") / "opencode",
            "copilot": folder("COPILOT_HOME", home / ".copilot"),
            "cursor": home / ".cursor",
        }[agent]
    ]


def logs(user: User, agents: Collection[str], problems: list[str]) -> Iterator[tuple[str, Path]]:
    """(agent, file) for every log of those agents, or of all. A closed folder is added to `problems`."""
    return ((agent, Path(name)) for agent, name in log_names(user, agents, problems))


def log_names(user: User, agents: Collection[str], problems: list[str]) -> Iterator[tuple[str, str]]:
    """The same as plain strings, which for thousands of logs is much quicker."""
    for agent in agents or AGENTS:
        found = [
            path
            for root in roots(user, agent)
            for pattern in PATTERNS[agent]
            for path in _walk(str(root), pattern.split("/"), problems)
        ]
        if agent == "opencode" and (database := user.env.get("OPENCODE_DB")):
            chosen = roots(user, agent)[0] / database
            found[:0] = [str(chosen)] if chosen.is_file() else []
        yield from ((agent, path) for path in dict.fromkeys(found) if not path.endswith(SIDE_FILES))


def subagent_logs(sessions: Iterable[tuple[str, Path]]) -> Iterator[tuple[str, Path]]:
    """The files near those (agent, log) pairs that may be their subagents'."""
    places: list[tuple[str, Path, str]] = []
    for agent, log in sessions:
        if agent == "claude-code":
            places.append((agent, log.with_suffix(""), "subagents/**/agent-*.jsonl"))
            places.append((agent, log.parent, "agent-*.jsonl"))
        elif agent == "cursor":
            places.append((agent, log.parent, "subagents/*.jsonl"))
        elif agent == "gemini" and log.parent.name == "chats":
            places.append((agent, log.parent, "*/*.jsonl"))
    for agent, folder, pattern in dict.fromkeys(places):
        yield from ((agent, Path(path)) for path in _walk(str(folder), pattern.split("/"), []))


def _walk(folder: str, pattern: list[str], problems: list[str]) -> Iterator[str]:
    """Like a glob, several times as fast, and of regular files only: opening a pipe would hang."""
    first, rest = pattern[0], pattern[1:]
    if rest and "*" not in first:
        yield from _walk(os.path.join(folder, first), rest, problems)
        return
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        if error.errno not in NO_FOLDER and (problem := f"{folder}: {error.strerror}") not in problems:
            problems.append(problem)
        return
    if first == "**":
        yield from _walk(folder, rest, problems)
    for entry in entries:
        try:
            if first == "**":
                yield from _walk(entry.path, pattern, problems) if entry.is_dir(follow_symlinks=False) else ()
            elif rest:
                yield from _walk(entry.path, rest, problems) if entry.is_dir() else ()
            elif fnmatchcase(entry.name, first) and entry.is_file():
                yield entry.path
        except OSError:  # a link that leads in a circle
            continue
