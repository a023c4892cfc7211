"""Start-up, a sweep with nothing new, and the pre-tool-use hook."""

import json

from benchmarks.harness import RETRO, figure, options, sandbox
from retro.memory.checks.check import Check
from retro.memory.checks.files import render_check
from tests.support.logs import ClaudeLog

SESSIONS = 200
CHECKS = 100
RUNS = 9


def main() -> None:
    scale = options(__doc__).parse_args().scale
    with sandbox() as box:
        checks = [
            Check(f"c{n}", f"Never run `old{n} push`.", "command", f"old{n} push")
            for n in range(CHECKS * scale)
        ]
        box.commit({"AGENTS.md": "# Rules\n\n- Keep commits small.\n"})
        for number in range(SESSIONS * scale):
            log = ClaudeLog(box.home, box.repo).user("Add a helper.").shell(f"old{number % 10} build")
            log.assistant("Built.").user(f"No, we use `new{number % 10}`, not `old{number % 10}`.").save()
        assert len(json.loads(box.measure([RETRO, "--json"]).out)["lessons"]) == 10
        bare = box.bare_python()

        def times_bare(name: str, words: list[str], target: str, stdin: str = "", code: int = 0) -> None:
            used = box.measure([RETRO, *words], stdin, runs=RUNS)
            assert used.code == code, name
            figure(f"{name}, times `python -c pass` ({1000 * bare:.0f} ms)", used.cpu / bare, target)

        times_bare("retro --help", ["--help"], "at most 6")
        times_bare("retro list, 10 open", ["list"], "at most 15")
        figure(
            f"a sweep with nothing new among {SESSIONS * scale} sessions, CPU s",
            box.measure([RETRO], runs=3).cpu,
            "under 1",
        )
        box.commit({f"memory/checks/{check.id}.yaml": render_check(check) for check in checks})
        for script, code in (("cd web && make test | tail", 0), ("old7 push", 2)):
            call = json.dumps({"cwd": str(box.repo), "tool_input": {"command": script}})
            name = f"pre-tool-use, {len(checks)} checks, {'stopping' if code else 'passing'}"
            times_bare(name, ["hook", "pre-tool-use"], "at most 8", call, code)


if __name__ == "__main__":
    main()
