"""Which remote a repository shares its work through, and which forge that is."""

import re
from contextlib import suppress

from retro.errors import RetroError
from retro.forge.client import Client
from retro.forge.github import GitHub
from retro.forge.gitlab import GitLab
from retro.forge.kinds import Forge
from retro.workspace import Workspace

# scheme://user@host:port/path, or user@host:path
ADDRESS = re.compile(
    r"(?:\w[\w+]*://(?:[^/@]*@)?(\w[\w.-]*)(?::\d+)?/|(?:[^/@]*@)?(\w[\w.-]+):/?(?!/))(.+?)(?:\.git)?/?"
)


def remote_of(ws: Workspace) -> str | None:
    remotes = ws.repo.git("remote").split()
    choices = (ws.repo.maybe("config", f"branch.{ws.base}.remote"), "origin", *remotes)
    return next((name for name in choices if name in remotes), None)


def forge_of(ws: Workspace) -> Forge | None:
    """None where the remote is on no forge that `gh` or `glab` knows."""
    remote = remote_of(ws)
    if remote is None:
        return None
    gh, glab = (
        Client(name, ws.repo.root, ws.user.env, ws.config.forge_timeout_seconds) for name in ("gh", "glab")
    )
    # As written, and as git rewrites it: either may be the one that names the forge.
    urls = (ws.repo.maybe("config", f"remote.{remote}.url"), ws.repo.maybe("remote", "get-url", "--", remote))
    for address in filter(None, (ADDRESS.fullmatch(url or "") for url in urls)):
        host, path = (address[1] or address[2]).lower(), address[3]
        if "github" in host or ("gitlab" not in host and _answers(gh, "auth", "token", f"--hostname={host}")):
            return GitHub(gh, f"{host}/{path}")
        if "gitlab" in host or _answers(glab, "auth", "status", f"--hostname={host}"):
            return GitLab(glab, host, path)
    # `gh` also knows SSH aliases, other remotes and GH_REPO.
    named = ws.user.env.get("GH_REPO", "")
    return GitHub(gh, named) if named or _answers(gh, "repo", "view", "--json", "isPrivate") else None


def _answers(client: Client, *question: str) -> bool:
    with suppress(RetroError):
        client.text(*question)
        return True
    return False
