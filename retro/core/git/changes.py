"""Which files a branch, a range or each landing on a branch changes. Light enough for a hook."""

from typing import NamedTuple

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
    names = (base.removeprefix("origin/"),) if base else ("HEAD", *USUAL_BASES)
    wanted = [f"refs/{place}/{name}" for name in names for place in ("heads", "remotes/origin")]
    listing = repo.git("for-each-ref", "--format=%(refname) %(symref:lstrip=3) %(HEAD)", *wanted)
    rows = {line.split(" ")[0]: line.split(" ")[1:] for line in listing.splitlines()}
    first = next((ref for ref in wanted if ref in rows), None)
    if first is None:
        return None
    name = rows[first][0] or first.removeprefix("refs/heads/").removeprefix("refs/remotes/origin/")
    copies = (first, f"refs/heads/{name}", f"refs/remotes/origin/{name}")
    others = [ref for ref in copies if ref in rows and rows[ref][1] != "*"]
    return repo.maybe("merge-base", "HEAD", *others) if others else repo.commit_of("HEAD")


def changed_between(repo: Repo, start: str, end: str) -> list[ChangedFile]:
    return _changed(repo.git("diff-tree", "-r", *NAMES, "--end-of-options", start, end, "--"))


def changed_in_work_tree(repo: Repo, start: str) -> list[ChangedFile]:
    """Committed or not, new files included."""
    tracked = _changed(repo.git("--no-optional-locks", "diff", *NAMES, "--end-of-options", start, "--"))
    untracked = repo.git("ls-files", "-z", "--others", "--exclude-standard").split("\0")
    return [*tracked, *(ChangedFile(path) for path in untracked if path)]


def changed_in_range(repo: Repo, revisions: str) -> list[ChangedFile]:
    """`A..B` as a pull request shows it: from where B left A. One revision is taken from its root."""
    start, dots, end = revisions.replace("...", "..").partition("..")
    if not dots:
        start, end = "", revisions
    fork = dots and repo.maybe("merge-base", "--end-of-options", start or "HEAD", end or "HEAD")
    return changed_between(repo, fork or repo.git("hash-object", "-t", "tree", "--stdin"), end or "HEAD")


def landings_on(repo: Repo, branch: str, most: int) -> list[Landing]:
    """Newest first."""
    options = ("--first-parent", "--diff-merges=first-parent", "--no-show-signature", f"--max-count={most}")
    log = repo.git("log", *options, "--format=%x00%H %ct", *NAMES, "--end-of-options", branch, "--")
    landings = []
    for entry in f"\0{log}".split("\0\0")[1:]:
        header, _, listing = entry.partition("\0")
        sha, time = header.split()
        landings.append(Landing(sha, int(time), _changed(listing.removeprefix("\n"))))
    return landings


def tracked_paths(repo: Repo, revision: str) -> list[str]:
    listing = repo.git("ls-tree", "-r", "-z", "--name-only", "--end-of-options", revision)
    return [path for path in listing.split("\0") if path]


def _changed(listing: str) -> list[ChangedFile]:
    fields = listing.split("\0")
    return [ChangedFile(path, status == "D") for status, path in zip(fields[::2], fields[1::2], strict=False)]
