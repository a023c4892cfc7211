"""retro's hooks in a pre-commit config. They are spliced in, since dumping YAML would restyle the file."""

import json
import re
from typing import Any

from retro.core.errors import Exit, RetroError
from retro.core.git.repo import Repo
from retro.core.store import inside

CONFIG = ".pre-commit-config.yaml"
HOOK_TYPES = "default_install_hook_types: [pre-commit, pre-merge-commit, commit-msg]"
HOOKS: tuple[dict[str, Any], ...] = (
    {
        "id": "retro-guard",
        "name": "retro guard",
        "entry": "retro guard files --",
        "language": "system",
        "always_run": True,
        "require_serial": True,
        "types": [],  # symbolic links and submodules too
        "stages": ["pre-commit", "pre-merge-commit", "pre-push", "manual"],
    },
    {
        "id": "retro-guard-message",
        "name": "retro guard (message)",
        "entry": "retro guard --message",
        "language": "system",
        "always_run": True,
        "stages": ["commit-msg"],
    },
)


def offer(repo: Repo) -> str | None:
    """The config's text with the guard's hooks added; None if there is no config, or it has them."""
    if (text := _read(repo)) is None:
        return None
    root = _parse(text)
    missing = [hook for hook in HOOKS if hook["id"] not in _stages_by_id(root)]
    if not missing:
        return None
    newline = "\r\n" if "\r\n" in text else "\n"
    text = _with_hooks(text, root, missing, newline)
    if not _get(root, "default_install_hook_types") and not root.flow_style:
        # Without this, `pre-commit install` sets up no commit-msg hook.
        at = _repos_key(root)
        text = f"{text[:at]}{HOOK_TYPES}{newline}{' ' * root.start_mark.column}{text[at:]}"
    return text


def guarded_stages(repo: Repo) -> set[str]:
    """The stages at which the config runs the guard."""
    text = _read(repo)
    listed = _stages_by_id(_parse(text)) if text else {}
    hooks = (hook for hook in HOOKS if hook["id"] in listed)
    return {stage for hook in hooks for stage in listed[hook["id"]] or hook["stages"]}


def _read(repo: Repo) -> str | None:
    path = inside(repo.root, CONFIG)
    return path.read_bytes().decode("utf-8", "surrogateescape") if path.is_file() else None


def _parse(text: str) -> Any:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        root = YAML(typ="base", pure=True).compose(text.encode("utf-8", "replace").decode())
    except (YAMLError, RecursionError):
        root = None
    if _get(root, "repos") is None:
        hint = "Mend it; `pre-commit validate-config` says how."
        raise RetroError(f"{CONFIG} is not YAML with a `repos` list", hint, Exit.USAGE)
    return root


def _get(node: Any, name: str) -> Any:
    pairs = node.value if node is not None and node.id == "mapping" else ()
    return next((value for key, value in pairs if key.value == name), None)


def _repos_key(root: Any) -> int:
    return next(int(key.start_mark.index) for key, _ in root.value if key.value == "repos")


def _items(node: Any) -> list[Any]:
    return list(node.value) if node is not None and node.id == "sequence" else []


def _stages_by_id(root: Any) -> dict[str, list[str]]:
    hooks = [hook for source in _items(_get(root, "repos")) for hook in _items(_get(source, "hooks"))]
    older_names = {"commit": "pre-commit", "push": "pre-push", "merge-commit": "pre-merge-commit"}
    return {
        str(name.value): [older_names.get(str(s.value), str(s.value)) for s in _items(_get(hook, "stages"))]
        for hook in hooks
        if (name := _get(hook, "id"))
    }


def _with_hooks(text: str, root: Any, hooks: list[dict[str, Any]], newline: str) -> str:
    repos = _get(root, "repos")
    if _items(repos) and repos.flow_style:
        at = repos.value[-1].end_mark.index
        return f"{text[:at]}, {json.dumps({'repo': 'local', 'hooks': hooks})}{text[at:]}"
    if _items(repos):
        at, indent = _end_of_list(text, repos), repos.start_mark.column
    else:
        line_end = (text + "\n").index("\n", key := _repos_key(root))
        line = re.sub(r":[ \t]*(?:\[[ \t]*\]|null|~)", ":", text[key:line_end], count=1)
        text = text[:key] + line + text[line_end:]
        at, indent = key + len(line) + 1, root.start_mark.column + 2
    head = text[:at] if text[:at].endswith("\n") else text[:at] + newline
    return head + "".join(" " * indent + line + newline for line in _block(hooks)) + text[at:]


def _end_of_list(text: str, repos: Any) -> int:
    """After the last item, and before the blank lines and comments that lead to the next key."""
    end = repos.end_mark.index
    lines = text[: end if end >= len(text) else end - repos.end_mark.column].splitlines(keepends=True)
    while not lines[-1].strip() or lines[-1].startswith("#"):
        lines.pop()
    return sum(map(len, lines))


def _block(hooks: list[dict[str, Any]]) -> list[str]:
    lines = ["- repo: local", "  hooks:"]
    for hook in hooks:
        for name, value in hook.items():
            plain = json.dumps(value).replace('"', "")
            lines.append(f"    {'-' if name == 'id' else ' '} {name}: {plain}")
    return lines
