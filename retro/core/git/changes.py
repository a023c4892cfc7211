"""Which files a branch, a range or each landing on a branch changes. Light enough for a hook."""

from typing import NamedTuple

from retro.core.git.files import changes_between, empty_tree, list_tree, untracked
from retro.core.git.repo import Repo

NAMES = ("--name-status", "--no-renames", "-z")
USUAL_BASES = ("main", "master", "trunk")


class ChangedFile(NamedTuple):
    path: str
    deleted: bool = False


class Landing(NamedTuple):
    """What arrived on a branch at once: a merge, a squash or a plain commit."""

    sha: str
    time: int
    files: list[ChangedFile]


def fork_point(repo: Repo, base: str = "") -> str | None:
    """Where HEAD left `base` or the default branch, by the newer of its local and remote copies."""
    listing = repo.git("for-each-ref", "--format=%(refname) %(symref:lstrip=3) %(HEAD)", *_base_refs(base))
    targets, checked_out = {}, ""
    for row in listing.splitlines():
        ref, target, mark = row.split(" ", 2)
        targets[ref] = target
        if mark == "*":
            checked_out = ref
    remote_default = targets.get("refs/remotes/origin/HEAD", "")
    if remote_default and remote_default not in USUAL_BASES:
        return fork_point(repo, remote_default)
    for name in (base,) if base else filter(None, (remote_default, *USUAL_BASES)):
        copies = [ref for ref in _base_refs(name) if ref in targets]
        others = [ref for ref in copies if ref != checked_out]
        if copies:
            return repo.maybe("merge-base", "HEAD", *others) if others else repo.commit_of("HEAD")
    return None


def _base_refs(base: str) -> list[str]:
    names = (base.removeprefix("origin/"),) if base else ("HEAD", *USUAL_BASES)
    return [f"refs/{place}/{name}" for name in names for place in ("heads", "remotes/origin")]


def changed_between(repo: Repo, start: str, end: str) -> list[ChangedFile]:
    return [ChangedFile(change.path, change.status == "D") for change in changes_between(repo, start, end)]


def changed_in_work_tree(repo: Repo, start: str) -> list[ChangedFile]:
    """Committed or not, new files included."""
    tracked = _changed(repo.git("--no-optional-locks", "diff", *NAMES, "--end-of-options", start, "--"))
    return [*tracked, *map(ChangedFile, untracked(repo))]


def changed_in_range(repo: Repo, revisions: str) -> list[ChangedFile]:
    """`A..B` as a pull request shows it: from where B left A. One revision is taken from its root."""
    from retro.core.git.history import merge_base

    start, dots, end = revisions.replace("...", "..").partition("..")
    if not dots:
        return changed_between(repo, empty_tree(repo), revisions)
    start, end = start or "HEAD", end or "HEAD"
    # A shallow clone may not hold the fork.
    return changed_between(repo, merge_base(repo, start, end) or start, end)


def landings_on(repo: Repo, branch: str, most: int) -> list[Landing]:
    """Newest first. The first commit of all is no change to anything, and lists no file."""
    options = ("--first-parent", "--diff-merges=first-parent", "--no-show-signature", f"--max-count={most}")
    question = ("log", *options, "--format=%x00%H %ct", *NAMES, "--end-of-options", branch, "--")
    landings = []
    for entry in f"\0{repo.git('-c', 'log.showRoot=false', *question)}".split("\0\0")[1:]:
        header, _, listing = entry.partition("\0")
        sha, time = header.split()
        landings.append(Landing(sha, int(time), _changed(listing.removeprefix("\n"))))
    return landings


def tracked_paths(repo: Repo, revision: str) -> list[str]:
    return [entry.path for entry in list_tree(repo, revision)]


def _changed(listing: str) -> list[ChangedFile]:
    fields = listing.split("\0")
    return [ChangedFile(path, status == "D") for status, path in zip(fields[::2], fields[1::2], strict=False)]
