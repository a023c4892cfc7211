"""Which remote a repository shares its work through, and which forge that is."""

import re
from contextlib import suppress
from itertools import product

from retro.core.errors import RetroError
from retro.core.git.remotes import addresses_of, fetch_remote, push_remote
from retro.core.workspace import Workspace
from retro.proposals.forge.client import Client
from retro.proposals.forge.github import GitHub
from retro.proposals.forge.gitlab import GitLab
from retro.proposals.forge.protocol import Forge

URL = re.compile(r"\w[\w+]*://(?:[^/@]*@)?(?P<host>\w[\w.-]*)(?::\d+)?/(?P<path>.+?)(?:\.git)?/?")
SCP_STYLE = re.compile(r"(?:[^/@]*@)?(?P<host>\w[\w.-]+):/?(?!/)(?P<path>.+?)(?:\.git)?/?")
# The public hosts' other SSH host names, and aliases for a second key: `github-work`, `gitlab.com_home`.
SSH_ALIAS = re.compile(r"(?:ssh\.|altssh\.)?(github|gitlab)(?:\.com)?(?:[-_][\w-]+)?")


def forge_for_requests(ws: Workspace) -> Forge | None:
    """The forge, with the fork that `git push` goes to. None where it goes to another host."""
    forge, name, pushed = forge_of(ws), fetch_remote(ws.repo, ws.base), push_remote(ws.repo, ws.base)
    if forge is None or name is None or pushed is None:
        return None
    targets = list(filter(None, map(host_and_path, addresses_of(ws.repo, name))))
    sources = list(filter(None, map(host_and_path, addresses_of(ws.repo, pushed, for_push=True))))
    for (host, path), (source_host, source_path) in product(targets, sources):
        if host == source_host:
            return forge if path.lower() == source_path.lower() else forge._replace(fork=source_path)
    return forge if pushed == name else None


def forge_of(ws: Workspace) -> GitHub | GitLab | None:
    """None where the remote is on no forge that `gh` or `glab` knows."""
    remote = fetch_remote(ws.repo, ws.base)
    if remote is None:
        return None
    gh, glab = (
        Client(name, ws.repo.root, ws.user.env, ws.config.forge_timeout_seconds) for name in ("gh", "glab")
    )
    # As written, and as git rewrites it: either may be the one that names the forge.
    for host, path in filter(None, map(host_and_path, addresses_of(ws.repo, remote))):
        if forge := _by_name(gh, glab, host, path) or _by_login(gh, glab, host, path):
            return forge
    # `gh` also knows SSH aliases, other remotes and GH_REPO.
    named = ws.user.env.get("GH_REPO", "")
    return GitHub(gh, named) if named or _answers(gh, "repo", "view", "--json", "isPrivate") else None


def host_and_path(url: str) -> tuple[str, str] | None:
    """None for a path on this machine."""
    address = URL.fullmatch(url) or SCP_STYLE.fullmatch(url)
    if address is None:
        return None
    host = address["host"].lower()
    if not url.startswith("http") and (alias := SSH_ALIAS.fullmatch(host)):
        host = f"{alias[1]}.com"
    return host, address["path"]


def _by_name(gh: Client, glab: Client, host: str, path: str) -> GitHub | GitLab | None:
    if "github" in host:
        return GitHub(gh, f"{host}/{path}")
    return GitLab(glab, host, path) if "gitlab" in host else None


def _by_login(gh: Client, glab: Client, host: str, path: str) -> GitHub | GitLab | None:
    if _answers(gh, "auth", "token", f"--hostname={host}"):
        return GitHub(gh, f"{host}/{path}")
    return GitLab(glab, host, path) if _answers(glab, "auth", "status", f"--hostname={host}") else None


def _answers(client: Client, *question: str) -> bool:
    with suppress(RetroError):
        client.text(*question)
        return True
    return False
