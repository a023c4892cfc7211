"""A first run with no model key on real projects' sessions: its cost, its lessons and its themes.

The rules were tuned on all four projects. Have a fresh model answer the questions in FOLDER/reader,
then add `--score`. Each run compiles the guard's secret rules afresh, unless KF_RULE_CACHE_DIR holds them.
"""

import json
from pathlib import Path

from benchmarks.harness import MODEL_CACHE, RETRO, figure, options, unpacked
from benchmarks.retrospective import ask_maintainer, clone_with_sessions, verdicts


def run_project(project: Path, out: Path) -> None:
    box = clone_with_sessions(project, out, {})
    # The models are on disk, but no result of theirs is.
    cache = out / project.name / "cache"
    (cache / "retro").mkdir(parents=True)
    (cache / "retro/models").symlink_to(Path(MODEL_CACHE, "retro/models"))
    box = box._replace(env={**box.env, "XDG_CACHE_HOME": str(cache)})
    usage = box.measure([RETRO, "--json"])
    report = json.loads(usage.out)
    cost = f"{usage.cpu:.1f} CPU s, {usage.mib:.0f} MiB"
    figure(f"{project.name}: {len(report['sessions'])} sessions", cost, "15 s and 500 MiB for 80")
    for lesson in report["lessons"]:
        print(f"    {lesson['tag']} {lesson['lesson']}")
    for theme in report["themes"]:
        print(f"    {theme['sessions']:>3} {theme['excerpt']}")
    ask_maintainer(project, box, report["lessons"], out)


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--out", type=Path, required=True, metavar="FOLDER", help="a new folder for results")
    parser.add_argument("--score", action="store_true", help="only count the reader's verdicts")
    args = parser.parse_args()
    out = args.out.absolute()
    if args.score:
        judged = [verdict["merge"] for number in range(1, 5) for verdict in verdicts(out, number) or []]
        figure("lessons that a maintainer would merge", f"{sum(judged)} of {len(judged)}", "8 in 10")
        return
    (out / "reader").mkdir(parents=True)
    with unpacked(args.data, "teams") as data:
        for project in sorted((data / "projects").iterdir()) if data else []:
            run_project(project, out)


if __name__ == "__main__":
    main()
