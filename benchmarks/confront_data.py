"""The cases of the confront data set."""

import json
from pathlib import Path


def cases_by_set(data: Path) -> dict[str, list[dict]]:
    cases = [json.loads(line) for line in (data / "cases.jsonl").read_text("utf-8").split("\n") if line]
    return {name: [c for c in cases if c["set"] == name] for name in sorted({c["set"] for c in cases})}


def is_on_target(place: dict, case: dict) -> bool:
    return any(
        t["path"] == place["path"] and place["line"] <= t["line"] <= place["end_line"]
        for t in case["targets"]
    )
