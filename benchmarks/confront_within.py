"""A memory against itself, as `retro audit` checks it: untouched, then with lessons planted as rules.

Run as a module, it prints the findings for the current repository.
"""

import json
import sys
from argparse import Namespace
from pathlib import Path
from statistics import fmean

from benchmarks.confront_data import cases_by_set, is_on_target, repository
from benchmarks.harness import Sandbox, figure

PLANTED_FILE = "GEMINI.md"
CHECK = [sys.executable, "-m", __name__]


def within_memory(data: Path, sets: int | None) -> None:
    rules, cpu, again, conflicts, planted = 0, 0.0, [], 0, []
    for name, cases in list(cases_by_set(data).items())[:sets]:
        with repository(data / "sets" / name) as box:
            box.env["PYTHONPATH"] = str(Path(__file__).parent.parent)
            first = box.measure(CHECK)
            report = json.loads(first.out)
            rules, cpu = rules + report["rules"], cpu + first.cpu
            conflicts += _list_findings(name, report["findings"])
            box.commit({PLANTED_FILE: "- Paginate when listing review comments.\n"})
            again.append(box.measure(CHECK).cpu)
            planted += _plant(box, [case for case in cases if case["tag"] in ("CONFLICTS", "REDUNDANT")])
    for tag in ("CONFLICTS", "REDUNDANT"):
        figure(f"within: planted {tag} found", fmean(found for kind, found in planted if kind == tag), "0.6")
    figure(
        f"within: conflicts reported in 100 of the {rules} untouched rules",
        100 * conflicts / rules,
        "2 false",
    )
    figure("within: CPU s for 200 rules", 200 * cpu / rules, "< 180")
    figure("within: slowest run after one more rule, CPU s", max(again), "< 5")


def _list_findings(name: str, findings: list[dict]) -> int:
    """Print them, since only reading tells a false one from a true one; count the conflicts."""
    for finding in findings:
        print(name, finding["tag"], *(f"\n    {text[:200]}" for text in finding["texts"]), file=sys.stderr)
    return sum(finding["tag"] == "CONFLICTS" for finding in findings)


def _plant(box: Sandbox, cases: list[dict]) -> list[tuple[str, bool]]:
    """Whether each is reported with the right tag, beside a right rule."""
    box.commit({PLANTED_FILE: "".join(f"- {case['lesson']}\n" for case in cases)})
    findings = json.loads(box.measure(CHECK).out)["findings"]

    def is_found(line: int, case: dict) -> bool:
        return any(
            finding["tag"] == case["tag"]
            and any((at["path"], at["line"]) == (PLANTED_FILE, line) for at in finding["places"])
            and any(is_on_target(at, case) for at in finding["places"])
            for finding in findings
        )

    return [(case["tag"], is_found(line, case)) for line, case in enumerate(cases, 1)]


def print_findings() -> None:
    from retro.cli.context import open_workspace
    from retro.confront.pairs import within
    from retro.lessons import place_json
    from retro.memory.load import load_memory

    ws = open_workspace(Namespace(config=[]))
    rules = load_memory(ws).rules
    findings = [
        {
            "tag": v.tag,
            "places": [place_json(rule), place_json(v.target)],
            "texts": [rule.text, v.target.text],
        }
        for rule, v in within(ws, rules)
    ]
    print(json.dumps({"rules": len(rules), "findings": findings}))


if __name__ == "__main__":
    print_findings()
