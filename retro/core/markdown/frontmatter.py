"""Front matter, read as leniently as the agents read it: much of it is not valid YAML."""

import re
from typing import Any

# Past these, YAML takes seconds to read, so the text is taken as typed.
MAX_YAML_CHARACTERS = 20_000
MAX_BRACKETS = 200
MAX_KEYS = 100
BLOCK = re.compile(r"\ufeff?\s*---[ \t]*\r?\n(.*?)^(?:---|\.\.\.)[ \t]*\r?$", re.DOTALL | re.MULTILINE)
KEY_LINE = re.compile(r"^([A-Za-z_][\w-]*)[ \t]*:(?!//)(.*)$", re.MULTILINE)
LIST_ENTRY = re.compile(r"(?:\{[^{}]*\}|[^,\n])+")  # a comma inside `{ts,tsx}` separates nothing


def _block(text: str) -> re.Match[str] | None:
    """A text may also open with a horizontal rule, so the block must start with a key or be empty."""
    found = BLOCK.match(text)
    if not found:
        return None
    for line in found[1].split("\n"):
        if line.strip() and not line.startswith("#"):
            return found if KEY_LINE.match(line.strip()) else None
    return None if found[1].strip() else found


def body_start(text: str) -> int:
    """The offset at which the front matter ends; 0 where there is none."""
    found = _block(text)
    return found.end() if found else 0


def split_front_matter(text: str) -> tuple[str, str]:
    """The YAML between the dashes, empty where there is none, and the rest."""
    found = _block(text)
    return (found[1], text[found.end() :]) if found else ("", text)


def front_matter(text: str) -> dict[str, Any]:
    """The keys in lower case. Every scalar is a string."""
    source, _ = split_front_matter(text)
    return yaml_fields(source) if source else {}


def claude_paths(text: str) -> tuple[str, ...]:
    """The globs that hold a rule file back. Only `paths` counts, in front matter on the first line."""
    found = _block(text)
    if not found or not text.removeprefix("\ufeff").startswith("---"):
        return ()
    if "paths" not in (key[1] for key in KEY_LINE.finditer(found[1])):
        return ()
    globs = list_of(yaml_fields(found[1]).get("paths"))
    return () if set(globs) == {"**"} else globs


def yaml_fields(text: str) -> dict[str, Any]:
    source = text.removeprefix("\ufeff").replace("\r", "").expandtabs(2)
    fields = _as_yaml(source) or _key_by_key(source)
    return {str(key).lower(): value for key, value in fields.items()}


def _as_yaml(source: str) -> dict[Any, Any]:
    from ruamel.yaml.error import YAMLError

    from retro.core.config.bounded_yaml import load_yaml

    if len(source) > MAX_YAML_CHARACTERS or source.count("[") + source.count("{") > MAX_BRACKETS:
        return {}
    try:
        fields = load_yaml(source)
    except YAMLError:
        return {}
    return fields if isinstance(fields, dict) else {}


def _key_by_key(source: str) -> dict[Any, Any]:
    """One key that YAML refuses, such as `globs: *.ts`, is taken as typed and spoils no other."""
    keys = list(KEY_LINE.finditer(source))
    ends = [*(key.start() for key in keys[1:]), len(source)]
    fields: dict[Any, Any] = {}
    for key, end in zip(keys[:MAX_KEYS], ends, strict=False):
        fields |= _as_yaml(source[key.start() : end]) or {key[1]: source[key.start(2) : end].strip()}
    return fields


def text_of(value: object) -> str:
    return " ".join(value.split()) if isinstance(value, str) else ""


def list_of(value: object) -> tuple[str, ...]:
    """The entries of a YAML list, or of a bare list with commas."""
    parts = [part for part in (value if isinstance(value, list) else [value]) if isinstance(part, str)]
    entries = (entry for part in parts for entry in LIST_ENTRY.findall(_unbracketed(part.strip())))
    return tuple(filter(None, (entry.strip().removeprefix("- ").strip(" \"'") for entry in entries)))


def _unbracketed(text: str) -> str:
    return text[1:-1] if text.startswith("[") and text.endswith("]") else text
