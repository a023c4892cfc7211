"""Read config files over one another, and check each key and value."""

import re
import typing
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from retro.core.config.nodes import Node, read_nodes
from retro.core.config.schema import PERSONAL_KEYS, Config
from retro.core.errors import Exit, RetroError
from retro.core.records.user import User

SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
FOLDER_KEYS = ("memory_dir", "lessons_dir")
# A comma parts two names, unless it stands inside a number or before a company's legal form.
LEGAL_FORM = r"(?i:inc|ltd|llc|llp|lp|plc|co|corp|gmbh|ag|s\.?a|b\.?v|pty|jr|sr)\b\.?[ \t]*(?:[,;\n]|$)"
BETWEEN_NAMES = rf"[;\n、，；]|,(?![ \t]*{LEGAL_FORM})(?!(?<=\d,)\d)"
MAX_SECONDS = 86_400  # the system's timers overflow at a few weeks


class ConfigFile(NamedTuple):
    path: Path
    trusted: bool


def load_config(files: Iterable[ConfigFile], config: Config, user: User) -> Config:
    """Later files win; lists of identifiers and patterns add up."""
    for file in files:
        if root := read_nodes(file.path, user):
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
