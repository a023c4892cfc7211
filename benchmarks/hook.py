"""The pre-tool-use hook with each kind of check, beside a large log."""

import json
import sys

from benchmarks.harness import RETRO, Sandbox, figure, options, sandbox
from retro.memory.checks.check import Check
from retro.memory.checks.files import render_check
from tests.support.logs import ClaudeLog

BANS = 100
LOG_BYTES = 100 << 20
ROUNDS = 21
WORKFLOW = (
    Check("verify", "Verify before you push.", "before", "git push", requires=["make verify"]),
    Check("changeset", "Add a changeset.", "changed-with", "gh pr create", ["src/**"], [".changeset/*.md"]),
)


def main() -> None:
    scale = options(__doc__).parse_args().scale
    with sandbox() as box:
        bans = [Check(f"c{n}", "Never run it.", "command", f"old{n} push") for n in range(BANS * scale)]
        box.commit({f"memory/checks/{check.id}.yaml": render_check(check) for check in (*bans, *WORKFLOW)})
        box.git("checkout", "-qb", "work")
        box.commit({"src/a.py": "a = 1\n"})
        log = ClaudeLog(box.home, box.repo)
        for number in range(100):
            log.shell(f"grep -rn 'name{number}' src | head -20", "src/a.py:1: a line of output\n" * 100)
        path = log.save()
        filler = path.read_bytes()
        path.write_bytes(filler * (LOG_BYTES * scale // len(filler) + 1))

        def measure(name: str, script: str, code: int) -> None:
            call = {"cwd": str(box.repo), "transcript_path": str(path), "tool_input": {"command": script}}
            figure(f"{name}, times `python -c pass`", _ratio(box, json.dumps(call), code), "under 6")

        measure("a command that no check names", "cd web && make test | tail", 0)
        measure("a ban, stopping", "old7 push", 2)
        measure("changed-with, stopping", "gh pr create", 2)
        measure("before, no edit in the whole log", "git push", 0)
        log.records.clear()
        log.edit("src/a.py")
        for number in range(20):
            log.shell(f"git diff --stat HEAD~{number}", " src/a.py | 1 +\n" * 100)
        with path.open("a") as file:
            file.writelines(json.dumps(record) + "\n" for record in log.records)
        measure("before, stopping 20 commands after an edit", "git push", 2)


def _ratio(box: Sandbox, call: str, code: int) -> float:
    """The two take turns, so that a busy machine slows both alike."""
    ratios = []
    for _ in range(ROUNDS):
        used = box.measure([RETRO, "hook", "pre-tool-use"], call)
        assert used.code == code
        ratios.append(used.cpu / box.measure([sys.executable, "-c", "pass"]).cpu)
    return sorted(ratios)[ROUNDS // 2]


if __name__ == "__main__":
    main()
