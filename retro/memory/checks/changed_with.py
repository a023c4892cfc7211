"""The `changed-with` check: a branch that changes some files must also change others."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from retro.core.git.changes import ChangedFile, changed_between, changed_in_work_tree, fork_point
from retro.core.git.repo import Repo
from retro.core.shell import Command, commands
from retro.memory.checks.check import Check, is_listed, matches, runs_elsewhere

BASE_OPTIONS = ("--base", "-B", "--target-branch")


def triggering_paths(check: Check, changes: Sequence[ChangedFile]) -> list[str]:
    """The changed files that call for a companion."""
    paths = [change.path for change in changes if is_listed(change.path, check.paths)]
    return [path for path in paths if not is_listed(path, check.requires)]


def unaccompanied_paths(check: Check, changes: Sequence[ChangedFile]) -> list[str]:
    """Empty where the check passes. Deleting a companion is not providing one."""
    if any(is_listed(change.path, check.requires) and not change.deleted for change in changes):
        return []
    return triggering_paths(check, changes)


def advice(check: Check, root: Path, base: str, script: Sequence[Command]) -> str:
    """What the agent must do before it runs the script. Empty where it may go on."""
    guarded = commands(check.subject)
    places = zip(script, runs_elsewhere(script, str(root)), strict=True)
    here = [command for command, elsewhere in places if not elsewhere]
    if not any(matches(wanted, command) for wanted in guarded for command in here):
        return ""
    repo = Repo(root, root / ".git", root / ".git")
    start = fork_point(repo, _named_base(script) or base)
    if start is None:
        return ""
    commits_too = any(matches(Command(("git", "commit")), command) for command in script)
    changes = changed_in_work_tree(repo, start) if commits_too else changed_between(repo, start, "HEAD")
    if commits_too:
        changes += [ChangedFile(path) for command in script for path in command.writes]
    alone = unaccompanied_paths(check, changes)
    if not alone:
        return ""
    wanted = " or ".join(f"`{glob}`" for glob in check.requires)
    return f"This branch changes {alone[0]}, and nothing in {wanted}. Add that, commit it, and try again."


def _named_base(script: Sequence[Command]) -> str:
    """A request may be for another branch than the default."""
    for command in script:
        if command.program in ("gh", "glab"):
            words = [part for word in command.words for part in word.split("=", 1)]
            for option, value in pairwise(words):
                if option in BASE_OPTIONS:
                    return value
    return ""
