"""The hook's time on a large log, and the quality of the prompt for `confront --judge`.

A prompt is measured in two steps. `--export FOLDER` writes the product's prompts as NAME.prompt.txt.
Have a model that has seen no labels answer each as NAME.reply.json, then run `--score FOLDER`.
"""

import json
import time
from pathlib import Path

from benchmarks import agents_judge
from benchmarks.harness import RETRO, Sandbox, figure, options, sandbox, unpacked
from tests.support.logs import ClaudeLog

LOG_MEGABYTES = 100
OUTPUT = "a line of build output, as long as such lines are\n" * 100


def main() -> None:
    parser = options(__doc__)
    step = parser.add_mutually_exclusive_group()
    step.add_argument("--export", type=Path, metavar="FOLDER", help="write the prompts here")
    step.add_argument("--score", type=Path, metavar="FOLDER", help="score the replies saved here")
    parser.add_argument("--half", choices=("tuning", "held-out"), default="held-out")
    args = parser.parse_args()
    if not (args.export or args.score):
        return time_hook(LOG_MEGABYTES * args.scale)
    folder = (args.export or args.score).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    with unpacked(args.data, "confront") as data:
        if data:
            (agents_judge.export if args.export else agents_judge.score)(data, args.half == "tuning", folder)
    return None


def time_hook(megabytes: int) -> None:
    with sandbox() as box:
        log = large_log(box, megabytes)
        payload = json.dumps({"transcript_path": str(log), "cwd": str(box.repo)})
        config = box.home / ".config/retro/config.yaml"
        config.parent.mkdir(parents=True)
        config.write_text("capture: true\n")
        start = time.perf_counter()
        hook = box.measure([RETRO, "hook", "session-end"], payload)
        figure(f"hook on a {log.stat().st_size / 1e6:.0f} MB log: wall seconds", hook.wall, "under 1")
        figure("  CPU seconds", hook.cpu)
        queued = json.loads(box.measure([RETRO, "queue", "--json"]).out)["sessions"]
        figure("  wall seconds until the queue lists it", time.perf_counter() - start)
        figure("  sessions queued", len(queued), "1")


def large_log(box: Sandbox, megabytes: int) -> Path:
    log = ClaudeLog(box.home, box.repo).user("Install the dependencies")
    for number in range(megabytes * 1_000_000 // (len(OUTPUT) + 1000)):
        log.shell(f"make part{number}", OUTPUT)
    return log.shell("npm install").user("No, that is wrong: we never use npm here, use pnpm instead.").save()


if __name__ == "__main__":
    main()
