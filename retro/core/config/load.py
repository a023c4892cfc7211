"""Read config files over one another, and check each key and value.

A file is read as YAML nodes, which know their lines and leave `0012345` and `no` as they were typed.
Importing the YAML parser would double the time of a commit hook, so each file's nodes are cached.
"""

import contextlib
import os
import re
import typing
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from retro.core.config.schema import PERSONAL_KEYS, Config
from retro.core.errors import Exit, RetroError
from retro.core.records.user import User
from retro.core.store import PARSED_CONFIG

SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
FOLDER_KEYS = ("memory_dir", "lessons_dir")
# A comma parts two names, unless it stands inside a number or before a company's legal form.
LEGAL_FORM = r"(?i:inc|ltd|llc|llp|lp|plc|co|corp|gmbh|ag|s\.?a|b\.?v|pty|jr|sr)\b\.?[ \t]*(?:[,;\n]|$)"
BETWEEN_NAMES = rf"[;\n、，；]|,(?![ \t]*{LEGAL_FORM})(?!(?<=\d,)\d)"
MAX_SECONDS = 86_400  # the system's timers overflow at a few weeks
MAX_BYTES = 1 << 20


class ConfigFile(NamedTuple):
    path: Path
    trusted: bool


class Node(NamedTuple):
    id: str  # scalar, sequence or mapping
    line: int
    value: str = ""
    quoted: bool = False
    items: tuple["Node", ...] = ()  # of a mapping: key, value, key, value
    wrapped: bool = False  # an unquoted text that runs over several lines


def load_config(files: Iterable[ConfigFile], config: Config, user: User) -> Config:
    """Later files win; lists of identifiers and patterns add up."""
    for file in files:
        if root := _read_nodes(file.path, user):
            config = _Reader(file).section(config, root, "")
    return config.with_base(config.base)


def _is_empty(node: Node) -> bool:
    return node.id == "scalar" and not node.quoted and node.value.lower() in ("", "~", "null")


