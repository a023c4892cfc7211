"""`retro outcome` on generated histories with known answers, under a long history of other commits."""

import json
import random
import time

from benchmarks.harness import RETRO, Sandbox, figure, options, sandbox
from tests.support.histories import DAY, Story, tell

COMMITS = 50_000
FILES = 500
ROUNDS = 8


def pile_up(box: Sandbox, count: int, start: int, seconds: int) -> None:
    """Other people's commits on main, to files in twenty folders."""
    stream = []
    for number in range(count):
        when, text = start + number * seconds // count, f"value = {number}\n"
        stream.append(
            f"commit refs/heads/main\ncommitter Other <other@example.com> {when} +0000\ndata 5\nOther\n"
        )
        stream.append("from refs/heads/main^0\n" if not number else "")
        stream.append(f"M 644 inline lib/{number % 20}/{number % FILES}.py\ndata {len(text)}\n{text}\n")
    box.git("fast-import", "--quiet", stdin="".join(stream).encode())
    box.git("reset", "-q", "--hard")


def main() -> None:
    commits = COMMITS * options(__doc__).parse_args().scale
    with sandbox() as box:
        story = Story(box.repo, box.home, box.env, time.time() - 28 * DAY)
        story.person_commits("start", 0)
        expected = tell(story, random.Random(7), ROUNDS)
        pile_up(box, commits, story.now + 60, 20 * DAY)
        used = box.measure([RETRO, "outcome", "--review-only", "--json"])
    found = [(commit["session"], commit["state"]) for commit in json.loads(used.out)["commits"]]
    right = len(set(found) & expected.items())
    figure("commits given their known state", f"{right} of {len(expected)} ({len(found)} reported)", "all")
    figure(f"CPU seconds, with {commits:,} later commits", used.cpu, "under 30 at 50,000")
    figure("peak memory, MiB", round(used.mib))


if __name__ == "__main__":
    main()
