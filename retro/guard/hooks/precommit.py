"""retro's hooks in a pre-commit config. They are spliced in, since dumping YAML would restyle the file."""

import json
import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from retro.core.errors import Exit, RetroError
from retro.core.git.repo import Repo
from retro.core.git.settings import hooks_folder
from retro.core.records.user import User
from retro.core.store import inside
from retro.guard.hooks.scripts import FRAMEWORK_MARK, NAMES, script_at

CONFIG = ".pre-commit-config.yaml"
TYPES_KEY, STAGES_KEY = "default_install_hook_types", "default_stages"
OLDER_NAMES = {"commit": "pre-commit", "push": "pre-push", "merge-commit": "pre-merge-commit"}
HOOKS: tuple[dict[str, Any], ...] = (
    {
        "id": "retro-guard",
        "name": "retro guard",
        "entry": "retro guard files --",
        "language": "system",
        "always_run": True,
        "require_serial": True,
        "verbose": True,  # or warnings would be hidden
        "types": [],  # symbolic links and submodules too
        "stages": ["pre-commit", "pre-merge-commit", "pre-push", "manual"],
    },
    {
        "id": "retro-guard-message",
        "name": "retro guard (message)",
        "entry": "retro guard --message",
        "language": "system",
        "always_run": True,
        "verbose": True,
        "stages": ["commit-msg"],
    },
)


def offer(repo: Repo, user: User) -> str | None:
    """The config's text with the guard's hooks added; None if there is no config, or it has them."""
    text = _read(repo)
    if text is None:
        return None
    root = _parse(text)
    missing = [hook for hook in HOOKS if hook["id"] not in _stages_by_id(root)]
    if not missing:
        return None
    newline = "\r\n" if "\r\n" in text else "\n"
    new_types = _types_to_add(repo, user, root)
    text = _with_hooks(text, root, missing, newline)
    return _with_types(text, new_types, newline) if new_types else text


def install_types(repo: Repo) -> list[str]:
    """The hooks that `pre-commit install` sets up."""
    return _install_types(_parse(_read(repo) or ""))


def guarded_stages(repo: Repo) -> set[str]:
    """The stages at which the config runs the guard."""
    text = _read(repo)
    listed = _stages_by_id(_parse(text)) if text else {}
    hooks = (hook for hook in HOOKS if hook["id"] in listed)
    return {stage for hook in hooks for stage in listed[hook["id"]] or hook["stages"]}


def _read(repo: Repo) -> str | None:
    path = inside(repo.root, CONFIG)
    return path.read_bytes().decode("utf-8", "surrogateescape") if path.is_file() else None


def _compose(text: str) -> Any:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        return YAML(typ="base", pure=True).compose(text.encode("utf-8", "replace").decode())
    except (YAMLError, RecursionError):
        return None


def _parse(text: str) -> Any:
    root = _compose(text)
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


def _stages(node: Any, key: str = "stages") -> list[str]:
    return [OLDER_NAMES.get(str(stage.value), str(stage.value)) for stage in _items(_get(node, key))]


def _stages_by_id(root: Any) -> dict[str, list[str]]:
    hooks = [hook for source in _items(_get(root, "repos")) for hook in _items(_get(source, "hooks"))]
    return {_value(hook, "id"): _stages(hook) for hook in hooks}


def _value(node: Any, key: str) -> str:
    found = _get(node, key)
    return str(found.value) if found is not None else ""


def _install_types(root: Any) -> list[str]:
    return _stages(root, TYPES_KEY) or ["pre-commit"]


def _types_to_add(repo: Repo, user: User, root: Any) -> list[str]:
    """Those of git's hooks that can be set up for the guard without waking one of the team's."""
    folder, present = hooks_folder(repo), _install_types(root)
    # A type that was set up by hand runs the team's hooks here, so `default_stages` could not leave it out.
    by_hand = [name for name in NAMES if name not in present and FRAMEWORK_MARK in script_at(folder / name)]
    if root.flow_style or (by_hand and not _stages(root, STAGES_KEY)):
        return []
    taken = {*present, *_stages(root, STAGES_KEY)}
    for source in _items(_get(root, "repos")):
        for hook in _items(_get(source, "hooks")):
            if not _value(hook, "id").startswith("retro-guard"):
                taken.update(_stages(hook) or _published_stages(user, source, _value(hook, "id")))
    return [name for name in NAMES if name not in taken]


def _published_stages(user: User, source: Any, hook_id: str) -> Sequence[str]:
    """What a hook's own manifest names, which `default_stages` does not override. Any, if that is unknown."""
    if _value(source, "repo") in ("local", "meta"):
        return []
    store = Path(user.env.get("PRE_COMMIT_HOME") or user.cache.parent / "pre-commit").absolute()
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"{(store / 'db.db').as_uri()}?mode=ro", uri=True)) as db,
    ):
        wanted = (_value(source, "repo"), _value(source, "rev"))
        for (clone,) in db.execute("SELECT path FROM repos WHERE repo = ? AND ref = ?", wanted):
            for hook in _items(_compose(script_at(Path(clone, ".pre-commit-hooks.yaml")))):
                if _value(hook, "id") == hook_id:
                    return _stages(hook)
    return NAMES


def _with_types(text: str, new_types: list[str], newline: str) -> str:
    root = _parse(text)
    present = _install_types(root)
    if not _stages(root, STAGES_KEY):
        # A hook with no `stages` would run at every type that is set up.
        text = _with_list(text, STAGES_KEY, [*present, "manual"], newline)
    return _with_list(text, TYPES_KEY, [*present, *new_types], newline)


def _with_list(text: str, key: str, names: list[str], newline: str) -> str:
    """Make a top-level list hold `names`, which start with those that it holds now."""
    root = _parse(text)
    node = _get(root, key)
    if node is None:
        start = _repos_key(root)
        return (
            f"{text[:start]}{key}: [{', '.join(names)}]{newline}{' ' * root.start_mark.column}{text[start:]}"
        )
    items = _items(node)
    if not items:
        return f"{text[: node.start_mark.index]} [{', '.join(names)}]{text[node.end_mark.index :]}"
    if node.flow_style:
        end, lead = items[-1].end_mark.index, ", "
    else:
        end = items[-1].end_mark.index + len(re.split(r"\r?\n", text[items[-1].end_mark.index :])[0])
        lead = f"{newline}{' ' * node.start_mark.column}- "
    return text[:end] + "".join(lead + name for name in names[len(items) :]) + text[end:]


def _with_hooks(text: str, root: Any, hooks: list[dict[str, Any]], newline: str) -> str:
    repos = _get(root, "repos")
    if _items(repos) and repos.flow_style:
        offset = repos.value[-1].end_mark.index
        return f"{text[:offset]}, {json.dumps({'repo': 'local', 'hooks': hooks})}{text[offset:]}"
    if _items(repos):
        offset, indent = _end_of_list(text, repos), repos.start_mark.column
    else:
        line_end = (text + "\n").index("\n", key := _repos_key(root))
        line = re.sub(r":[ \t]*(?:\[[ \t]*\]|null|~)", ":", text[key:line_end], count=1)
        text = text[:key] + line + text[line_end:]
        offset, indent = key + len(line) + 1, root.start_mark.column + 2
    head = text[:offset] if text[:offset].endswith("\n") else text[:offset] + newline
    return head + "".join(" " * indent + line + newline for line in _block(hooks)) + text[offset:]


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
