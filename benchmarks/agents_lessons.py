"""Do a fresh agent's lessons cite the messages that hold a lasting one? Run by `benchmarks.agents`."""

import csv
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.harness import RETRO, Sandbox, figure, sandbox

# No author has sessions on both sides.
TUNING_SOURCES = ("entireio/cli", "handgemacht-ai/claude-code-log", "savekirk/session-bridge")


def labels(data: Path, tuning: bool) -> dict[tuple[str, int], bool]:
    """Whether each labelled message is lasting, by log and line. Formats with one record a line only."""
    with (data / "SOURCES.tsv").open(encoding="utf-8") as table:
        source = {row["local_path"]: row["repo"] for row in csv.DictReader(table, delimiter="\t")}
    rows = map(json.loads, (data / "labels.jsonl").read_text("utf-8").strip().split("\n"))
    return {
        (str(data / "home" / row["file"]), row["line"]): row["durable"]
        for row in rows
        if row["file"].endswith(".jsonl") and (source[row["file"]] in TUNING_SOURCES) == tuning
    }


def retro(box: Sandbox, *args: str) -> Any:
    done = box.measure([RETRO, *args, "--json"])
    if done.code:
        raise SystemExit(f"retro {' '.join(args)} exited {done.code}")
    return json.loads(done.out)


@contextmanager
def prompted(log: str) -> Iterator[tuple[Sandbox, str, list[Path]]]:
    """A new repository in which `retro prompt` has been run; the session's id; its prompts."""
    with sandbox() as box:
        box.commit({"AGENTS.md": "# Rules\n\n- Keep commits small.\n"})
        written = retro(box, "prompt", log)
        yield box, written["session"], [Path(part["prompt"]) for part in written["prompts"]]


def export(data: Path, tuning: bool, folder: Path) -> None:
    for log in sorted({log for log, _ in labels(data, tuning)}):
        with prompted(log) as (_, session, prompts):
            for prompt in prompts:
                shutil.copy(prompt, folder / f"{session}{prompt.stem.removeprefix('prompt')}.prompt.txt")


def recorded(log: str, folder: Path) -> tuple[Any, int]:
    """What `retro record` makes of a session's saved replies, and how many findings they hold."""
    with prompted(log) as (box, session, prompts):
        findings = 0
        for prompt in prompts:
            prompt.unlink()
        for asked in folder.glob(f"{session}-*.prompt.txt"):
            name = asked.name.removesuffix(".prompt.txt")
            reply = folder / f"{name}.reply.json"
            shutil.copy(reply, prompts[0].with_name(f"reply{name.removeprefix(session)}.json"))
            findings += sum(map(len, json.loads(reply.read_bytes()).values()))
        return retro(box, "record", session, "--judge", "local"), findings


def score(data: Path, tuning: bool, folder: Path) -> None:
    known, found = labels(data, tuning), set()
    findings = dropped = 0
    for log in sorted({log for log, _ in known}):
        report, given = recorded(log, folder)
        findings, dropped = findings + given, dropped + report["dropped"]
        for lesson in report["lessons"]:
            cited = {(at["path"], at["line"]) for at in lesson["evidence"]} & known.keys()
            found |= cited
            if tuning:
                print("".join("-+"[known[place]] for place in cited).ljust(3), lesson["lesson"])
    wanted = {place for place, lasting in known.items() if lasting}
    both = len(found & wanted)
    figure(f"lessons: precision ({both} of {len(found)})", both / max(len(found), 1), "0.6")
    figure(f"lessons: recall ({both} of {len(wanted)})", both / len(wanted), "0.6")
    figure(
        f"lessons: dropped, with no rewording ({dropped} of {findings})", dropped / max(findings, 1), "0.1"
    )
