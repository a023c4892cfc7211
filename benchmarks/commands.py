"""Start-up, and a sweep with nothing new."""

import json

from benchmarks.harness import RETRO, figure, options, sandbox
from tests.support.logs import ClaudeLog

SESSIONS = 200
RUNS = 9


def main() -> None:
    scale = options(__doc__).parse_args().scale
    with sandbox() as box:
        box.commit({"AGENTS.md": "# Rules\n\n- Keep commits small.\n"})
        for number in range(SESSIONS * scale):
            log = ClaudeLog(box.home, box.repo).user("Add a helper.").shell(f"old{number % 10} build")
            log.assistant("Built.").user(f"No, we use `new{number % 10}`, not `old{number % 10}`.").save()
        assert len(json.loads(box.measure([RETRO, "--json"]).out)["lessons"]) == 10
        bare = box.bare_python()

        def times_bare(name: str, words: list[str], target: str) -> None:
            used = box.measure([RETRO, *words], runs=RUNS)
            assert used.code == 0, name
            figure(f"{name}, times `python -c pass` ({1000 * bare:.0f} ms)", used.cpu / bare, target)

        times_bare("retro --help", ["--help"], "at most 6")
        times_bare("retro list, 10 open", ["list"], "at most 15")
        figure(
            f"a sweep with nothing new among {SESSIONS * scale} sessions, CPU s",
            box.measure([RETRO], runs=3).cpu,
            "under 1",
        )


if __name__ == "__main__":
    main()
