"""A repository's remotes: what is on them, and pushing without ever overwriting someone else's work."""

from typing import NamedTuple

from retro.core.errors import RetroError
from retro.core.git import remotes
from retro.core.git.refs import list_refs
from retro.core.workspace import Workspace
from retro.proposals.forge.locate import host_and_path
from retro.proposals.ledger.published import read_sent
from retro.proposals.ledger.records import REJECTED, records_at
from retro.proposals.ledger.survey import PREFIX

# Mirrors the proposals at a push address that no remote fetches from.
PUSHED_REFS = "refs/retro/pushed/"


class Mirror(NamedTuple):
    """A place that holds branches, and the refs here that follow them."""

    source: str  # a remote's name, or an address
    prefix: str


class Remote(NamedTuple):
    ws: Workspace
    name: str  # the remote that requests go into
    default: str  # its default branch
    push_name: str  # where `git push` sends branches: the same remote, or a fork
    pushed: Mirror

    @property
    def default_tip(self) -> str:
        return self.ws.repo.commit_of(f"refs/remotes/{self.name}/{self.default}") or self.default

    def pushed_tip(self, branch: str) -> str | None:
        return self.ws.repo.commit_of(self.pushed.prefix + branch)

    def is_own(self, branch: str) -> bool:
        """Whether this clone published it, and nobody has added to it since."""
        sent = read_sent(self.ws.repo).get(branch)
        return sent is not None and self.pushed_tip(branch) in (None, *sent.commits)

    def records(self, commit: str) -> set[str]:
        return set(records_at(self.ws.repo, self.ws.config, commit))

    def proposed_by_others(self) -> dict[str, str]:
        """By lesson id, the branch that holds it, is not merged, and is not this clone's own."""
        merged, sent = self.records(self.default_tip), read_sent(self.ws.repo)
        own = {commit for entry in sent.values() for commit in entry.commits}
        found: dict[str, str] = {}
        for mirror in self._mirrors():
            for ref in list_refs(self.ws.repo, mirror.prefix + PREFIX):
                names = set() if ref.commit in own else self.records(ref.commit) - merged
                shown = ref.name.removeprefix("refs/remotes/").removeprefix(PUSHED_REFS)
                found |= {name: shown for name in names if not name.startswith(REJECTED)}
        return found

    def fetch(self) -> None:
        for mirror in self._mirrors():
            branches = [f"{PREFIX}*", *([self.default] if mirror.source == self.name else [])]
            into = {branch: mirror.prefix + branch for branch in branches}
            remotes.fetch_branches(self.ws.repo, mirror.source, into, self.ws.config.forge_timeout_seconds)

    def push(self, commit: str, branch: str, replacing: str) -> None:
        seconds = self.ws.config.forge_timeout_seconds
        remotes.push_commit(self.ws.repo, self.push_name, commit, branch, replacing, seconds)

    def _mirrors(self) -> list[Mirror]:
        return list(dict.fromkeys([_tracking(self.name), self.pushed]))


def open_remote(ws: Workspace) -> Remote:
    """The remotes as they are now: their default branch and their proposals are fetched."""
    name = remotes.fetch_remote(ws.repo, ws.base)
    if name is None:
        raise RetroError(f"{ws.repo.root} has no remote", "Add one with `git remote add origin URL`.")
    heads = remotes.ask_heads(ws.repo, name, ws.base, ws.config.forge_timeout_seconds)
    branch = heads.default if heads.default and not ws.config.base else ws.base
    if branch == ws.base and not heads.has_branch:
        hint = f"A request needs a branch to go into: run `git push {name} {branch}` first."
        raise RetroError(f"{name} has no branch `{branch}`", hint)
    push_name = remotes.push_remote(ws.repo, ws.base) or name
    remote = Remote(ws, name, branch, push_name, _mirror_of_pushes(ws, push_name))
    remote.fetch()
    return remote


def _tracking(name: str) -> Mirror:
    return Mirror(name, f"refs/remotes/{name}/")


def _mirror_of_pushes(ws: Workspace, name: str) -> Mirror:
    pulls, pushes = (remotes.addresses_of(ws.repo, name, for_push)[-1] for for_push in (False, True))
    same_place = (host_and_path(pulls) or pulls) == (host_and_path(pushes) or pushes)
    if same_place and name in remotes.list_remotes(ws.repo):
        return _tracking(name)
    return Mirror(pushes, PUSHED_REFS)
