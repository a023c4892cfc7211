"""How fast logs are read, against `json.loads` on each line, and how well their counts match."""

import json
import os
import re
import sys
import time
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import cycle
from pathlib import Path

from benchmarks.harness import RETRO, Sandbox, figure, options, sandbox, unpacked
from retro.sessions import catalog
from retro.sessions.log import Log
from retro.sessions.recorder import Recorder
from tests.support.logs import ClaudeLog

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
        rounds = number // len(logs) + 1
        day = f"{datetime.now(UTC) - timedelta(days=1 + rounds):%Y-%m-%d}".encode()
        name = Path(os.fsdecode(_renumbered(os.fsencode(path.relative_to(home)), rounds)))
        data = DAY.sub(day, _renumbered(path.read_bytes(), rounds))
        yield from ((name, part) for part in (_parts(data, most_bytes) if most_bytes else [data]))


def _renumbered(data: bytes, salt: int) -> bytes:
    return UUID_START.sub(lambda found: b"%08x" % (int(found[0], 16) ^ salt), data)


def _parts(data: bytes, size: int) -> Iterator[bytes]:
    """A long log as several, each under the log's first line, so that the mix of records stays the same."""
    first, start = data[: data.index(b"\n") + 1], 0
    while start < len(data):
        end = data.find(b"\n", start + size) + 1 or len(data)
        yield (first if start else b"") + data[start:end]
        start = end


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


def window(box: Sandbox, name: str) -> None:
    used = box.measure([RETRO, "sessions", "--hours", "4", "--json"], runs=3)
    figure(f"  {name}: CPU s, wall s", f"{used.cpu:.2f}, {used.wall:.2f}", "1")


def gigabyte(source: Path, small_cpu: float) -> None:
    with sandbox() as box:
        figure("1 GB: files", fill(box, source, 1000 * MB, most_bytes=850_000))
        window(box, "an empty 4-hour window, every file just copied")
        for path in box.home.rglob("*.jsonl"):
            os.utime(path, (time.time() - 86_400,) * 2)
        for _ in range(5):
            ClaudeLog(box.home, box.repo).user("Start").shell("make").save()
        window(box, "a 4-hour window with 5 sessions")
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


def own_words(teams: Path) -> None:
    """Of what the longest copy of each session sends in the person's name, how much is their words."""
    longest: dict[str, Path] = {}
    for log in sorted(teams.glob("projects/*/checkpoints/*/*/*/full.jsonl"), key=os.path.getsize):
        longest[json.loads(log.with_name("metadata.json").read_bytes())["session_id"][-36:]] = log
    counts, characters = Counter[str](), Counter[str]()
    for log in longest.values():
        ref = catalog.describe(Log(log, data=log.read_bytes(), written=time.time()))[0].ref
        out = Recorder(ref, output_limit=2)
        catalog.reader_for(ref.agent).read(reading := Log(log, data=log.read_bytes()), out)
        session = out.session(reading)
        for event in session.set_aside:
            counts[event.carrier] += 1
            characters[event.carrier] += len(event.text)
        for event in (event for event in session.events if event.kind == "human"):
            counts.update(["kept", *(["with a paste"] if event.whole else [])])
            characters["kept"] += len(event.text)
            characters["with a paste"] += len(event.whole or event.text) - len(event.text)
    for kind, count in counts.items():
        figure(f"{len(longest)} sessions, {kind}: messages, characters", f"{count}, {characters[kind]}")


def main() -> None:
    args = options(__doc__).parse_args()
    limits()
    with unpacked(args.data, "teams") as teams:
        if teams:
            own_words(teams)
    with unpacked(args.data, "transcripts") as data:
        if data:
            totals(data)
            small_cpu = hundred_megabytes(data / "home")
            if args.scale >= 10:
                gigabyte(data / "home", small_cpu)


if __name__ == "__main__":
    main()
