"""The diffs that a large model writes into real memory files through `retro learn`, as a reader judges them.

`--endpoint` speaks the OpenAI API, for a model that has seen neither this code nor the cases. `--out` gets
the results and the reader's prompts. Have another such model answer each N.prompt.txt with N.reply.json, and
run again with `--score`. A case whose call fails is left out, and tried again by the next run.
"""

import json
import os
import shutil
from argparse import Namespace
from pathlib import Path
from unittest import mock

from benchmarks.edits import is_handed_over, write_prompts
from benchmarks.harness import figure, options, sandbox, unpacked
from tests.support.in_process import call_main


def learn(before: Path, case: dict, args: Namespace) -> dict | None:
    with sandbox(models=True) as box:
        shutil.copytree(before, box.repo, dirs_exist_ok=True)
        box.commit({})
        config = box.home / "benchmark.yaml"
        config.write_text(json.dumps({"api": {"base_url": args.endpoint, "model": args.model}}))
        key = {name: value for name, value in os.environ.items() if name == "OPENAI_API_KEY"}
        command = ["learn", "--config", str(config), "--judge", "api", "--json", "--", case["lesson"]]
        with mock.patch.dict(os.environ, box.env | key, clear=True):
            done = call_main(command, "", {}, box.repo)
        if not done.stdout or "were not mended" in done.stderr:
            print(f"{case['id']}: {done.stderr.strip()}")
            return None
        lesson = next(iter(json.loads(done.stdout)["lessons"]), {})
        branch = lesson.get("branch")
        diff = box.git("diff", f"main...{branch}", "--", ".", ":!lessons") if branch else ""
    said = {name: lesson.get(name) for name in ("tag", "sure", "notes")}
    return {**case, "before": str(before), "said": said, "diff": diff}


def run_cases(folder: Path, args: Namespace) -> list[dict]:
    results = []
    for line in (folder / "cases.jsonl").read_text("utf-8").splitlines():
        case = {**json.loads(line), "source": folder.name}
        before = folder / case.get("set", case["id"]) / "before"
        saved = args.out / "results" / f"{case['id']}.json"
        result = json.loads(saved.read_text()) if saved.exists() else learn(before, case, args)
        if result:
            saved.parent.mkdir(parents=True, exist_ok=True)
            saved.write_text(json.dumps(result))
            results.append(result | {"before": str(before)})
    return results


def score(out: Path) -> None:
    results = [json.loads(path.read_text()) for path in sorted(out.glob("results/*.json"))]
    replies = [json.loads(path.read_text("utf-8")) for path in out.glob("*.reply.json")]
    judged = {case["id"]: case for reply in replies for case in reply["cases"]}
    groups: dict[str, list[dict]] = {}
    for result in results:
        groups.setdefault(f"{result['source']} {result.get('split', '')}".strip(), []).append(result)
    for group, cases in groups.items():
        verdicts = [judged[case["id"]] for case in cases if not is_handed_over(case)]
        counts = {
            "merged unedited": (sum(verdict["merge"] for verdict in verdicts), "9 in 10"),
            "tagged as labelled": (sum(case["said"]["tag"] == case["tag"] for case in cases), ""),
            "no edit: refused, or left to the person": (len(cases) - len(verdicts), ""),
            "delete a true line": (sum(verdict["deletes_true"] for verdict in verdicts), ""),
            "leave a contradiction": (sum(verdict["contradiction"] for verdict in verdicts), ""),
        }
        for name, (count, target) in counts.items():
            figure(f"{group}: {name}", f"{count} of {len(cases)}", target)


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--endpoint", metavar="URL")
    parser.add_argument("--model", default="default")
    parser.add_argument("--cases", type=Path, action="append", default=[], help="a further folder of cases")
    parser.add_argument("--score", action="store_true", help="count the reader's replies")
    args = parser.parse_args()
    if args.score:
        score(args.out)
        return
    if not args.endpoint:
        parser.error("give --endpoint, or --score")
    with unpacked(args.data, "edits") as archive:
        folders = [archive, *args.cases] if archive else args.cases
        results = [result for folder in folders for result in run_cases(folder, args)]
        if results:
            write_prompts(results, args.out)


if __name__ == "__main__":
    main()
