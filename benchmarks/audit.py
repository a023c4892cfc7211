"""`retro audit`: what it finds in our held-out sets, and its cost on 200 rules and `--scale` times that."""

import json
import random
from collections import Counter
from pathlib import Path

from benchmarks.confront import filler
from benchmarks.confront_data import cases_by_set, held_out, is_on_target, repository
from benchmarks.harness import RETRO, Sandbox, figure, options, unpacked
from retro.memory.parse import parse_rules

RULES = 200
AUDIT = [RETRO, "audit", "--json"]
PLANTED_FILE = "GEMINI.md"
KINDS = {"CONFLICTS": "conflict", "REDUNDANT": "duplicate"}


def accuracy(data: Path) -> None:
    counts: Counter[str] = Counter()
    for name, cases in cases_by_set(data).items():
        with repository(data / "sets" / name) as box:
            rules = parse_rules((box.repo / "AGENTS.md").read_text("utf-8"), "AGENTS.md")
            counts["untouched rules"] += len(rules)
            counts.update(f"{finding['kind']} in them" for finding in _clashes(box))
            planted = [case for case in cases if case["tag"] in KINDS]
            box.commit({PLANTED_FILE: "".join(f"- {case['lesson']}\n" for case in planted)})
            findings = _clashes(box)
        for line, case in enumerate(planted, 1):
            counts[f"planted {case['tag']}"] += 1
            counts[f"planted {case['tag']} found"] += any(_finds(each, line, case) for each in findings)
    for name, count in sorted(counts.items()):
        figure(name, count)


def _clashes(box: Sandbox) -> list[dict]:
    return [each for each in json.loads(box.measure(AUDIT).out)["findings"] if each["kind"] in KINDS.values()]


def _finds(finding: dict, line: int, case: dict) -> bool:
    """With the right kind, and beside a right rule."""
    places = finding, finding["other"]
    return (
        finding["kind"] == KINDS[case["tag"]]
        and any((at["path"], at["line"]) == (PLANTED_FILE, line) for at in places)
        and any(is_on_target(at, case) for at in places)
    )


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
    parser = options(__doc__)
    parser.add_argument("--only", choices=("accuracy", "cost"))
    args = parser.parse_args()
    if args.only != "cost":
        with held_out("long") as data:
            accuracy(data)
    with unpacked(args.data, "confront") as data:
        if data and args.only != "accuracy":
            rules = mixed_rules(data, RULES * args.scale)
            usual = cost(rules[:RULES])
            if args.scale > 1:
                figure("times the cost of 200", cost(rules[: RULES * args.scale]) / usual, "11 for 2,000")


if __name__ == "__main__":
    main()
