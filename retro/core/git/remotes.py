"""Remotes: which one git would use, and talking to one within a time limit."""

import re
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from retro.core.errors import RetroError
from retro.core.git.repo import Repo, as_text, run_git
from retro.core.git.settings import get_setting

TRY_AGAIN = "The proposals are still open here; try again once that is mended."


class RemoteHeads(NamedTuple):
    default: str | None  # an empty repository has none, and a bare one's may be a branch that nobody pushed
    has_branch: bool


def list_remotes(repo: Repo) -> list[str]:
    return repo.git("remote").split()


def fetch_remote(repo: Repo, branch: str) -> str | None:
    """The remote that a branch follows."""
    remotes = list_remotes(repo)
    choices = (get_setting(repo, f"branch.{branch}.remote"), "origin", *remotes)
    return next((name for name in choices if name in remotes), None)


def push_remote(repo: Repo, branch: str) -> str | None:
    """Where `git push` sends a branch: a remote's name, or an address."""
    chosen = get_setting(repo, f"branch.{branch}.pushRemote") or get_setting(repo, "remote.pushDefault")
    return chosen if chosen and chosen != "." else fetch_remote(repo, branch)


def addresses_of(repo: Repo, remote: str, for_push: bool = False) -> list[str]:
    """As written in the config, then as git rewrites it."""
    if remote not in list_remotes(repo):
        return [remote]
    written = get_setting(repo, f"remote.{remote}.pushurl") if for_push else None
    rewritten = repo.git("remote", "get-url", *(["--push"] if for_push else []), "--", remote)
    return [written or get_setting(repo, f"remote.{remote}.url") or rewritten, rewritten]


def ask_heads(repo: Repo, remote: str, branch: str, seconds: float) -> RemoteHeads:
    listing = _talk(repo, seconds, "ls-remote", "--symref", "--", remote, "HEAD", f"refs/heads/{branch}")
    head = re.search(r"^ref: refs/heads/(.+)\tHEAD$", listing, re.MULTILINE)
    return RemoteHeads(head[1] if head else None, f"\trefs/heads/{branch}\n" in f"{listing}\n")


def fetch_branches(repo: Repo, remote: str, into: Mapping[str, str], seconds: float) -> None:
    """`into` maps each branch there, or a pattern, to the ref here that mirrors it."""
    options = ("-q", "--prune", "--no-prune-tags", "--no-tags", "--no-write-fetch-head")
    wanted = [f"+refs/heads/{branch}:{ref}" for branch, ref in into.items()]
    _talk(repo, seconds, "fetch", *options, "--no-recurse-submodules", "--", remote, *wanted)


def push_commit(repo: Repo, remote: str, commit: str, branch: str, replacing: str, seconds: float) -> None:
    """Only if the branch there is still at `replacing`; or, with none, does not exist."""
    ref = f"refs/heads/{branch}"
    lease = f"--force-with-lease={ref}:{replacing}"
    _talk(repo, seconds, "push", "-q", "--no-follow-tags", lease, "--", remote, f"{commit}:{ref}")


def clone(address: str, folder: Path, env: Mapping[str, str]) -> str | None:
    """What git said if it failed, or None."""
    done = run_git(folder.parent, "clone", "--quiet", "--", address, str(folder), env=env)
    return as_text(done.stderr).strip() if done.returncode else None


def _talk(repo: Repo, seconds: float, *args: str) -> str:
    try:
        done = run_git(repo.root, *args, seconds=seconds)
    except subprocess.TimeoutExpired:
        raise RetroError(f"git {args[0]} gave no answer in {seconds} seconds", TRY_AGAIN) from None
    if done.returncode:
        raise RetroError(f"git {args[0]} failed: {as_text(done.stdout + done.stderr).strip()}", TRY_AGAIN)
    return as_text(done.stdout)
