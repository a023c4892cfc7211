"""What the benchmarks share: options, a sealed repository, and measuring a command."""

import argparse
import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

RETRO = str(Path(sys.executable).with_name("retro"))
CARRIED = ("HF_", "SSL_", "REQUESTS_CA", "CURL_CA")
MODEL_CACHE = os.environ.get("RETRO_TEST_CACHE", str(Path(__file__).parent.parent / ".models_cache"))


class Usage(NamedTuple):
    cpu: float  # seconds, summed over threads and child processes
    wall: float
    mib: float  # the largest process's peak
    code: int
    out: str


class Sandbox(NamedTuple):
    home: Path
    repo: Path
    env: dict[str, str]

    def git(self, *args: str, stdin: bytes = b"") -> str:
        done = subprocess.run(
            ["git", *args], cwd=self.repo, env=self.env, input=stdin, capture_output=True, check=True
        )
        return done.stdout.decode().strip()

    def commit(self, files: Mapping[str, str], message: str = "change") -> None:
        for name, text in files.items():
            (self.repo / name).parent.mkdir(parents=True, exist_ok=True)
            (self.repo / name).write_text(text, "utf-8")
        self.git("add", "-Af")
        self.git("commit", "-q", "--allow-empty", "-m", message)

    def measure(self, command: Sequence[str], stdin: str = "", runs: int = 1) -> Usage:
        """The run with the median CPU time."""
        usages = [self._measure_once(command, stdin) for _ in range(runs)]
        median = statistics.median_low(usage.cpu for usage in usages)
        return next(usage for usage in usages if usage.cpu == median)

    def bare_python(self) -> float:
        return self.measure([sys.executable, "-c", "pass"], runs=15).cpu

    def _measure_once(self, command: Sequence[str], stdin: str) -> Usage:
        with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as out:
            source.write(stdin.encode())
            source.seek(0)
            start = time.perf_counter()
            child = subprocess.Popen(
                command, cwd=self.repo, env=self.env, stdin=source, stdout=out, stderr=subprocess.DEVNULL
            )
            _, status, used = os.wait4(child.pid, 0)
            wall = time.perf_counter() - start
            child.returncode = os.waitstatus_to_exitcode(status)
            out.seek(0)
            return Usage(
                used.ru_utime + used.ru_stime,
                wall,
                used.ru_maxrss / 1024,
                child.returncode,
                out.read().decode(),
            )


def options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--data", type=Path, default=os.environ.get("RETRO_TEST_DATA"), help="folder of data archives"
    )
    parser.add_argument("--scale", type=int, default=1, help="1 for the usual size, 10 for ten times it")
    return parser


@contextmanager
def sandbox(models: bool = False) -> Iterator[Sandbox]:
    """An empty repository and a scratch HOME. With no `models`, retro works on words alone."""
    with tempfile.TemporaryDirectory(prefix="retro-benchmark-") as folder:
        home, repo = Path(folder, "home"), Path(folder, "app")
        home.mkdir()
        repo.mkdir()
        (home / ".gitconfig").write_text("[user]\nname = Test Person\nemail = test@example.com\n")
        env = {
            name: value
            for name, value in os.environ.items()
            if name.startswith(CARRIED) or name.upper().endswith("_PROXY")
        }
        env |= {"HOME": str(home), "LANG": "C.UTF-8", "GIT_CONFIG_NOSYSTEM": "1"}
        env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        env |= {"XDG_CACHE_HOME": MODEL_CACHE} if models else {"HF_HUB_OFFLINE": "1"}
        box = Sandbox(home, repo, env)
        box.git("init", "-q", "-b", "main")
        yield box


@contextmanager
def unpacked(data: Path | None, name: str) -> Iterator[Path | None]:
    """The archive's folder; or None, with the reason printed."""
    if data is None or not (archive := data / f"{name}.tar.xz").exists():
        print(f"skipped: needs --data with a folder that holds {name}.tar.xz")
        yield None
        return
    with tempfile.TemporaryDirectory(prefix="retro-data-") as folder, tarfile.open(archive) as tar:
        tar.extractall(folder, filter="data")
        yield Path(folder, name)


def figure(name: str, value: object, target: str = "") -> None:
    shown = f"{value:.3g}" if isinstance(value, float) else value
    print(f"{name:<68} {shown}" + (f"  (target: {target})" if target else ""), flush=True)
