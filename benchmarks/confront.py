"""Confront through the command line: verdicts and cost.

The shipped head was fitted on the data set, so its verdicts there are an upper bound. It never saw our
held-out sets. benchmarks.training.confront.measure holds the data set's repositories out in folds.
"""

import json
import random
from pathlib import Path
from statistics import fmean

from benchmarks.confront_data import cases_by_set, held_out, is_on_target, repository
from benchmarks.harness import RETRO, Sandbox, Usage, figure, options, sandbox, unpacked

CONFRONT = [RETRO, "confront", "-", "--json"]
PARTS = ("held-out", "verdicts", "words", "large")


def confront(box: Sandbox, cases: list[dict]) -> Usage:
    return box.measure(CONFRONT, "\n".join(case["lesson"] for case in cases))


def verdicts(data: Path, title: str, models: bool) -> None:
    rows, usages = [], []
    for name, cases in cases_by_set(data).items():
        with repository(data / "sets" / name, models) as box:
            usages.append(confront(box, cases))
        rows += zip(cases, json.loads(usages[-1].out)["lessons"], strict=True)
    right = [(case, said) for case, said in rows if case["tag"] == said["tag"]]
    conflicts = sum(case["tag"] == "CONFLICTS" for case, _ in right)
    lost = [said["tag"] == "REDUNDANT" for case, said in rows if case["tag"] in ("NEW", "CONFLICTS")]
    figure(f"{title}: accuracy", len(right) / len(rows))
    figure(f"{title}: CONFLICTS recall", conflicts / sum(case["tag"] == "CONFLICTS" for case, _ in rows))
    figure(f"{title}: CONFLICTS precision", conflicts / sum(said["tag"] == "CONFLICTS" for _, said in rows))
    figure(f"{title}: lost as REDUNDANT", fmean(lost))
    figure(
        f"{title}: right rule", fmean(is_on_target(v["target"], case) for case, v in right if case["targets"])
    )
    figure(
        f"{title}: CPU s a lesson, with start and indexing", sum(u.cpu for u in usages) / len(rows), "< 0.8"
    )
    figure(f"{title}: peak MiB", max(usage.mib for usage in usages), "< 800")


def filler(count: int) -> str:
    """Distinct rules about invented services."""
    chance = random.Random(1)
    verbs = [
        "Validate",
        "Cache",
        "Log",
        "Retry",
        "Encrypt",
        "Paginate",
        "Version",
        "Batch",
        "Archive",
        "Trace",
    ]
    things = ["requests", "invoices", "events", "uploads", "sessions", "reports", "quotas", "exports", "jobs"]
    times = ["before a release", "at start-up", "on every write", "once a night", "after a failover"]
    lines = (
        f"- {chance.choice(verbs)} the {chance.choice(things)} of `app-{number}` {chance.choice(times)}.\n"
        for number in range(count)
    )
    return "# Services\n\n" + "".join(lines)


def large_memory(data: Path, rules: int) -> None:
    name, cases = next(iter(cases_by_set(data).items()))
    for count in (0, rules):
        with repository(data / "sets" / name) as box:
            box.commit({"CLAUDE.md": filler(count)})
            first = box.measure(CONFRONT, "Paginate when listing review comments.")
            single = box.measure(CONFRONT, "Close each file that a test opens.")
            batch = confront(box, cases)
        figure(f"{count} more rules: first run, which indexes, CPU s", first.cpu)
        figure(f"{count} more rules: one lesson alone, CPU s", single.cpu)
        figure(f"{count} more rules: CPU s a lesson in a batch", batch.cpu / len(cases), "at most twice")
        figure(f"{count} more rules: peak MiB", max(first.mib, batch.mib), "< 800")


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--only", choices=PARTS)
    args = parser.parse_args()
    parts = [args.only] if args.only else PARTS
    with sandbox(models=True) as box:
        box.commit({"AGENTS.md": "- Keep commits small.\n"})
        box.measure(CONFRONT, "Fetch the models.")
    for kind in ("long", "terse") if "held-out" in parts else ():
        with held_out(kind) as data:
            verdicts(data, f"held out, {kind}", models=True)
    with unpacked(args.data, "confront") as data:
        for part in parts if data else ():
            if part == "large":
                large_memory(data, 10_000 * args.scale)
            elif part != "held-out":
                verdicts(data, f"{part}, real", models=part == "verdicts")
                verdicts(data / "terse", f"{part}, terse", models=part == "verdicts")


if __name__ == "__main__":
    main()
