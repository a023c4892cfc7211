"""Whether a session ran in this repository: in any worktree, a removed one, or another clone."""

import os
import re
import unicodedata
from dataclasses import replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from retro.core.git.repo import Repo, run_git
from retro.core.records.session import SessionRef
from retro.sessions.reader import Header

# Every repository has these, so they say nothing about where a session ran.
COMMON_BRANCHES = frozenset({"", "HEAD", "main", "master", "trunk", "develop", "dev"})
DRIVE = re.compile(r"(?:/mnt/|/cygdrive/)([a-z])(?=/|$)|([A-Za-z]):(?=/|$)")
WSL_SHARE = re.compile(r"//wsl(?:\$|\.localhost)/[^/]+", re.IGNORECASE)
ADDRESS = re.compile(r"(?:\w+://(?:[^@/]*@)?([^/:]+)(?::\d+)?/|(?:[^@/]*@)?([^/:]{2,}):/?)(.+)")
COMMIT = re.compile(r"[0-9a-f]{40,64}")


class Project:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._verdicts: dict[tuple[str, str, str, str], bool] = {}
        self._checkouts: dict[Path, bool] = {}

    def claim(self, header: Header) -> SessionRef | None:
        """The session if it is this repository's, with its working directory filled in."""
        if not header.ref.cwd:
            root = self._keys.get(header.folder_key) or self._keys.get(_slug(header.folder_key))
            return replace(header.ref, cwd=root) if root else None
        clues = header.ref.cwd, header.branch, header.remote, header.commit
        if clues not in self._verdicts:
            self._verdicts[clues] = self._ran_here(header)
        return header.ref if self._verdicts[clues] else None

    def _ran_here(self, header: Header) -> bool:
        cwd = header.ref.cwd
        if "\0" in cwd:
            return False
        folder = _on_this_machine(cwd)
        checkout = _checkout_of(folder) if folder else None
        if checkout and checkout not in self._checkouts:
            self._checkouts[checkout] = self._is_ours(checkout)
        if checkout and self._checkouts[checkout]:
            return True
        inside = [root for root in self._roots if _within(cwd, root)]
        if inside and not (checkout and _within(str(checkout), max(inside, key=len))):
            return True  # the same folder, spelled another way, or a worktree whose folder was deleted
        return not (folder and os.path.exists(folder)) and self._was_ours(header)

    def _is_ours(self, checkout: Path) -> bool:
        """Whether it is a worktree, or a clone: the two share a remote, or one is the other's."""
        if any(_spelling(str(checkout)) == _spelling(root) for root in self._roots):
            return True
        return bool(self._addresses & _addresses_of(checkout))

    def _was_ours(self, header: Header) -> bool:
        """Git keeps no list of removed worktrees, so a folder that is gone is judged by its traces."""
        if header.remote:
            return _address(header.remote, self._repo.root) in self._addresses
        if COMMIT.fullmatch(header.commit) and self._repo.commit_of(header.commit):
            return True
        parts, root = _spelling(header.ref.cwd).split("/"), _spelling(str(self._repo.main_root)).split("/")
        name, depth = root[-1], len(root) - 1
        beside = "".join(parts[depth : depth + 1]) if parts[:depth] == root[:depth] else ""
        if beside.removeprefix(name)[1:] == "worktrees" and beside.startswith(name):
            return True
        if name in parts and any(part.endswith("worktrees") for part in parts[: parts.index(name)]):
            return True
        if header.branch in COMMON_BRANCHES:
            return False
        named_after = beside in (
            f"{name}-{_slug(header.branch)}",
            f"{name}-{header.branch.rpartition('/')[2]}",
        )
        return named_after or header.branch in self._branches

    @cached_property
    def _roots(self) -> list[str]:
        listed = (self._repo.maybe("worktree", "list", "--porcelain", "-z") or "").split("\0")
        worktrees = [line.removeprefix("worktree ") for line in listed if line.startswith("worktree ")]
        return [str(self._repo.root), *(str(Path(root)) for root in worktrees)]

    @cached_property
    def _keys(self) -> dict[str, str]:
        """The roots as agents that record no path name them. A name is never turned back into a path."""
        hashes = {sha256(os.fsencode(root)).hexdigest(): root for root in self._roots}
        return hashes | {_slug(root): root for root in self._roots if _slug(root)}

    @cached_property
    def _addresses(self) -> set[str]:
        return _addresses_of(self._repo.root) | {_spelling(root) for root in self._roots}

    @cached_property
    def _branches(self) -> set[str]:
        """Local and remote branches, and the deleted ones that were merged here."""
        refs = self._repo.maybe("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes") or ""
        reflog = self._repo._replace(root=self._repo.main_root).maybe("reflog", "-5000", "--format=%gs") or ""
        merges = self._repo.maybe("log", "-1000", "--merges", "--format=%s") or ""
        return {
            *re.findall(r"(?m)^refs/(?:heads|remotes/[^/]+)/(.+)", refs),
            *re.findall(r"(?m)^merge (\S+):", reflog),
            *re.findall(r"(?m)^Merge (?:branch '|pull request #\d+ from [^/\s]+/)([^'\s]+)", merges),
        }


def _spelling(path: str) -> str:
    """One spelling for a path as Windows, WSL and macOS write it. Drives ignore letter case."""
    path = unicodedata.normalize("NFC", path)
    if not path.startswith("/"):
        path = WSL_SHARE.sub("", path.removeprefix("\\\\?\\").replace("\\", "/"))
    if drive := DRIVE.match(path):
        path = f"{drive[1] or drive[2]}:{path[drive.end() :]}".casefold()
    return path.rstrip("/")


def _within(path: str, root: str) -> bool:
    return f"{_spelling(path)}/".startswith(f"{_spelling(root)}/")


def _slug(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", text).strip("-").lower()


def _on_this_machine(cwd: str) -> Path | None:
    # A network share is not followed: a log must not make retro call on a host.
    local = os.path.isabs(cwd) and not cwd.startswith(("\\\\", "//"))
    return Path(os.path.realpath(cwd)) if local else None


def _checkout_of(folder: Path) -> Path | None:
    return next((up for up in (folder, *folder.parents) if os.path.exists(up / ".git")), None)


def _addresses_of(checkout: Path) -> set[str]:
    """Where a checkout's remotes are, and where it is itself."""
    listed = run_git(checkout, "config", "--local", "--get-regexp", r"^remote\..*\.url$").stdout
    urls = [line.partition(" ")[2] for line in os.fsdecode(listed).splitlines()]
    return {_spelling(str(checkout)), *(_address(url, checkout) for url in urls)}


def _address(url: str, checkout: Path) -> str:
    """`host/owner/name` for any form of a remote's URL, or the folder of a local one."""
    if remote := not url.startswith("file://") and ADDRESS.fullmatch(url):
        return f"{remote[1] or remote[2]}/{remote[3]}".lower().rstrip("/").removesuffix(".git")
    folder = os.path.normpath(checkout / url.removeprefix("file://"))
    return _spelling(str(_on_this_machine(folder.replace("\0", "")) or folder)).removesuffix("/.git")
