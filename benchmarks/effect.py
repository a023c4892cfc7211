"""How often `retro effect` claims an improvement, on seeded simulations that go through log files.

Each trial is one lesson about a pair of made-up tools. As people do, it is taken up after a bad run,
and cites that run's sessions. The lessons of one scenario share a repository and its sessions.

`--speed` times `effect` and `audit` instead, with no model, on 300 rules and 80 sessions for each `--scale`.
"""

import json
import random
import time
from dataclasses import replace
from typing import NamedTuple

from benchmarks.harness import RETRO, Sandbox, figure, options, sandbox
from retro.core.lessons import render_record
from retro.core.records.proposal import NOT_JUDGED, with_verdict
from retro.core.records.session import Evidence
from retro.extract.builtin.outright import typed_lesson
from tests.support.logs import ClaudeLog, iso

DAY = 86_400
CHANCES = 40  # on each side of the merge
BAD_RUN = 3  # sessions, in each of which the mistake was made
TRIALS = 400
FILES, RULES_A_FILE, SESSIONS, CALLS_A_SESSION = 3, 100, 80, 150


class Scenario(NamedTuple):
    name: str
    before: float
    after: float
    each_session: int
    target: str
    moods: bool = False  # each session has a rate of its own


SCENARIOS = (
    Scenario("nothing changed, rate 0.5, 1 chance a session", 0.5, 0.5, 1, "at most 0.05"),
    Scenario("nothing changed, rate 0.2, 1 chance a session", 0.2, 0.2, 1, "at most 0.05"),
    Scenario("nothing changed, rate 0.4, 4 alike chances a session", 0.4, 0.4, 4, "at most 0.05", moods=True),
    Scenario("0.5 cut to 0.1, 1 chance a session", 0.5, 0.1, 1, "at least 0.80"),
    Scenario("0.5 cut to 0.1, 4 chances a session", 0.5, 0.1, 4, "at least 0.80"),
)


def mistakes(rng: random.Random, scenario: Scenario, rate: float) -> list[list[bool]]:
    sessions = range(CHANCES // scenario.each_session)
    rates = [rng.betavariate(2 * rate, 2 * (1 - rate)) if scenario.moods else rate for _ in sessions]
    return [[rng.random() < own for _ in range(scenario.each_session)] for own in rates]


def history(rng: random.Random, scenario: Scenario) -> tuple[list[list[bool]], list[list[bool]]]:
    """Histories that do not end in a bad run give no lesson, and are drawn again."""
    while True:
        lead_up = mistakes(rng, scenario, scenario.before)[:BAD_RUN]
        if all(map(any, lead_up)):
            return mistakes(rng, scenario, scenario.before) + lead_up, mistakes(rng, scenario, scenario.after)


def write_logs(box: Sandbox, trials: list, merged: float) -> list[Evidence]:
    """The sessions of all trials; returns the bad run's."""
    earlier = len(trials[0][0])
    logs = []
    for number in range(earlier + len(trials[0][1])):
        log = ClaudeLog(box.home, box.repo, start=merged + (number - earlier + 0.5) * DAY).user("Carry on.")
        for trial, (before, after) in enumerate(trials):
            for mistaken in (before + after)[number]:
                if mistaken:
                    log.shell(f"old{trial} build", "Not supported here.", exit_code=1)
                log.shell(f"new{trial} build")
        log.save()
        logs.append(log)
    return [Evidence(log.id, 2) for log in logs[earlier - BAD_RUN : earlier]]


def claimed(scenario: Scenario, seed: int, count: int) -> float:
    rng, merged = random.Random(seed), time.time() - 60 * DAY
    with sandbox() as box:
        cited = write_logs(box, [history(rng, scenario) for _ in range(count)], merged)
        lessons = [
            replace(typed_lesson(f"Use `new{n}`, not `old{n}`.", cited), prefer=f"new{n}", avoid=f"old{n}")
            for n in range(count)
        ]
        box.env.update(GIT_COMMITTER_DATE=iso(merged)[:19] + "Z")
        box.commit(
            {f"lessons/{lesson.id}.md": render_record(with_verdict(lesson, NOT_JUDGED)) for lesson in lessons}
        )
        effects = json.loads(box.measure([RETRO, "effect", "--review-only", "--json"]).out)["effects"]
    assert [(x["before"]["chances"], x["after"]["chances"]) for x in effects] == [(CHANCES, CHANCES)] * count
    return sum(effect["result"] == "improved" for effect in effects)


def memory_file(number: int) -> str:
    """One rule in ten has a check, and one names a path."""
    lines = []
    for rule in range(number * RULES_A_FILE, (number + 1) * RULES_A_FILE, 10):
        lines += [f"\n## Part {rule}\n", f"- Never run `tool{rule} --force`.", f"- See `src/{rule}/main.py`."]
        lines += [f"- Keep the handler of service {rule + other} free of global state." for other in range(8)]
    return "\n".join(lines) + "\n"


def speed(scale: int) -> None:
    rng, start = random.Random(0), time.time() - 60 * DAY
    with sandbox() as box:
        box.env.update(dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), iso(start - DAY)[:19] + "Z"))
        rules = {f".claude/rules/{number}.md": memory_file(number) for number in range(FILES * scale)}
        box.commit(rules | {f"src/{number}/main.py": "pass\n" for number in range(1000 * scale)})
        for number in range(SESSIONS * scale):
            log = ClaudeLog(box.home, box.repo, start=start + number * 3600 / scale).user("Carry on.")
            for _ in range(CALLS_A_SESSION // 2):
                log.edit(f"src/{rng.randrange(1000)}/main.py")
                log.shell(f"tool{rng.randrange(1000)} build --force", "A line of output.\n" * 50)
            log.save()
        effect = ["effect", "--review-only"]
        runs = {"effect, first": effect, "effect, again": effect, "audit": ["audit"]}
        for name, words in (runs | {"audit --scope project": ["audit", "--scope", "project"]}).items():
            used = box.measure([RETRO, *words, "--json"])
            assert used.code in (0, 3) and json.loads(used.out)
            figure(name, f"{used.cpu:.1f} s, {used.mib:.0f} MiB")


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--speed", action="store_true")
    args = parser.parse_args()
    if args.speed:
        speed(args.scale)
        return
    batches = range(args.scale * 4)
    for number, scenario in enumerate(SCENARIOS):
        claims = sum(claimed(scenario, 1000 * number + batch, TRIALS // 4) for batch in batches)
        trials = len(batches) * TRIALS // 4
        figure(f"claimed: {scenario.name}", f"{claims} of {trials} ({claims / trials:.3f})", scenario.target)


if __name__ == "__main__":
    main()
