"""The `changed-with` check: a branch that changes some files must also change others."""

from collections.abc import Sequence

from retro.core.git.changes import ChangedFile
from retro.memory.checks.check import Check
from retro.memory.checks.globs import is_listed


def triggering_paths(check: Check, changes: Sequence[ChangedFile]) -> list[str]:
    """The changed files that call for a companion."""
    paths = [change.path for change in changes if is_listed(change.path, check.paths)]
    return [path for path in paths if not is_listed(path, check.requires)]


def unaccompanied_paths(check: Check, changes: Sequence[ChangedFile]) -> list[str]:
    """Empty where the check passes. Deleting a companion is not providing one."""
    if any(is_listed(change.path, check.requires) and not change.deleted for change in changes):
        return []
    return triggering_paths(check, changes)
