"""A checkout's checks, kept parsed: the pre-tool-use hook has no time for YAML or git."""

import contextlib
import os
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from retro.core.records.user import User
from retro.core.store import PARSED_CHECKS
from retro.memory.checks.check import Check

CONFIG_NAMES = (".retro.yaml", ".retro.local.yaml")


def checkout_of(folder: Path) -> Path | None:
    return next((place for place in (folder, *folder.parents) if (place / ".git").exists()), None)


def cached_checks(user: User, root: Path, locate: Callable[[], tuple[Path, str]]) -> tuple[list[Check], str]:
    """The checks, and the configured base branch.

    `locate` reads the config for the checks' folder and that branch, only when a file has changed.
    """
    # The first release keeps its own copy, without the kinds that it does not know, under another name.
    key = f"{zlib.crc32(os.fsencode(root)):08x}-2.json"
    kept = PARSED_CHECKS.read(user, key)
    with contextlib.suppress(OSError, KeyError, TypeError):
        if kept["stamp"] == _stamp(user, root, kept["folder"]):
            return [Check(*fields) for fields in kept["checks"]], kept["base"]
    from retro.memory.checks.files import read_checks

    folder, base = locate()
    stamp = _stamp(user, root, str(folder))
    checks = read_checks(folder).checks
    PARSED_CHECKS.write(user, {"folder": str(folder), "stamp": stamp, "checks": checks, "base": base}, key)
    return checks, base


def _stamp(user: User, root: Path, folder: str) -> list[Any]:
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    paths = [os.path.join(folder, name) for name in names]
    paths += [str(user.config / "config.yaml"), *(str(root / name) for name in CONFIG_NAMES)]
    states = ((path, os.stat(path)) for path in paths if os.path.exists(path))
    return [
        str(root),
        *([path, state.st_size, state.st_mtime_ns, state.st_ctime_ns] for path, state in states),
    ]
