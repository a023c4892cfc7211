"""What the hook does while the agent waits: note a log's path. It imports nothing heavy."""

import os
import time
from pathlib import Path

from retro.core.records.user import User
from retro.core.store import write_json


def queue_folder(user: User) -> Path:
    return user.state / "queue"


def leave_note(user: User, log: Path, project: str) -> None:
    """Each note has a name of its own, so that no lock can hold the hook up."""
    folder = queue_folder(user) / "notes"
    for private in (user.state, folder.parent, folder):
        private.mkdir(mode=0o700, parents=True, exist_ok=True)
    note = {"format": 1, "log": str(log), "project": project}
    write_json(folder / f"{time.time_ns()}-{os.getpid()}.json", note)


def notes(user: User) -> list[Path]:
    return sorted(queue_folder(user).glob("notes/*.json"))
