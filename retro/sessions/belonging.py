"""Whether a session ran in this repository: in any worktree, a removed one, or another clone."""

import os
import re
import unicodedata
from dataclasses import replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from retro.core.git.history import list_commits
from retro.core.git.refs import list_refs, list_worktrees, reflog
from retro.core.git.repo import Repo
from retro.core.git.settings import remote_urls
from retro.core.records.session import SessionRef
from retro.sessions.reader import Header

# Every repository has these, so they say nothing about where a session ran.
COMMON_BRANCHES = frozenset({"", "HEAD", "main", "master", "trunk", "develop", "dev"})
DRIVE = re.compile(r"(?:/mnt/|/cygdrive/)([a-z])(?=/|$)|([A-Za-z]):(?=/|$)")
WSL_SHARE = re.compile(r"//wsl(?:\$|\.localhost)/[^/]+", re.IGNORECASE)
ADDRESS = re.compile(r"(?:\w+://(?:[^@/]*@)?([^/:]+)(?::\d+)?/|(?:[^@/]*@)?([^/:]{2,}):/?)(.+)")
HOME = re.compile(r"^(?:[a-z]:)?/(?:home|users)/[^/]+", re.IGNORECASE)
WORKTREE_FOLDER = re.compile(r"/(?:\.claude/worktrees|\.?worktrees)/.*")
COMMIT = re.compile(r"[0-9a-f]{40,64}")


class Project:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._verdicts: dict[tuple[str, str, str, str], bool] = {}
        self._commits: dict[str, bool] = {}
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

    def claim_copy(self, header: Header) -> SessionRef | None:
        """The same for a log from another machine, whose paths mean nothing here."""
        ref = header.ref
        if not ref.cwd:
            slug = _slug(header.folder_key)
            named = any(slug.endswith(f"-{_slug(name)}") for name in self._names)
            return replace(ref, cwd=str(self._repo.root)) if named else self.claim(header)
        if header.remote and _address(header.remote, self._repo.root) in self._addresses:
            return ref
        if self._has_commit(header.commit):  # it may have run in a fork
            return ref
        if header.remote and ADDRESS.fullmatch(header.remote) and self._remotes:
            return None
        below_home = HOME.sub("", _spelling(ref.cwd)).casefold().split("/")
        return None if self._names.isdisjoint(below_home) else ref

    def _has_commit(self, commit: str) -> bool:
        if commit not in self._commits:
            self._commits[commit] = bool(COMMIT.fullmatch(commit) and self._repo.commit_of(commit))
        return self._commits[commit]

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
        if self._has_commit(header.commit):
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
        return [str(self._repo.root), *(str(worktree.root) for worktree in list_worktrees(self._repo))]

    @cached_property
    def _keys(self) -> dict[str, str]:
        """The roots as agents that record no path name them. A name is never turned back into a path."""
        hashes = {sha256(os.fsencode(root)).hexdigest(): root for root in self._roots}
        return hashes | {_slug(root): root for root in self._roots if _slug(root)}

    @cached_property
    def _addresses(self) -> set[str]:
        return _addresses_of(self._repo.root) | {_spelling(root) for root in self._roots}

    @cached_property
    def _names(self) -> set[str]:
        """What a checkout elsewhere would be called: as this one, or as a remote."""
        addresses = (_spelling(str(self._repo.main_root)), *self._remotes)
        return {address.rpartition("/")[2].removesuffix(".git").casefold() for address in addresses} - {""}

    @cached_property
    def _remotes(self) -> set[str]:
        return _addresses_of(self._repo.root) - {_spelling(str(self._repo.root))}

    @cached_property
    def _branches(self) -> set[str]:
        """Local and remote branches, and the deleted ones that were merged here."""
        refs = "\n".join(ref.name for ref in list_refs(self._repo, "refs/heads", "refs/remotes"))
        main = self._repo._replace(root=self._repo.main_root)
        moves = "\n".join(move.reason for move in reflog(main, most=5000))
        commits = list_commits(self._repo, ["HEAD"], most=5000) if self._repo.commit_of("HEAD") else []
        merges = "\n".join(commit.message for commit in commits if len(commit.parents) > 1)
        return {
            *re.findall(r"(?m)^refs/(?:heads|remotes/[^/]+)/(.+)", refs),
            *re.findall(r"(?m)^merge (\S+):", moves),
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
    return {_spelling(str(checkout)), *(_address(url, checkout) for url in remote_urls(checkout))}


def _address(url: str, checkout: Path) -> str:
    """`host/owner/name` for any form of a remote's URL, or the folder of a local one."""
    if remote := not url.startswith("file://") and ADDRESS.fullmatch(url):
        return f"{remote[1] or remote[2]}/{remote[3]}".lower().rstrip("/").removesuffix(".git")
    folder = os.path.normpath(checkout / url.removeprefix("file://"))
    return _spelling(str(_on_this_machine(folder.replace("\0", "")) or folder)).removesuffix("/.git")


def project_of(cwd: str) -> str:
    """The name of the repository that a session ran in, from a subfolder or a worktree too."""
    main = WORKTREE_FOLDER.sub("", cwd.replace("\\", "/")).rstrip("/")
    folder = Path(main)
    try:
        root = next((above for above in (folder, *folder.parents) if (above / ".git").exists()), None)
    except (OSError, ValueError):
        root = None
    return root.name if root and folder.is_absolute() else main.rpartition("/")[2]
