"""How fast logs are read, against `json.loads` on each line, and how well their counts match."""

import json
import os
import re
import sys
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import cycle
from pathlib import Path

from benchmarks.harness import RETRO, Sandbox, figure, options, sandbox, unpacked

MB = 1_000_000
MOMENTS = [RETRO, "moments", "--any-project", "--since", "all", "--json"]
BASELINE = """
import json, pathlib
for path in pathlib.Path.home().rglob("*.jsonl"):
    with open(path, "rb") as file:
        for line in file:
            json.loads(line)
"""
UUID_START = re.compile(rb"\b[0-9a-f]{8}(?=-[0-9a-f]{4}-)")
DAY = re.compile(rb'(?<="timestamp":")\d{4}-\d\d-\d\d')
RUNS = 5


def copies(home: Path, most_bytes: int | None = None) -> Iterator[tuple[Path, bytes]]:
    """The real logs, over and over. Each round has new ids and days, so that none passes for a fork."""
    logs = [path for path in sorted(home.rglob("*.jsonl")) if path.stat().st_size > 10_000]
    for number, path in enumerate(cycle(logs), 1):
        data = path.read_bytes()
        if most_bytes:
            data = b"".join(_lines_up_to(data, most_bytes))
        day = f"{datetime.now(UTC) - timedelta(days=2 + number // len(logs)):%Y-%m-%d}".encode()
        name = _renumbered(os.fsencode(path.relative_to(home)), number // len(logs) + 1)
        yield Path(os.fsdecode(name)), DAY.sub(day, _renumbered(data, number // len(logs) + 1))


def _renumbered(data: bytes, salt: int) -> bytes:
    return UUID_START.sub(lambda found: b"%08x" % (int(found[0], 16) ^ salt), data)


def _lines_up_to(data: bytes, size: int) -> Iterator[bytes]:
    for line in data.splitlines(keepends=True):
        if (size := size - len(line)) < 0:
            return
        yield line


def fill(box: Sandbox, source: Path, size: int, most_bytes: int | None = None) -> int:
    """Write logs of `size` bytes in all, and return how many."""
    files = 0
    for name, data in copies(source, most_bytes):
        target = box.home / name
        if target.exists():
            target = target.with_name(f"{target.stem}-{files}.jsonl")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(data)
        files, size = files + 1, size - len(data)
        if size <= 0:
            break
    return files


def hundred_megabytes(source: Path) -> float:
    with sandbox() as box:
        files = fill(box, source, 100 * MB)
        # In turns, so that a busy machine slows both alike.
        pairs = [(box.measure([sys.executable, "-c", BASELINE]), box.measure(MOMENTS)) for _ in range(RUNS)]
        plain, used = sorted(pairs, key=lambda pair: pair[1].cpu / pair[0].cpu)[RUNS // 2]
        assert used.code == 0
        figure(f"100 MB in {files} files: moments found", len(json.loads(used.out)["moments"]))
        figure("  json.loads on each line, CPU s", plain.cpu)
        figure("  retro moments, CPU s", used.cpu)
        figure("  ratio", used.cpu / plain.cpu, "2.5")
        figure("  peak MiB", used.mib)
        return used.cpu


def gigabyte(source: Path, small_cpu: float) -> None:
    with sandbox() as box:
        files = fill(box, source, 1000 * MB, most_bytes=1_100_000)
        window = [RETRO, "sessions", "--hours", "4", "--json"]
        figure(
            f"1 GB in {files} files: a 4-hour window, all just copied, s",
            box.measure(window, runs=3).wall,
            "1",
        )
        for path in box.home.rglob("*.jsonl"):
            os.utime(path, (time.time() - 86_400,) * 2)
        figure("  a 4-hour window, files dated as written, s", box.measure(window, runs=3).wall, "1")
        used = box.measure(MOMENTS)
        assert used.code == 0
        figure("  retro moments, CPU s", used.cpu)
        figure("  as a multiple of 100 MB", used.cpu / small_cpu, "11")
        figure(f"  wall s, on {os.cpu_count()} cores", used.wall)
        figure("  peak MiB of the largest process", used.mib, "200")


def limits() -> None:
    start = b'{"type":"user","sessionId":"s","cwd":"/app","message":{"content":"hello"}}\n'
    with sandbox() as box:
        for name, piece, times in (
            ("a line of 400 MB", b"x" * MB, 400),
            ("10 million levels", b"[" * MB, 10),
        ):
            with open(path := box.home / "odd.jsonl", "wb") as file:
                file.writelines([start, b'{"type":"user","other":', *[piece] * times, b"\n", start])
            used = box.measure([RETRO, "moments", str(path), "--json"])
            report = json.loads(used.out)
            assert report["unreadable"] or report["unparseable"]
            figure(f"{name}: CPU s, peak MiB", f"{used.cpu:.2f}, {used.mib:.0f}")


def totals(data: Path) -> None:
    facts = [json.loads(line) for line in (data / "facts.jsonl").read_text("utf-8").splitlines()]
    wanted = {str(data / "home" / row["file"]): row for row in facts if row["human_messages"]}
    with sandbox() as box:
        sessions = json.loads(box.measure([RETRO, "sessions", *wanted, "--json"]).out)["sessions"]
    found = {session["path"]: session["totals"] for session in sessions}
    for count in sessions[0]["totals"]:
        off = sum(abs(found.get(path, {}).get(count, 0) - row[count]) for path, row in wanted.items())
        whole = sum(row[count] for row in wanted.values())
        figure(f"totals, {count}: off by {off} of {whole}", 1 - off / whole)


def main() -> None:
    args = options(__doc__).parse_args()
    limits()
    with unpacked(args.data, "transcripts") as data:
        if data:
            totals(data)
            small_cpu = hundred_megabytes(data / "home")
            if args.scale >= 10:
                gigabyte(data / "home", small_cpu)


if __name__ == "__main__":
    main()
