"""The guard in husky's scripts. husky rewrites git's hook files at every `npm install`, but never these."""

import re
from pathlib import Path

from retro.core.git.repo import Repo
from retro.guard.hooks.scripts import GUARD_SCRIPT_PATH, script_at

START = "# retro guard: runs in the clones where `retro guard install` was run."
END = "# End of retro guard."
SHEBANG = "#!/usr/bin/env sh\n"
BLOCK = rf"(?s){re.escape(START)}.*?{re.escape(END)}\r?\n?"
# husky 8 starts a script with a line that runs the whole script again.
OPENING = r"\ufeff?(?:#!.*\n)?(?:\s*(?:#.*\n\s*)*\. .*husky\.sh.*\n)?"
CHECK = 'sh "$retro_guard" {name} "$@" || exit'
# The rest of the script may read git's list of refs too.
CHECK_PUSH = """\
retro_refs=$(cat)
  printf '%s\\n' "$retro_refs" | sh "$retro_guard" pre-push "$@" || exit
  [ -z "$retro_refs" ] || exec <<RETRO_REFS
$retro_refs
RETRO_REFS"""


def scripts_folder(repo: Repo, hooks: Path) -> Path | None:
    """Where the team's scripts are, if husky runs this clone's hooks or will once it is installed."""
    if hooks.name == "_" and (hooks.parent.name == ".husky" or (hooks / "husky.sh").exists()):
        return hooks.parent
    if hooks.name == ".husky" or (hooks / "_/husky.sh").exists():
        return hooks
    waiting = hooks == repo.common_dir / "hooks" and (repo.root / ".husky").is_dir()
    return repo.root / ".husky" if waiting else None


def is_active(scripts: Path, hooks: Path) -> bool:
    return hooks.is_relative_to(scripts)


def has_guard(script: Path) -> bool:
    return START in script_at(script)


def is_shell(text: str) -> bool:
    return not text.startswith("#!") or re.match(r"#!.*\b(?:ba|da|z)?sh\b", text) is not None


def with_guard(text: str, name: str) -> str:
    """The guard goes first, since the team's lines may end in `exit` or `exec`, and set the exit code."""
    text = without_guard(text) or SHEBANG
    newline = "\r\n" if "\r\n" in text else "\n"
    check = CHECK_PUSH if name == "pre-push" else CHECK.format(name=name)
    block = (
        f'{START}\nretro_guard="{GUARD_SCRIPT_PATH}"\nif [ -f "$retro_guard" ]; then\n  {check}\nfi\n{END}\n'
    )
    opening = re.match(OPENING, text if text.endswith("\n") else text + newline)
    assert opening
    return opening[0] + block.replace("\n", newline) + text[opening.end() :]


def without_guard(text: str) -> str:
    """Empty where the script held nothing else."""
    rest = re.sub(BLOCK, "", text)
    return "" if rest == SHEBANG and rest != text else rest
