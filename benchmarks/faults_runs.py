"""Running retro so that a fault can strike at a chosen point of its work."""

import os
import pkgutil
import signal
import sqlite3
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import retro
from retro.cli.main import main as retro_main

LIBRARIES = ("filelock", "ruamel.yaml", "regex")
CHANGES = ("subprocess.Popen", "os.rename", "os.remove", "os.mkdir", "os.rmdir")
STATEMENTS = ("BEGIN", "CREATE", "COMMIT")
STEP_MARK = "\x1e"


class Fault(NamedTuple):
    step: int = 0
    strike: Callable[[], object] = lambda: None


class Ended(NamedTuple):
    code: int
    said: str
    steps: int
    seconds: float


def import_everything() -> None:
    """So that a fork has no start-up left, and every fault falls in the work itself."""
    modules = (found.name for found in pkgutil.walk_packages(retro.__path__, "retro."))
    for name in (*LIBRARIES, *modules):
        if not name.endswith(("__main__", ".api")):
            import_module(name)


class Run:
    """retro in a fork, with a process group of its own."""

    def __init__(self, folder: Path, words: Sequence[str], fault: Fault | None = None) -> None:
        # A pipe needs no room on the disk.
        self._output, sink = os.pipe()
        self._began = time.perf_counter()
        self._child = os.fork()
        if not self._child:
            _be_retro(folder, words, fault or Fault(), sink)
        os.close(sink)

    def kill_after(self, seconds: float) -> "Run":
        time.sleep(seconds)
        with suppress(ProcessLookupError):
            os.killpg(self._child, signal.SIGKILL)
        return self

    def wait(self) -> Ended:
        with open(self._output, encoding="utf-8", errors="replace") as output:
            said = output.read()
        code = os.waitstatus_to_exitcode(os.waitpid(self._child, 0)[1])
        seconds = time.perf_counter() - self._began
        return Ended(code, said.replace(STEP_MARK, ""), said.count(STEP_MARK), seconds)


def _be_retro(folder: Path, words: Sequence[str], fault: Fault, sink: int) -> None:
    code = 70  # for an exception that got past retro
    try:
        os.setsid()
        os.chdir(folder)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(sink, 1)
        os.dup2(sink, 2)
        sys.stdout, sys.stderr = (os.fdopen(stream, "w", 1, "utf-8") for stream in (1, 2))
        tempfile.tempdir = None
        sys.argv = ["retro", *words]
        _Steps(fault).watch()
        code = retro_main()
    finally:
        os._exit(code)


class _Steps:
    """A step is the moment before a file changes, a program starts, or a transaction begins or ends."""

    def __init__(self, fault: Fault) -> None:
        self.fault = fault
        self.taken = 0
        self.connect = sqlite3.connect

    def watch(self) -> None:
        sys.addaudithook(self.on_event)
        sqlite3.connect = self.traced_connection

    def take(self) -> None:
        os.write(2, STEP_MARK.encode())
        self.taken += 1
        if self.taken == self.fault.step:
            self.fault.strike()

    def on_event(self, event: str, args: tuple[Any, ...]) -> None:
        opens_to_write = event == "open" and not isinstance(args[0], int) and args[2] & os.O_CREAT
        if event in CHANGES or opens_to_write:
            self.take()

    def traced_connection(self, *args: Any, **options: Any) -> sqlite3.Connection:
        connection = self.connect(*args, **options)
        connection.set_trace_callback(lambda statement: statement.startswith(STATEMENTS) and self.take())
        return connection
