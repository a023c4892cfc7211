"""How many of a project's real commits the guard would block, against that project's own logs.

Each `--project` names a clone and a folder of its sessions in the layout of Entire's checkpoint branch.
It replays the commits of HEAD from the first session to the last, each as a push would check it.
`--others` replays the rest from the first session on: later commits, and branches that were never merged.
"""

import argparse
import json
import os
import re
from collections import Counter
from datetime import datetime
from functools import cache
from pathlib import Path

from benchmarks.harness import figure, options, sandbox
from retro.core.config.schema import Config
from retro.core.errors import RetroError
from retro.core.git.repo import Repo, find_repo
from retro.core.records.user import User
from retro.core.workspace import Spending, Workspace
from retro.guard import commits
from retro.guard.hit import Hit, blocking
from retro.guard.scan import Guard

DAY = 86_400
BRANCH_TYPES = "feat(?:ure)?|(?:hot|bug)?fix|docs|chore|refactor|test|perf|release|dependabot"


def _copy_logs(checkpoints: Path, home: Path) -> tuple[float, float]:
    """Put the logs where Claude Code keeps them. Returns the times of the first and the last."""
    folder = home / ".claude/projects/app"
    folder.mkdir(parents=True)
    times = []
    for number, log in enumerate(sorted(checkpoints.rglob("full.jsonl"))):
        about = json.loads(log.with_name("metadata.json").read_bytes())
        if about.get("agent") != "Gemini CLI":
            (folder / f"{number}.jsonl").symlink_to(log)
            times.append(datetime.fromisoformat(about["created_at"]).timestamp())
    return min(times), max(times)


def _login(name: str, email: str, message: str) -> str:
    """The logs do not give the author's user name, so take the guess that is likeliest to cause a hit."""
    branch = re.match(r"Merge .*?(?:from [\w-]+|origin)/([\w-]+)/", message)
    if branch and not re.fullmatch(BRANCH_TYPES, branch[1]):
        return branch[1]
    guesses = [re.sub(r"^\d+\+|@.*", "", email).lower(), name.lower().split(" ")[0]]
    return max(guesses, key=message.lower().count)


def _chosen(repo: Repo, first: float, last: float, others: bool) -> list[str]:
    def times(*revisions: str) -> dict[str, int]:
        rows = map(str.split, repo.git("rev-list", "--timestamp", *revisions).splitlines())
        return {commit: int(time) for time, commit in rows if int(time) >= first - DAY}

    usual = [commit for commit, time in times("HEAD").items() if time <= last + DAY]
    if not others:
        return usual
    return sorted(times("HEAD", "--exclude=*/entire/*", "--remotes").keys() - set(usual))


def _replay(repo: Repo, home: Path, chosen: list[str]) -> dict[str, list[Hit] | None]:
    """Each commit's blocking hits; None where the clone lacks one of its files."""

    @cache
    def guard_of(login: str) -> Guard:
        user = User(login, home, home / "config", home / "state", home / "cache", os.environ)
        return Guard(Workspace(user, Config(), repo, Spending()), all_rules=True)

    results: dict[str, list[Hit] | None] = {}
    for commit in chosen:
        name, email, message = repo.git("log", "-1", "--format=%an%n%ae%n%B%n", commit).split("\n", 2)
        guard = guard_of(_login(name, email, message))
        try:
            results[commit] = blocking(guard.check(commits.in_range(repo, f"{commit}^!")))
        except RetroError:
            results[commit] = None
    return results


def measure(clone: Path, checkpoints: Path, others: bool, show: bool) -> None:
    with sandbox() as box:
        repo = find_repo(clone)
        if repo is None:
            raise SystemExit(f"{clone} is not a clone with a work tree")
        first, last = _copy_logs(checkpoints.absolute(), box.home)
        results = _replay(repo, box.home, _chosen(repo, first, last, others))
    checked = {commit: hits for commit, hits in results.items() if hits is not None}
    blocked = {commit: hits for commit, hits in checked.items() if hits}
    share = f"{len(blocked)} of {len(checked)}, {len(blocked) / max(len(checked), 1):.2%}"
    figure(f"{clone.name}: commits blocked", share, "under 0.5% of the honest ones")
    kinds = Counter(kind for hits in blocked.values() for kind in {f"{h.kind} ({h.key})" for h in hits})
    figure("  by kind of hit", dict(kinds))
    figure("  could not be read", len(results) - len(checked))
    for hits in blocked.values() if show else ():
        for hit in {(hit.kind, hit.key, hit.path): hit for hit in hits}.values():
            print(f"{hit.commit[:12]} {hit.path}:{hit.line}:{hit.column} {hit.length} {hit.kind} {hit.key}")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--project", nargs=2, action="append", default=[], type=Path, metavar=("CLONE", "SESSIONS")
    )
    parser.add_argument("--others", action="store_true", help="replay later and unmerged commits instead")
    parser.add_argument("--show", action="store_true", help="list the hits, to judge which are false")


def main() -> None:
    parser = options(__doc__)
    configure(parser)
    args = parser.parse_args()
    if not args.project:
        print("skipped: needs --project CLONE SESSIONS")
    for clone, checkpoints in args.project:
        measure(clone, checkpoints, args.others, args.show)


if __name__ == "__main__":
    main()
