"""What the whole of `retro audit` costs: on 200 rules, on `--scale` times that, and after a change."""

import json
import random
from pathlib import Path

from benchmarks.confront import filler
from benchmarks.confront_data import cases_by_set, repository
from benchmarks.harness import RETRO, figure, options, unpacked
from retro.memory.parse import parse_rules

RULES = 200
AUDIT = [RETRO, "audit", "--json"]


def mixed_rules(data: Path, count: int) -> list[str]:
    """The sets' rules and lessons, and invented ones if too few. Shuffled, so that any part has one mix."""
    files = sorted((data / "sets").rglob("*.md"))
    rules = [rule.text for file in files for rule in parse_rules(file.read_text("utf-8"), file.name)]
    rules += [case["lesson"] for cases in cases_by_set(data).values() for case in cases]
    rules += [rule.text for rule in parse_rules(filler(count - len(rules)), "AGENTS.md")]
    return random.Random(1).sample(rules, len(rules))


def cost(rules: list[str]) -> float:
    memory = "".join(f"- {rule}\n" for rule in rules)
    with repository() as box:
        box.commit({"AGENTS.md": memory})
        first = box.measure(AUDIT)
        box.commit({"AGENTS.md": memory + "- Paginate when listing review comments.\n"})
        second = box.measure(AUDIT)
    assert all("findings" in json.loads(run.out) for run in (first, second))
    figure(f"{len(rules):,} rules: CPU s", first.cpu, "under 180 for 200")
    figure(f"{len(rules):,} rules and one more, second run: CPU s", second.cpu, "under 5")
    return first.cpu


def main() -> None:
    args = options(__doc__).parse_args()
    with unpacked(args.data, "confront") as data:
        if data:
            rules = mixed_rules(data, RULES * args.scale)
            usual = cost(rules[:RULES])
            if args.scale > 1:
                figure("times the cost of 200", cost(rules[: RULES * args.scale]) / usual, "11 for 2,000")


if __name__ == "__main__":
    main()
