"""A config file as YAML nodes: they know their lines, and leave `0012345` and `no` as they were typed.

Importing the YAML parser would double the time of a commit hook, so each file's nodes are kept.
"""

import contextlib
import json
import os
import zlib
from pathlib import Path
from typing import Any, NamedTuple

from retro.core.errors import Exit, RetroError
from retro.core.store import write_whole

MAX_BYTES = 1 << 20


class Node(NamedTuple):
    id: str  # scalar, sequence or mapping
    line: int
    value: str = ""
    quoted: bool = False
    items: tuple["Node", ...] = ()  # of a mapping: key, value, key, value


def read_nodes(path: Path, state: Path) -> Node | None:
    """None for an empty file. The copy is kept in the private `state` folder: it may name identifiers."""
    if not path.is_file():
        raise RetroError(f"The config file {path} is not a file", "Check its path.", Exit.USAGE)
    if path.stat().st_size > MAX_BYTES:
        raise RetroError(f"{path} is over the 1 MiB limit for a config file", "Shorten it.", Exit.USAGE)
    text = path.read_text("utf-8-sig", "replace")
    kept = state / "config" / f"{zlib.crc32(os.fsencode(path.absolute())):08x}.json"
    with contextlib.suppress(OSError, ValueError, TypeError):
        source, stored = json.loads(kept.read_bytes())
        if source == text:
            return stored and _restored(*stored)
    root = _parse(path, text)
    # Only where the state folder exists already: a hook that is turned off must leave nothing behind.
    with contextlib.suppress(OSError):
        kept.parent.mkdir(exist_ok=True)
        write_whole(kept, json.dumps([text, root]).encode(), durable=False)
    return root


def _restored(kind: str, line: int, value: str, quoted: bool, items: list[Any]) -> Node:
    return Node(kind, line, value, quoted, tuple(_restored(*item) for item in items))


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
        return Node(node.id, node.start_mark.line + 1, node.value, bool(node.style))
    items = node.value if node.id == "sequence" else [part for pair in node.value for part in pair]
    return Node(node.id, node.start_mark.line + 1, items=tuple(map(_plain, items)))
