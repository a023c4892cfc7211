"""CPU time of the guard, on real logs multiplied so that no copy repeats another's words."""

import random
import re
import shutil
import string
import sysconfig
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import count
from pathlib import Path

from benchmarks.harness import RETRO, Sandbox, Usage, figure, sandbox

GUARD = (RETRO, "guard")
GITLEAKS = ("gitleaks", "protect", "--staged", "--no-banner")
JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')
# What readers go by keeps its spelling: one-word strings, escapes, tags, commands and markers.
STRUCTURE = re.compile(r"\\u[0-9a-fA-F]{4}|\\.|</?[\w-]+|\b(?:cmd|command|workdir)\b|([a-z]{3,})")
KEPT_STRINGS = ("/", "[", "#", "The user", "This session", "Caveat", "Base directory")
COMMAND_FIELDS = ('"command":', '"arguments":', '"cmd":')


def _template(text: str) -> list[str]:
    """A log cut so that the odd pieces are the words of its prose, code and output."""
    pieces, position = [], 0
    for value in JSON_STRING.finditer(text):
        lead = text[max(0, value.start() - 14) : value.start()].rstrip()
        if " " not in value[0] or value[0][1:].startswith(KEPT_STRINGS) or lead.endswith(COMMAND_FIELDS):
            continue
        for word in STRUCTURE.finditer(text, value.start(), value.end()):
            if word[1]:
                pieces += [text[position : word.start()], word[1]]
                position = word.end()
    return [*pieces, text[position:]]


def _respelled(pieces: list[str], seed: int) -> str:
    letters = random.Random(seed).sample(string.ascii_lowercase, 26)
    cipher = str.maketrans(string.ascii_lowercase, "".join(letters))
    copy = list(pieces)
    copy[1::2] = " ".join(pieces[1::2]).translate(cipher).split()
    return "".join(copy)


def _copies(source: Path) -> Iterator[tuple[Path, str]]:
    logs = [path for path in sorted(source.glob(".*/**/*.json*")) if not path.name.endswith(".meta.json")]
    templates = {path.relative_to(source): _template(path.read_text("utf-8")) for path in logs}
    for seed in count():
        for path, pieces in templates.items():
            yield path.with_stem(f"{path.stem}-{seed}"), _respelled(pieces, seed)


def _fill(home: Path, source: Path, size: int) -> tuple[int, int]:
    copies, written, files = _copies(source), 0, 0
    while written < size:
        path, text = next(copies)
        (home / path).parent.mkdir(parents=True, exist_ok=True)
        written += (home / path).write_bytes(text.encode())
        files += 1
    return written, files


def _stage(box: Sandbox, name: str, text: str) -> None:
    box.git("reset", "-q", "--hard")
    (box.repo / name).write_text(text, "utf-8")
    box.git("add", name)


def _guard(box: Sandbox, runs: int, *words: str, codes: tuple[int, ...] = (0,)) -> Usage:
    usage = box.measure((*GUARD, *words), runs=runs)
    if usage.code not in codes:
        raise SystemExit(f"retro guard exited {usage.code}: {usage.out}")
    return usage


def _rival(box: Sandbox, name: str, command: tuple[str, ...], runs: int) -> float | None:
    if not shutil.which(command[0], path=box.env["PATH"]):
        print(f"skipped: {command[0]} is not installed")
        return None
    cpu = box.measure(command, runs=runs).cpu
    figure(f"  {name}, CPU s", cpu)
    return cpu


def _source_code(size: int) -> str:
    """Python's standard library, as a large honest file."""
    text = ""
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")) * 2:
        text += path.read_text("utf-8")
        if len(text) >= size:
            break
    return text[:size]


def _build(box: Sandbox, size: int) -> None:
    built = _guard(box, 1)
    index = sum(path.stat().st_size for path in (box.home / ".local/state/retro").iterdir())
    figure("Building the index, MB per CPU s", size / 1e6 / built.cpu, "20 or more")
    figure("  its size, % of the logs", 100 * index / size, "10 or less")
    figure("  peak memory, MiB", built.mib, "under 200")
    figure("Installing the hooks and compiling the secret rules, CPU s", _guard(box, 1, "install").cpu)


def _new_log(box: Sandbox, source: Path) -> None:
    longest = max(source.glob(".claude/projects/*/*.jsonl"), key=lambda path: path.stat().st_size)
    lines = _respelled(_template(longest.read_text("utf-8")), -1_000_000).encode()
    grown = next(
        path for path in sorted(box.home.glob(".claude/projects/*/*.jsonl")) if path.stat().st_size > 1e6
    )
    with grown.open("ab") as log:
        log.write(lines[: lines.index(b"\n", 1_000_000) + 1])
    figure("One check with 1 MB of new log, CPU s", _guard(box, 1).cpu, "under 1.5")


def measure(source: Path, size: int) -> None:
    with sandbox() as box:
        # In another process, since a child's peak memory starts at its parent's.
        with ProcessPoolExecutor(1) as pool:
            written, files = pool.submit(_fill, box.home, source, size).result()
        print(f"{written / 1e6:.0f} MB of logs in {files} files")
        box.commit({"README.md": "# App\n"})
        _build(box, written)
        _stage(box, "app.py", "count += 1\n" * 20)
        _new_log(box, source)
        token = "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=40))
        _stage(box, "app.py", f'build = "{token}"\n' + "count += 1\n" * 19)
        figure("One check with token-like text, CPU s", _guard(box, 5).cpu, "under 1.5")
        _stage(box, "large.py", _source_code(5_000_000))
        cpu = _guard(box, 3, codes=(0, 3)).cpu
        figure("A 5 MB staged file, CPU s", cpu)
        if rival := _rival(box, "gitleaks", GITLEAKS, 3):
            figure("  times gitleaks", cpu / rival, "2 or less")
