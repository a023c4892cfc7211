"""A repository's remote: what is on it, and pushing without ever overwriting someone else's work."""

import re
import subprocess
from typing import NamedTuple

from retro.core.errors import RetroError
from retro.core.git.repo import run_git
from retro.core.workspace import Workspace
from retro.proposals.forge.locate import remote_of
from retro.proposals.records import REJECTED, records_at
from retro.proposals.team.sent import read_sent


class Remote(NamedTuple):
    ws: Workspace
    name: str
    default: str  # its default branch

    def tip(self, branch: str) -> str | None:
        return self.ws.repo.commit_of(f"refs/remotes/{self.name}/{branch}")

    def is_own(self, branch: str) -> bool:
        """Whether this clone published it, and nobody has added to it since."""
        sent = read_sent(self.ws.repo).get(branch)
        return sent is not None and self.tip(branch) in (None, *sent.commits)

    def records(self, branch: str) -> set[str]:
        tip = self.tip(branch)
        return set(records_at(self.ws.repo, self.ws.config, tip)) if tip else set()

    def proposed(self) -> dict[str, str]:
        """By lesson id, the `retro/*` branch there that holds it and has not been merged."""
        listing = ("for-each-ref", "--format=%(refname:strip=3)", f"refs/remotes/{self.name}/retro")
        merged = self.records(self.default)
        return {
            name: branch
            for branch in self.ws.repo.git(*listing).split()
            for name in self.records(branch) - merged
            if not name.startswith(REJECTED)
        }

    def fetch(self) -> None:
        wanted = (f"+refs/heads/{x}:refs/remotes/{self.name}/{x}" for x in (self.default, "retro/*"))
        options = ("-q", "--prune", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
        _talk(self.ws, "fetch", *options, "--", self.name, *wanted)

    def push(self, commit: str, branch: str, replacing: str) -> None:
        """Only if the branch is still at `replacing`; or, with none, does not exist."""
        ref = f"refs/heads/{branch}"
        lease = f"--force-with-lease={ref}:{replacing}"
        _talk(self.ws, "push", "-q", "--no-follow-tags", lease, "--", self.name, f"{commit}:{ref}")


def open_remote(ws: Workspace) -> Remote:
    name = remote_of(ws)
    if name is None:
        raise RetroError(f"{ws.repo.root} has no remote", "Add one with `git remote add origin URL`.")
    listing = _talk(ws, "ls-remote", "--symref", "--", name, "HEAD", f"refs/heads/{ws.base}")
    # An empty repository has no HEAD, and a bare one's may name a branch that nobody pushed.
    head = re.search(r"^ref: refs/heads/(.+)\tHEAD$", listing, re.MULTILINE)
    branch = head[1] if head and not ws.config.base else ws.base
    if branch == ws.base and f"\trefs/heads/{branch}\n" not in listing:
        hint = f"A request needs a branch to go into: run `git push {name} {branch}` first."
        raise RetroError(f"{name} has no branch `{branch}`", hint)
    remote = Remote(ws, name, branch)
    remote.fetch()
    return remote


def _talk(ws: Workspace, *args: str) -> str:
    kept = "The proposals are still open here; try again once that is mended."
    seconds = ws.config.forge_timeout_seconds
    try:
        done = run_git(ws.repo.root, *args, seconds=seconds)
    except subprocess.TimeoutExpired:
        raise RetroError(f"git {args[0]} gave no answer in {seconds} seconds", kept) from None
    if done.returncode:
        said = (done.stdout + done.stderr).decode("utf-8", "replace").strip()
        raise RetroError(f"git {args[0]} failed: {said}", kept)
    return done.stdout.decode("utf-8", "replace")
