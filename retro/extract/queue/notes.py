"""What the hook does while the agent waits: note a log's path. It imports nothing heavy."""

import os
import time
from pathlib import Path

from retro.core.records.user import User
from retro.core.store import QUEUE


def queue_folder(user: User) -> Path:
    return QUEUE.path(user)


def leave_note(user: User, log: Path, project: str) -> None:
    """Each note has a name of its own, so that no lock can hold the hook up."""
    path = QUEUE.folder(user, "notes/") / f"{time.time_ns()}-{os.getpid()}.json"
    QUEUE.write_file(path, {"log": str(log), "project": project})


def notes(user: User) -> list[Path]:
    return sorted(queue_folder(user).glob("notes/*.json"))
