"""What the command line knows of the person, and how lower layers reach them."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

Progress = Callable[[str, int, int], None]
"""Called with (task, done, total); `done == total` ends the task."""

Waiting = Callable[[str], AbstractContextManager[object]]
"""Wraps one long step that cannot be counted, such as a model's call."""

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
