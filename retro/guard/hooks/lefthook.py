"""The guard in lefthook's config. lefthook moves away any other script from a hook that it manages."""

import re
from collections.abc import Sequence
from pathlib import Path

from retro.core.errors import Exit, RetroError
from retro.core.git.repo import Repo
from retro.guard.hooks.scripts import GUARD_SCRIPT_PATH, NAMES, script_at

MARK = "call_lefthook"  # in each script that lefthook writes
EXTENSION = ".lefthook/retro-guard.yml"
STEMS = ("lefthook", ".lefthook", ".config/lefthook")
SUFFIXES = (".yml", ".yaml", ".toml", ".json", ".jsonc")
HEADER = "# Written by `retro guard install`, and runs in the clones where that was run.\n"
# lefthook skips a command where it sees no changed file, as in a push of a secret that was added and
# then removed. One with a list of files of its own always runs.
COMMAND = """\
{name}:
  commands:
    retro-guard:
      files: echo {extension}
      run: ': {{files}}; guard="{script}"; test ! -f "$guard" || sh "$guard" {name}{argument}'
"""


def _configs(repo: Repo, ending: str = "") -> list[Path]:
    paths = (repo.root / f"{stem}{ending}{suffix}" for stem in STEMS for suffix in SUFFIXES)
    return [path for path in paths if path.is_file()]


def managed_hooks(repo: Repo, hooks: Path) -> list[str]:
    """Only these go through lefthook: naming another would make it displace whatever script is there."""
    configs = _configs(repo)[:1] + _configs(repo, "-local")[:1]
    if not configs:
        return []
    text = "\n".join(map(script_at, [*configs, repo.root / EXTENSION])).replace("\ufeff", "")
    managed = []
    for name in NAMES:
        is_configured = re.search(rf"""(?m)^(?:\[*["']?{name}["']?[:.\]]|[\s{{]*"{name}"\s*:)""", text)
        if is_configured or MARK in script_at(hooks / name):
            managed.append(name)
    return managed


def extending_config(repo: Repo) -> Path:
    """The config that names the extension. The team's serves every worktree, so it is the first choice."""
    for configs in (_configs(repo), _configs(repo, "-local")):
        if configs and configs[0].suffix in (".yml", ".yaml"):
            return configs[0]
    if configs:
        raise _cannot_extend(configs[0].name)
    return repo.root / "lefthook-local.yml"


def all_configs(repo: Repo) -> list[Path]:
    return _configs(repo) + _configs(repo, "-local")


def is_extended(repo: Repo) -> bool:
    return any(EXTENSION in script_at(path) for path in all_configs(repo))


def has_guard(repo: Repo, name: str) -> bool:
    return f"\n{name}:" in script_at(repo.root / EXTENSION) and is_extended(repo)


def extension_text(names: Sequence[str]) -> str:
    text = HEADER
    for name in names:
        argument = ' "{1}"' if name == "commit-msg" else ""
        text += COMMAND.format(name=name, extension=EXTENSION, script=GUARD_SCRIPT_PATH, argument=argument)
        if name == "pre-push":
            text += "      use_stdin: true\n"
    return text


def with_extension(text: str, file_name: str) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    key = re.search(r"""(?m)^\ufeff?["']?extends["']?:""", text)
    if not key:
        gap = newline if text and not text.endswith("\n") else ""
        return f"{text}{gap}extends: [{EXTENSION}]{newline}"
    first_item = re.compile(r"[ \t]*\[|(?:[ \t]*(?:#.*)?\r?\n)+(?=( *)- )").match(text, key.end())
    if not first_item:
        raise _cannot_extend(file_name)
    item = f"{EXTENSION}, " if first_item[1] is None else f"{first_item[1]}- {EXTENSION}{newline}"
    return text[: first_item.end()] + item + text[first_item.end() :]


def without_extension(text: str) -> str:
    path = re.escape(EXTENSION)
    return re.sub(rf"(?m)^(?:extends: \[{path}\]| *- {path})\r?\n|{path}, ", "", text)


def _cannot_extend(file_name: str) -> RetroError:
    hint = f"Add {EXTENSION} to its `extends` list yourself, then run `retro guard install` again."
    return RetroError(f"retro cannot add the guard to {file_name}", hint, Exit.USAGE)
