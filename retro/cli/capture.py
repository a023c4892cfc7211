"""The capturing hooks. Agents allow them a second or so, so the reading is done in the background."""

import argparse
import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from retro.agents.exchange import OWN_RUN_VARIABLE
from retro.cli.context import open_workspace
from retro.cli.user import current_user
from retro.core.config.load import SWITCHES
from retro.core.config.schema import Config
from retro.core.errors import RetroError
from retro.core.records.user import User
from retro.core.workspace import Spending, Workspace, read_config
from retro.extract.queue.notes import leave_note

MAX_PAYLOAD_BYTES = 1 << 20
# A container's end takes the worker with it, so a log that is quick to read is waited for.
QUICK_LOG_BYTES = 2 << 20
WAIT_SECONDS = 0.5


def note_session(args: argparse.Namespace) -> None:
    user = current_user()
    switch = user.env.get("RETRO_CAPTURE", "").strip().lower()
    if user.env.get(OWN_RUN_VARIABLE) or (switch and not (SWITCHES.get(switch) or switch == "1")):
        return
    log, project = _payload()
    if log.is_file() and (switch or _config(args, user, project).capture):
        leave_note(user, log.absolute(), project)
        _start_worker(user, WAIT_SECONDS if log.stat().st_size <= QUICK_LOG_BYTES else 0)


def _payload() -> tuple[Path, str]:
    """The log and the working folder. Anything but a hook's JSON names no file."""
    try:
        payload = json.loads(b"" if sys.stdin.isatty() else sys.stdin.buffer.read(MAX_PAYLOAD_BYTES))
        return Path(payload["transcript_path"]).expanduser(), str(payload.get("cwd") or "")
    except (ValueError, LookupError, TypeError, RecursionError):
        return Path(), ""


def _config(args: argparse.Namespace, user: User, project: str) -> Config:
    """A project whose own config is broken does not turn capture off."""
    with suppress(RetroError):
        return open_workspace(args, Path(project)).config
    return read_config(user, None, tuple(map(Path, args.config)))


def _start_worker(user: User, wait: float) -> None:
    detached = 0
    if sys.platform == "win32":
        detached = subprocess.DETACHED_PROCESS | subprocess.CREATE_NEW_PROCESS_GROUP
    worker = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        cwd=user.state,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=detached,
    )
    with suppress(subprocess.TimeoutExpired):
        worker.wait(wait)


if __name__ == "__main__":
    from retro.extract.queue.capture import settle

    settle(Workspace(current_user(), Config(), None, Spending()))
