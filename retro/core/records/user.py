"""What the command line knows of the person, and how lower layers reach them."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

Progress = Callable[[str, int, int], None]
"""Called with (task, done, total); `done == total` ends the task."""

Notify = Callable[[str], None]

Ask = Callable[[str], bool | None]
"""A yes-or-no question. None means that there is no terminal to ask on."""


class User(NamedTuple):
    name: str
    home: Path
    config: Path  # this and the next two are retro's own folders, which may not exist yet
    state: Path
    cache: Path
    env: Mapping[str, str]
