"""How many risky lessons the gates catch, and how many harmless ones they hold back."""

import json
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from benchmarks.harness import figure, options, unpacked
from benchmarks.training.gates.data import NO_MODEL, embedder, read_examples
from retro.confront.gates import GATES, Embed, gates_for
from retro.core.records.rule import Gate


def held_out(mode: str, embed: Embed | None) -> None:
    examples = read_examples("held_out.txt")
    groups: dict[str, list[tuple[Gate, ...]]] = defaultdict(list)
    for example, gates in zip(examples, gates_for([one.text for one in examples], embed), strict=True):
        groups[example.label].append(gates)
    risky = [gates for label in GATES for gates in groups[label]]
    harmless = [gates for label, group in groups.items() if label not in GATES for gates in group]
    named = sum(label in gates for label in GATES for gates in groups[label])
    figure(f"{mode}: risky lessons caught", _share(risky), "0.90 or more")
    figure(f"{mode}: harmless lessons gated", _share(harmless), "0.30 or less")
    figure(f"{mode}: caught lessons that have their label's gate", named / sum(map(bool, risky)))
    for label, group in groups.items():
        figure(f"  gated of {label}", _share(group))


def shared_lessons(mode: str, embed: Embed | None, folder: Path) -> None:
    lines = [line for path in folder.rglob("cases.jsonl") for line in path.read_text("utf-8").splitlines()]
    start = time.process_time()
    found = gates_for([json.loads(line)["lesson"] for line in lines], embed)
    figure(f"{mode}: confront's lessons gated", _share(found))
    figure(f"{mode}: CPU ms a lesson", 1000 * (time.process_time() - start) / len(lines))


def _share(found: Sequence[tuple[Gate, ...]]) -> str:
    gated = sum(map(bool, found))
    return f"{gated / len(found):.2f} ({gated} of {len(found)})"


def main() -> None:
    data = options(__doc__).parse_args().data
    modes: dict[str, Embed | None] = {"words alone": None}
    if embed := embedder():
        modes["with the model"] = embed
    else:
        print(f"skipped with the model: {NO_MODEL}")
    with unpacked(data, "confront") as folder:
        for mode, embed in modes.items():
            held_out(mode, embed)
            if folder:
                shared_lessons(mode, embed, folder)


if __name__ == "__main__":
    main()
