"""The confront data set, and a repository that holds one of its memory sets."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.harness import MODEL_CACHE, Sandbox, sandbox
from benchmarks.training.confront.cases.load import load_sets

HELD_OUT = Path(__file__).parent / "training/confront/held_out"


@contextmanager
def repository(memory: Path | None = None, models: bool = True) -> Iterator[Sandbox]:
    """With the models at hand, but none of their results cached."""
    with sandbox(models) as box:
        if memory:
            shutil.copytree(memory, box.repo, dirs_exist_ok=True)
        box.commit({} if memory else {"AGENTS.md": "- Keep commits small.\n"})
        if models:
            box.env["XDG_CACHE_HOME"] = str(box.home / "cache")
            shared, own = Path(MODEL_CACHE, "retro/models"), box.home / "cache/retro/models"
            own.mkdir(parents=True)
            config = box.home / ".config/retro/config.yaml"
            config.parent.mkdir(parents=True)
            config.write_text(f"models:\n  folder: {json.dumps(str(shared))}\n")
            for note in shared.glob("*.verified"):
                shutil.copy(note, own)
        yield box


@contextmanager
def held_out(kind: str) -> Iterator[Path]:
    """Our own held-out sets of one kind, laid out as the data set is."""
    with tempfile.TemporaryDirectory() as folder:
        rows = []
        for name, memory, cases in (each for each in load_sets(HELD_OUT) if each.name.startswith(kind)):
            Path(folder, "sets", name).mkdir(parents=True)
            Path(folder, "sets", name, "AGENTS.md").write_text(memory, "utf-8")
            for case in cases:
                targets = [{"path": "AGENTS.md", "line": line} for line in case.targets]
                rows.append(json.dumps({**case._asdict(), "set": name, "targets": targets}))
        Path(folder, "cases.jsonl").write_text("\n".join(rows), "utf-8")
        yield Path(folder)


def cases_by_set(data: Path) -> dict[str, list[dict]]:
    cases = [json.loads(line) for line in (data / "cases.jsonl").read_text("utf-8").split("\n") if line]
    return {name: [c for c in cases if c["set"] == name] for name in sorted({c["set"] for c in cases})}


def is_on_target(place: dict, case: dict) -> bool:
    return any(
        t["path"] == place["path"] and place["line"] <= t["line"] <= place["end_line"]
        for t in case["targets"]
    )
