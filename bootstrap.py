"""Run retro, or its tests, from this clone. It needs only Python and git, and keeps to `.venv`.

usage: python3 bootstrap.py demo            (or any other retro command)
       python3 bootstrap.py test [pytest options]
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extras: str) -> None:
    """Once for each state of pyproject.toml and each place of the clone."""
    state = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT) + extras.encode())
    stamp = ENVIRONMENT / f"installed-{state.hexdigest()[:16]}"
    if stamp.exists():
        return
    print(f"Installing into {ENVIRONMENT} ...", file=sys.stderr)
    try:
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
        pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*pip, "--editable", f".{extras}"], cwd=ROOT, check=True, stdout=sys.stderr)
    except subprocess.CalledProcessError:
        sys.exit("The installation failed. Check the network, and that Python has its venv and pip modules.")
    stamp.touch()


def main(words: list) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 (this script is what an older Python meets first)
        sys.exit("retro needs Python 3.11 or newer.")
    if not words:
        sys.exit(__doc__)
    if words[0] == "test":
        install("[test]")
        parallel = ["--numprocesses=auto", "--dist=worksteal"]
        return subprocess.call([PYTHON, "-m", "pytest", *parallel, *words[1:]], cwd=ROOT)
    install("")
    return subprocess.call([PYTHON, "-P", "-m", "retro", *words])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
