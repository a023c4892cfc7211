"""Run an agent's client in an empty folder, with a time limit and, where it needs one, a stand-in home."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from retro.agents.exchange import OWN_RUN_VARIABLE
from retro.agents.failure import timed_out
from retro.core.errors import RetroError
from retro.core.known_agents import REGISTRY
from retro.core.store import locked, remove_tree
from retro.core.workspace import Workspace

# These tie a client to the session that retro was started from.
PARENT_VARIABLES = (
    "CLAUDECODE",
    "CLAUDE_CODE_SSE_PORT",
    *(name for agent in REGISTRY for name in agent.session_variables),
)
TAIL_LINES = 3
SCRATCH_PREFIX = "retro-agent-"


class Finished(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def last_words(self) -> str:
        """The end of what it printed, without stack frames."""
        lines = (self.err.strip() or self.out).splitlines()
        said = [line for line in lines if line.strip() and not line.lstrip().startswith("at ")]
        return " ".join(said[-TAIL_LINES:])


def find_program(ws: Workspace, name: str) -> str | None:
    # A relative entry of PATH would let a cloned repository supply the client.
    folders = [folder for folder in ws.user.env.get("PATH", "").split(os.pathsep) if os.path.isabs(folder)]
    found = shutil.which(name, path=os.pathsep.join(folders))
    return found if found and os.path.isabs(found) else None


def require_program(ws: Workspace, name: str) -> str:
    program = find_program(ws, name)
    if program is None:
        raise RetroError(f"`{name}` is not on the PATH", "Install it, or use `--extractor builtin`.")
    return program


@contextmanager
def scratch() -> Iterator[Path]:
    """A private folder whose `work/` is the client's empty project."""
    with tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, ignore_cleanup_errors=True) as name:
        folder = Path(name)
        _remove_abandoned(beside=folder)
        with locked(folder):
            (folder / "work").mkdir()
            yield folder


def _remove_abandoned(beside: Path) -> None:
    """A run that was killed leaves its prompt behind. A live one holds its folder's lock."""
    for folder in beside.parent.glob(f"{SCRATCH_PREFIX}*"):
        with suppress(OSError, RetroError):
            if folder.lstat().st_uid == beside.stat().st_uid and (folder / "work").exists():
                with locked(folder, wait=0):
                    pass
                remove_tree(folder)


def run_client(
    ws: Workspace, command: Sequence[str], prompt: str, folder: Path, env: Mapping[str, str]
) -> Finished:
    name, *arguments = command
    inherited = {key: value for key, value in ws.user.env.items() if key not in PARENT_VARIABLES}
    # Files, not pipes: a grandchild that holds a pipe open would outlast the time limit.
    source, out, err = (folder / stream for stream in ("stdin", "stdout", "stderr"))
    source.write_bytes(prompt.encode("utf-8", "replace"))
    with source.open("rb") as stdin, out.open("wb") as stdout, err.open("wb") as stderr:
        child = subprocess.Popen(
            [require_program(ws, name), *arguments],
            cwd=folder / "work",
            env={**inherited, **env, "PWD": str(folder / "work"), OWN_RUN_VARIABLE: "1"},
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
        )
    try:
        code = child.wait(ws.config.agent.timeout_seconds)
    except subprocess.TimeoutExpired:
        raise timed_out(name, ws.config.agent.timeout_seconds) from None
    finally:
        _end(child)
    return Finished(code, out.read_text("utf-8-sig", "replace"), err.read_text("utf-8-sig", "replace"))


def _end(child: subprocess.Popen[bytes]) -> None:
    """End a client that still runs, with all that it started: the npm ones are wrappers."""
    if child.poll() is not None:
        return
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(child.pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
    child.wait()


def model_option(ws: Workspace) -> list[str]:
    return [f"--model={ws.config.agent.model}"] if ws.config.agent.model else []


def lend(files: Iterable[Path], stand_in: Path) -> bool:
    """Link a client's login and settings into its stand-in home; False where the system allows no links.

    Never a copy: a client that refreshes its login must write to the real file.
    """
    stand_in.mkdir(parents=True, exist_ok=True)
    try:
        for file in filter(Path.is_file, files):
            _link(file.resolve(), stand_in / file.name)
    except OSError:
        return False
    return True


def _link(real: Path, link: Path) -> None:
    try:
        link.symlink_to(real)
    except OSError:
        # Windows keeps symbolic links for administrators.
        link.hardlink_to(real)
