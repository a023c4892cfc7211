"""What the guard adds to a whole `git commit`, beside what gitleaks adds, measured in turns."""

import shutil
import statistics
from collections.abc import Mapping
from pathlib import Path

from benchmarks.harness import RETRO, Sandbox, figure, sandbox

GITLEAKS_HOOK = "#!/bin/sh\nexec gitleaks protect --staged --no-banner\n"
ROUNDS = 11


def _commit(box: Sandbox, hooks: str, options: tuple[str, ...], number: int) -> float:
    lines = (f"total_{number}_{row} = price_{row} * amount + shipping  # line {row}\n" for row in range(20))
    (box.repo / "app.py").write_text("".join(lines))
    box.git("add", "app.py")
    usage = box.measure(("git", "-c", f"core.hooksPath={hooks}", "commit", "-qm", "Add the totals", *options))
    if usage.code:
        raise SystemExit(f"git commit exited {usage.code} with the hooks in {hooks}")
    return usage.cpu


def measure(logs: Path) -> None:
    with sandbox() as box:
        shutil.copytree(logs, box.home, dirs_exist_ok=True)
        box.commit({"README.md": "# App\n"})
        _compare(box)


def _compare(box: Sandbox) -> None:
    if not shutil.which("gitleaks", path=box.env["PATH"]):
        print("skipped: gitleaks is not installed")
        return
    box.measure((RETRO, "guard", "install"))
    box.git("config", "core.editor", "true")
    (box.repo / ".git/gitleaks").mkdir()
    (box.repo / ".git/gitleaks/pre-commit").write_text(GITLEAKS_HOOK)
    (box.repo / ".git/gitleaks/pre-commit").chmod(0o755)
    ways: Mapping[str, tuple[str, tuple[str, ...]]] = {
        "no hook": (".git/none", ()),
        "gitleaks": (".git/gitleaks", ()),
        "commit -m": (".git/hooks", ()),
        "commit with an editor": (".git/hooks", ("--edit",)),
    }
    times: dict[str, list[float]] = {name: [] for name in ways}
    for number in range(ROUNDS * len(ways)):
        name = list(ways)[number % len(ways)]
        times[name].append(_commit(box, *ways[name], number))
    bare = statistics.median(times.pop("no hook"))
    added = {name: statistics.median(taken) - bare for name, taken in times.items()}
    rival = added.pop("gitleaks")
    figure("gitleaks adds to a 20-line commit, CPU s", rival)
    for name, cpu in added.items():
        figure(f"The guard adds to a {name}, CPU s", cpu)
        figure("  times gitleaks", cpu / rival, "2.5 or less")