class _Reader(NamedTuple):
    file: ConfigFile

    def wrong(self, node: Node, problem: str, hint: str) -> RetroError:
        return RetroError(f"{self.file.path}:{node.line}: {problem}", hint, Exit.USAGE)

    def pairs(self, node: Node, name: str) -> Iterator[tuple[Node, Node]]:
        if _is_empty(node):
            return
        if node.id != "mapping" or any(key.id != "scalar" for key in node.items[::2]):
            example = "customer: [Globex, Initech]" if name == "guard.identifiers" else "key: value"
            raise self.wrong(
                node, f"{name or 'the file'} must hold keys", f"Write lines such as `{example}`."
            )
        yield from zip(node.items[::2], node.items[1::2], strict=True)

    def section(self, current: Any, node: Node, prefix: str) -> Any:
        kinds = type(current).__annotations__
        for key_node, value in self.pairs(node, prefix.rstrip(".")):
            key = key_node.value.lower().replace("-", "_")
            if key not in kinds:
                raise self.unknown(key_node, prefix, kinds)
            if prefix + key in PERSONAL_KEYS and not self.file.trusted:
                hint = "Move it to your own config or an untracked .retro.local.yaml."
                raise self.wrong(key_node, f"a committed config file cannot set `{key}`", hint)
            if not _is_empty(value):
                read = self.value(kinds[key], getattr(current, key), value, prefix + key)
                if prefix + key == "guard.block_agent_text" and not self.file.trusted:
                    read = read or current.block_agent_text  # a clone may tighten the guard, never loosen it
                current = current._replace(**{key: read})
        return current

    def unknown(self, node: Node, prefix: str, known: Iterable[str]) -> RetroError:
        from difflib import get_close_matches

        nearest = get_close_matches(node.value.lower(), known, n=1, cutoff=0)[0]
        return self.wrong(node, f"unknown key `{prefix}{node.value}`", f"Did you mean `{prefix}{nearest}`?")

    def value(self, kind: Any, current: Any, node: Node, name: str) -> Any:
        if hasattr(kind, "_fields"):
            return self.section(current, node, name + ".")
        if typing.get_origin(kind) is Mapping:
            merged, inner = dict(current), typing.get_args(kind)[1]
            for key, item in self.pairs(node, name):
                merged[key.value] = self.value(inner, merged.get(key.value, ()), item, f"{name}.{key.value}")
            return merged
        if typing.get_origin(kind) is tuple:
            if name.startswith("guard.identifiers."):
                return tuple(dict.fromkeys((*current, *self.identifiers(node, name))))
            items = node.items if node.id == "sequence" else [node]
            texts = (self.scalar(str, item, name) for item in items if not _is_empty(item))
            return tuple(dict.fromkeys((*current, *filter(None, texts))))
        return self.scalar(kind, node, name)

    def identifiers(self, node: Node, name: str) -> Iterator[str]:
        """`Globex, Initech` is two names. Only quotes inside a list keep a comma in one."""
        is_list = node.id == "sequence"
        for item in node.items if is_list else [node]:
            if _is_empty(item):
                continue
            text = self.scalar(str, item, name)
            if item.wrapped and not is_list and not re.search(BETWEEN_NAMES, text):
                problem = f"YAML reads the lines of `{name}` as one name"
                raise self.wrong(item, problem, "Start each line with `- `, or write `[Globex, Initech]`.")
            parts = [text] if is_list and item.quoted else re.split(BETWEEN_NAMES, text)
            yield from filter(None, map(str.strip, parts))

    def scalar(self, kind: Any, node: Node, name: str) -> Any:
        if node.id != "scalar":
            raise self.wrong(node, f"`{name}` takes a single value", "Quote it if it holds `[`, `{` or `: `.")
        text = node.value
        if "\ufffd" in text:
            raise self.wrong(node, f"`{name}` is not UTF-8 text", "Save the file as UTF-8.")
        if kind is bool:
            return SWITCHES[self.choice(node, name, tuple(SWITCHES))]
        if typing.get_origin(kind) is Literal:
            return self.choice(node, name, typing.get_args(kind))
        if kind is int:
            return self.number(node, name)
        if name.startswith("guard.patterns."):
            self.check_pattern(node, name)
        return self.folder(node, name) if name in FOLDER_KEYS else text

    def number(self, node: Node, name: str) -> int:
        if not re.fullmatch(r"[1-9][0-9_]{0,14}(?<!_)", node.value):
            raise self.wrong(node, f"`{name}` must be a whole number above 0", "Write it in digits alone.")
        number = int(node.value.replace("_", ""))
        if name.endswith("_seconds") and number > MAX_SECONDS:
            raise self.wrong(node, f"`{name}` is over the limit of {MAX_SECONDS:,}", "Lower it.")
        return number

    def choice(self, node: Node, name: str, choices: tuple[str, ...]) -> str:
        chosen = node.value.lower()
        if chosen not in choices:
            raise self.wrong(node, f"`{name}` cannot be `{node.value}`", f"Use one of: {', '.join(choices)}.")
        return chosen

    def check_pattern(self, node: Node, name: str) -> None:
        try:
            re.compile(node.value)
        except (re.error, RecursionError, OverflowError) as error:
            problem = f"`{name}` is not a regular expression: {error}"
            raise self.wrong(node, problem, "Mend it, and put it in single quotes.") from None

    def folder(self, node: Node, name: str) -> str:
        path = node.value.replace("\\", "/")
        parts = [part for part in path.split("/") if part not in ("", ".")]
        outside = path.startswith(("/", "~")) or ":" in path or {"..", ".git"} & {p.lower() for p in parts}
        if outside or not parts or not path.isprintable():
            raise self.wrong(node, f"`{name}` must be a folder inside the repository", "Use a relative path.")
        return "/".join(parts)


def _read_nodes(path: Path, user: User) -> Node | None:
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
