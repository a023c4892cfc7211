"""A config file as YAML nodes: they know their lines, and leave `0012345` and `no` as they were typed.

Importing the YAML parser would double the time of a commit hook, so each file's nodes are kept.
"""

import contextlib
import os
import zlib
from pathlib import Path
from typing import Any, NamedTuple

from retro.core.errors import Exit, RetroError
from retro.core.records.user import User
from retro.core.store import PARSED_CONFIG

MAX_BYTES = 1 << 20


class Node(NamedTuple):
    id: str  # scalar, sequence or mapping
    line: int
    value: str = ""
    quoted: bool = False
    items: tuple["Node", ...] = ()  # of a mapping: key, value, key, value
    wrapped: bool = False  # an unquoted text that runs over several lines


def read_nodes(path: Path, user: User) -> Node | None:
    """None for an empty file. The copy is kept in the private state folder: it may name identifiers."""
    if not path.is_file():
        raise RetroError(f"The config file {path} is not a file", "Check its path.", Exit.USAGE)
    if path.stat().st_size > MAX_BYTES:
        raise RetroError(f"{path} is over the 1 MiB limit for a config file", "Shorten it.", Exit.USAGE)
    text = path.read_text("utf-8-sig", "replace")
    key = f"{zlib.crc32(os.fsencode(path.absolute())):08x}.json"
    kept = PARSED_CONFIG.read(user, key)
    if kept.get("text") == text:
        with contextlib.suppress(KeyError, TypeError):
            return kept["root"] and _restored(*kept["root"])
    root = _parse(path, text)
    # Only where the state folder exists already: a hook that is turned off must leave nothing behind.
    if user.state.is_dir():
        PARSED_CONFIG.write(user, {"text": text, "root": root}, key)
    return root


def _restored(kind: str, line: int, value: str, quoted: bool, items: list[Any], wrapped: bool) -> Node:
    return Node(kind, line, value, quoted, tuple(_restored(*item) for item in items), wrapped)


def _parse(path: Path, text: str) -> Node | None:
    from ruamel.yaml.error import MarkedYAMLError

    from retro.core.config.bounded_yaml import compose_yaml

    try:
        root = compose_yaml(text)
    except MarkedYAMLError as error:
        where = f"{path}:{error.problem_mark.line + 1}" if error.problem_mark else path
        hint = "Mend the file, and save it as UTF-8."
        raise RetroError(f"{where} is not valid YAML: {error.problem}", hint, Exit.USAGE) from None
    return None if root is None else _plain(root)


def _plain(node: Any) -> Node:
    if node.id == "scalar":
        wrapped = not node.style and node.end_mark.line > node.start_mark.line
        return Node(node.id, node.start_mark.line + 1, node.value, bool(node.style), wrapped=wrapped)
    items = node.value if node.id == "sequence" else [part for pair in node.value for part in pair]
    return Node(node.id, node.start_mark.line + 1, items=tuple(map(_plain, items)))
