"""Lessons from real review threads, with a model: their cost, and whether a maintainer would merge them.

It works as `benchmarks.retrospective` does: run it with `--endpoint`, have a fresh model answer the
questions in FOLDER/reader, and run it again with `--out FOLDER` alone.
"""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from benchmarks.harness import figure, options, unpacked
from benchmarks.retrospective import MAINTAINER, TOP, ask_reader, new_clone, sweep, verdicts

SHOWN_THREADS = 4
SHOWN_CHARACTERS = 900


def run_project(number: int, file: Path, out: Path, config: dict[str, Any]) -> None:
    """The archive has no code or memory, so the clone has the threads' files, empty, and a bare AGENTS.md."""
    threads = {thread["id"]: thread for thread in map(json.loads, file.read_text("utf-8").splitlines())}
    box = new_clone(out / file.stem, out / "no memory", config)
    files = dict.fromkeys((thread["path"] for thread in threads.values()), "")
    box.commit({**files, "AGENTS.md": f"# {file.stem}\n\nInstructions for coding agents.\n"})
    proposals = [lesson for lesson in sweep(box, "--reviews-from", str(file))["lessons"] if lesson["branch"]]
    blocks = [MAINTAINER.format(name=file.stem).replace("sessions with coding agents", "code reviews")]
    for place, lesson in enumerate(proposals[:TOP], 1):
        diff = box.git("diff", f"{lesson['branch']}^", lesson["branch"], "--", ".", ":!lessons")
        cited = [threads[evidence["record"]] for evidence in lesson["evidence"]]
        lines = [f"Requests cited: {len({thread['pull'] for thread in cited})}"]
        for thread in cited[:SHOWN_THREADS]:
            said = " | ".join(f"{comment['author']}: {comment['body']}" for comment in thread["comments"])
            lines.append(f"- {thread['path']}: {json.dumps(said[:SHOWN_CHARACTERS], ensure_ascii=False)}")
        blocks.append("\n\n".join([f"# Proposal {place}: {lesson['lesson']}", diff, "\n".join(lines)]))
    ask_reader(out, number, blocks)


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--out", type=Path, required=True, metavar="FOLDER", help="for clones and results")
    parser.add_argument("--endpoint", metavar="URL", help="an OpenAI-compatible base URL")
    parser.add_argument("--model", default="default", help="the endpoint's name for the model")
    args = parser.parse_args()
    out = args.out.absolute()
    with unpacked(args.data, "reviews") as data:
        files = list(enumerate(sorted(data.glob("*.jsonl")), 1)) if data else []
        if args.endpoint:
            (out / "reader").mkdir(parents=True, exist_ok=True)
            config = {"api": {"base_url": args.endpoint, "model": args.model}, "extractor": "api"}
            config["agent"] = {"timeout_seconds": 3600}
            with ThreadPoolExecutor() as pool:
                list(pool.map(lambda numbered: run_project(*numbered, out, config), files))
    for number, file in files:
        result = json.loads((out / file.stem / "result.json").read_bytes())
        cost = "{tokens_in:,} in {calls} calls".format(**result["spent"])
        figure(f"{file.stem}: prompt tokens for {result['reviews']['threads']} threads", cost)
        if (judged := verdicts(out, number)) is not None:
            merged = sum(verdict["merge"] for verdict in judged)
            figure(f"{file.stem}: top proposals merged unedited", f"{merged} of {len(judged)}", "8 of 10")


if __name__ == "__main__":
    main()
