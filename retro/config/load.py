"""Read config files over one another.

YAML is read as nodes: they know their lines, and leave `0012345` and `no` as they were typed.
"""

import dataclasses
import re
import typing
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from retro.config.schema import PERSONAL_KEYS, Config
from retro.errors import Exit, RetroError

MAX_BYTES = 1 << 20
SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
FOLDER_KEYS = ("memory_dir", "lessons_dir")


class ConfigFile(NamedTuple):
    path: Path
    trusted: bool


def load_config(files: Iterable[ConfigFile], config: Config) -> Config:
    """Later files win; lists of identifiers and patterns add up."""
    for file in files:
        if (root := _parse(file.path)) is not None:
            config = _Reader(file).section(config, root, "")
    return config


def _parse(path: Path) -> Any:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    if not path.is_file():
        raise RetroError(f"The config file {path} is not a file", "Check its path.", Exit.USAGE)
    if path.stat().st_size > MAX_BYTES:
        raise RetroError(f"{path} is over the 1 MiB limit for a config file", "Shorten it.", Exit.USAGE)
    text = path.read_text("utf-8-sig", "replace")
    # YAML forbids indenting with tabs, but their meaning there is plain.
    text = re.sub(r"(?m)^[ \t]+", lambda indent: indent[0].expandtabs(8), text)
    try:
        return YAML(typ="base", pure=True).compose(text)
    except (YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{path}:{mark.line + 1}" if mark else path
        problem = getattr(error, "problem", None) or "it is not UTF-8 text, or is nested too deeply"
        hint = "Mend the file, and save it as UTF-8."
        raise RetroError(f"{where} is not valid YAML: {problem}", hint, Exit.USAGE) from None


def _is_empty(node: Any) -> bool:
    return node.id == "scalar" and not node.style and node.value.lower() in ("", "~", "null")


class _Reader(NamedTuple):
    file: ConfigFile

    def wrong(self, node: Any, problem: str, hint: str) -> RetroError:
        return RetroError(f"{self.file.path}:{node.start_mark.line + 1}: {problem}", hint, Exit.USAGE)

    def pairs(self, node: Any, name: str) -> Iterator[tuple[Any, Any]]:
        if _is_empty(node):
            return
        if node.id != "mapping" or any(key.id != "scalar" for key, _ in node.value):
            raise self.wrong(node, f"{name or 'the file'} must hold keys", "Write `key: value` lines.")
        yield from node.value

    def section(self, current: Any, node: Any, prefix: str) -> Any:
        kinds = {field.name: field.type for field in dataclasses.fields(current)}
        for key_node, value in self.pairs(node, prefix.rstrip(".")):
            key = key_node.value.lower().replace("-", "_")
            if key not in kinds:
                raise self.unknown(key_node, prefix, kinds)
            if prefix + key in PERSONAL_KEYS and not self.file.trusted:
                hint = "Move it to your own config or an untracked .retro.local.yaml."
                raise self.wrong(key_node, f"a committed config file cannot set `{key}`", hint)
            if not _is_empty(value):
                read = self.value(kinds[key], getattr(current, key), value, prefix + key)
                current = dataclasses.replace(current, **{key: read})
        return current

    def unknown(self, node: Any, prefix: str, known: Iterable[str]) -> RetroError:
        from difflib import get_close_matches

        nearest = get_close_matches(node.value.lower(), known, n=1, cutoff=0)[0]
        return self.wrong(node, f"unknown key `{prefix}{node.value}`", f"Did you mean `{prefix}{nearest}`?")

    def value(self, kind: Any, current: Any, node: Any, name: str) -> Any:
        if dataclasses.is_dataclass(kind):
            return self.section(current, node, name + ".")
        if typing.get_origin(kind) is dict:
            merged, inner = dict(current), typing.get_args(kind)[1]
            for key, item in self.pairs(node, name):
                merged[key.value] = self.value(inner, merged.get(key.value, ()), item, f"{name}.{key.value}")
            return merged
        if typing.get_origin(kind) is tuple:
            items = node.value if node.id == "sequence" else [node]
            texts = (self.scalar(str, item, name) for item in items if not _is_empty(item))
            return tuple(dict.fromkeys((*current, *filter(None, texts))))
        return self.scalar(kind, node, name)

    def scalar(self, kind: Any, node: Any, name: str) -> Any:
        if node.id != "scalar":
            raise self.wrong(node, f"`{name}` takes a single value", "Quote it if it holds `[`, `{` or `: `.")
        text: str = node.value
        if "\ufffd" in text:
            raise self.wrong(node, f"`{name}` is not UTF-8 text", "Save the file as UTF-8.")
        if kind is bool:
            return SWITCHES[self.choice(node, name, tuple(SWITCHES))]
        if typing.get_origin(kind) is Literal:
            return self.choice(node, name, typing.get_args(kind))
        if kind is int:
            if not re.fullmatch(r"[1-9][0-9_]{0,14}(?<!_)", text):
                raise self.wrong(
                    node, f"`{name}` must be a whole number above 0", "Write it in digits alone."
                )
            return int(text.replace("_", ""))
        if name.startswith("guard.patterns."):
            self.check_pattern(node, name)
        return self.folder(node, name) if name in FOLDER_KEYS else text

    def choice(self, node: Any, name: str, choices: tuple[str, ...]) -> str:
        chosen: str = node.value.lower()
        if chosen not in choices:
            raise self.wrong(node, f"`{name}` cannot be `{node.value}`", f"Use one of: {', '.join(choices)}.")
        return chosen

    def check_pattern(self, node: Any, name: str) -> None:
        try:
            re.compile(node.value)
        except (re.error, RecursionError, OverflowError) as error:
            problem = f"`{name}` is not a regular expression: {error}"
            raise self.wrong(node, problem, "Mend it, and put it in single quotes.") from None

    def folder(self, node: Any, name: str) -> str:
        path = node.value.replace("\\", "/")
        parts = [part for part in path.split("/") if part not in ("", ".")]
        outside = path.startswith(("/", "~")) or ":" in path or {"..", ".git"} & {p.lower() for p in parts}
        if outside or not parts or not path.isprintable():
            raise self.wrong(node, f"`{name}` must be a folder inside the repository", "Use a relative path.")
        return "/".join(parts)
