"""`retro outcome` on generated histories with known answers, under a long history of other commits."""

import json
import random
import time

from benchmarks.harness import RETRO, Sandbox, figure, options, sandbox
from tests.support.histories import DAY, Story, tell
from tests.support.logs import ClaudeLog

COMMITS = 50_000
FILES = 500
ROUNDS = 4


def pile_up(box: Sandbox, count: int, start: int, seconds: int) -> None:
    """Other people's commits on main, to files in twenty folders."""
    stream = []
    for number in range(count):
        when, text = start + number * seconds // count, f"value = {number}\n"
        stream.append(
            f"commit refs/heads/main\ncommitter Other <other@example.com> {when} +0000\ndata 5\nOther\n"
        )
        if number == 0:
            stream.append("from refs/heads/main^0\n")
        stream.append(f"M 644 inline lib/{number % 20}/{number % FILES}.py\ndata {len(text)}\n{text}\n")
    box.git("fast-import", "--quiet", stdin="".join(stream).encode())
    box.git("reset", "-q", "--hard")


def claim_some(box: Sandbox, count: int) -> None:
    """Logs in which agents made one in ten of the newest `count` commits, 25 to a session."""
    commits = box.git("log", "--reverse", f"-{count}", "--format=%h %at").split("\n")[::10]
    for first in range(0, len(commits), 25):
        made = [line.split() for line in commits[first : first + 25]]
        log = ClaudeLog(box.home, box.repo, f"busy{first}", int(made[0][1]) - 10).user("Carry on.")
        for sha, when in made:
            log.now = int(when) - 2
            log.shell("git commit -m Other", f"[main {sha}] Other")
        log.save()


def main() -> None:
    commits = COMMITS * options(__doc__).parse_args().scale
    command = [RETRO, "outcome", "--review-only", "--json"]
    with sandbox() as box:
        story = Story(box.repo, box.home, box.env, time.time() - 28 * DAY)
        story.person_commits("start", 0)
        expected = tell(story, random.Random(7), ROUNDS)
        pile_up(box, commits, story.now + 60, 20 * DAY)
        used = box.measure(command)
        claim_some(box, commits)
        busy = box.measure(command)
    found = [(commit["session"], commit["state"]) for commit in json.loads(used.out)["commits"]]
    right = len(set(found) & expected.items())
    figure("commits given their known state", f"{right} of {len(expected)} ({len(found)} reported)", "all")
    figure(f"CPU seconds, with {commits:,} later commits", used.cpu, "under 30 at 50,000")
    figure(f"CPU seconds, following {len(json.loads(busy.out)['commits']):,} of them", busy.cpu, "under 30")
    figure("peak memory, MiB", round(max(used.mib, busy.mib)))


if __name__ == "__main__":
    main()
