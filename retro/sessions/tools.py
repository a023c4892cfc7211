"""What a tool call does, whatever its agent calls the tool."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any, cast

from retro.core.known_agents import REGISTRY

if TYPE_CHECKING:  # the pre-tool-use hook comes here, and has no time to import the records
    from retro.core.records.session import Action, Event

MAX_ARGUMENT_DEPTH = 12  # what is nested deeper in a call's arguments is dropped

# The names that agents share, by kind. An agent's own are in its record. Case, `_` and `-` do not count.
# A kind is an action, or "todo" for keeping a to-do list, or "wait" for asking after a running command.
COMMON_TOOLS = {
    "shell": "bash shell exec powershell",
    "read": "read read_file view",
    "search": "grep glob ls list find rg list_dir grep_search lsp",
    "edit": "edit multi_edit write apply_patch patch replace write_file edit_file create create_file",
    "web": "web_fetch web_search",
    "skill": "skill",
    "agent": "agent task",
    "ask": "ask_user question",
    "todo": "todo_write",
}
PATH_KEYS = ("file_path", "path", "filePath", "absolute_path", "target_file", "notebook_path", "dir_path")
COMMAND_KEYS: dict[Action, tuple[str, ...]] = {"shell": ("command", "cmd"), "search": ("pattern", "query")}
PATCH_KEYS = ("input", "patch", "patchText")
WRITTEN_KEYS = ("new_string", "newText", "newString", "new_str", "content", "input", "patch")
PATCHED_FILE = re.compile(r"^\*\*\* (?:Update|Add|Delete) File: ([^\r\n]+)", re.MULTILINE)


@lru_cache(maxsize=1024)
def kind_of(tool: str) -> str:
    if tool.startswith("mcp_") or "__" in tool:
        return "mcp"
    for table in (COMMON_TOOLS, *(agent.tools for agent in REGISTRY)):
        for kind, names in table.items():
            if _plain(tool) in _plain(names).split():
                return kind
    return "other"


def action_of(tool: str) -> Action:
    kind = kind_of(tool)
    return "other" if kind in ("todo", "wait") else cast("Action", kind)


def _plain(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


def target_of(action: Action, arguments: Mapping[str, Any]) -> tuple[str, str]:
    """The call's command or pattern, and its file."""
    command = _first(arguments, COMMAND_KEYS.get(action, ()))
    if action not in ("read", "search", "edit"):
        return command, ""
    path = _first(arguments, PATH_KEYS)
    if not path and action == "edit" and (patched := PATCHED_FILE.search(_first(arguments, PATCH_KEYS))):
        path = patched[1]
    return command, path


def shallow(arguments: Mapping[str, Any]) -> Mapping[str, Any]:
    """Arguments that anything can walk or pickle without running out of stack."""
    for value in arguments.values():
        if type(value) in (list, dict):
            return {key: _cut(value, MAX_ARGUMENT_DEPTH) for key, value in arguments.items()}
    return arguments


def _cut(value: object, depth: int) -> object:
    if isinstance(value, dict):
        return {key: _cut(inner, depth - 1) for key, inner in value.items()} if depth else {}
    if isinstance(value, list):
        return [_cut(inner, depth - 1) for inner in value] if depth else []
    return value


def _first(arguments: Mapping[str, Any], keys: tuple[str, ...]) -> str:
    for key in keys:
        if isinstance(value := arguments.get(key), str):
            return value
        if isinstance(value, list):
            words = [word for word in value if isinstance(word, str)]
            return words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else shlex.join(words)
    return ""


def written_text(edit: Event) -> str:
    """The lines that an edit added."""
    given = edit.input or {}
    new = next((given[key] for key in WRITTEN_KEYS if isinstance(given.get(key), str)), "")
    old = set(str(given.get("old_string", "")).splitlines())
    return "\n".join(line for line in new.splitlines() if line not in old)
