"""Commands that change refs, the index or the work tree."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple, Protocol

from retro.core.git.repo import Repo, as_bytes, literal


class Outcome(NamedTuple):
    code: int
    said: str


class Runner(Protocol):
    """Runs git in a way that a later run can recover from."""

    def __call__(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> Outcome: ...


def move_branches(run: Runner, old: Mapping[str, str], new: Mapping[str, str | None], why: str) -> Outcome:
    """All move or none, and only from where they were seen. None deletes a branch."""
    orders = ["start"]
    for branch, commit in new.items():
        if commit is None:
            orders.append(f"delete refs/heads/{branch} {old[branch]}")
        elif branch in old:
            orders.append(f"update refs/heads/{branch} {commit} {old[branch]}")
        else:
            orders.append(f"create refs/heads/{branch} {commit}")
    code, said = run("update-ref", "-m", why, "--stdin", stdin=as_bytes("\n".join([*orders, "commit", ""])))
    return Outcome(code, "\n".join(line for line in said.splitlines() if not line.endswith(": ok")))


def check_out_tree(run: Runner, index: Path, head: str, tree: str) -> Outcome:
    """Write the files in which `tree` differs from `head`, and make `index` hold `tree`."""
    env = {"GIT_INDEX_FILE": str(index)}
    reset = run("read-tree", "--reset", "-i", head, env=env)
    run("update-index", "-q", "--refresh", env=env)
    return reset if reset.code else run("read-tree", "-m", "-u", head, tree, env=env)


def commit_index(run: Runner, index: Path, message: bytes, author: tuple[str, str] | None = None) -> Outcome:
    """As the person's own `git commit`: their hooks run, and it is signed if they sign."""
    env = {"GIT_INDEX_FILE": str(index)}
    if author:
        env |= {"GIT_AUTHOR_NAME": author[0], "GIT_AUTHOR_EMAIL": author[1]}
    options = ("--quiet", "--cleanup=whitespace", "--file=-")
    outcome = run("-c", "i18n.commitEncoding=UTF-8", "commit", *options, stdin=message, env=env)
    # Git can fail after the branch has moved, as when a hook refuses its tidying up. The commit stands.
    if outcome.code and not run("diff-index", "--cached", "--quiet", "HEAD", "--", env=env).code:
        return Outcome(0, outcome.said)
    return outcome


def advance_index(run: Runner, old: str, new: str) -> Outcome:
    """Bring the real index from one commit to the next. What the person staged stays staged."""
    return run("read-tree", "-m", "-i", old, new)


def refresh_index(run: Runner, sparse: Iterable[str] = ()) -> None:
    """Files in `sparse` are off the disk on purpose; unmarked, they would show as deleted."""
    if listing := "".join(f"{path}\0" for path in sparse):
        run("update-index", "--skip-worktree", "-z", "--stdin", stdin=as_bytes(listing))
    run("update-index", "-q", "--refresh")


def restore_file(repo: Repo, path: str) -> None:
    repo.maybe("checkout-index", "--force", "--", path)


def lock_files(repo: Repo, branch_glob: str, committing_on: str = "") -> list[Path]:
    """The locks that a killed git may have left, as it moved some branches or made a commit."""
    common, own = repo.common_dir, repo.git_dir
    locks = [*common.glob(f"refs/heads/{branch_glob}.lock"), common / "packed-refs.lock"]
    locks += [common / "packed-refs.new", *common.glob("reftable/*.lock"), *own.glob("reftable/*.lock")]
    if committing_on:
        locks += [own / "HEAD.lock", own / "AUTO_MERGE.lock", common / f"refs/heads/{committing_on}.lock"]
        locks.append(common / "objects/maintenance.lock")
    return locks


def commit_files(
    repo: Repo, paths: Iterable[str], message: str, sign_off: bool = False, date: str = ""
) -> None:
    """Commit only `paths`, even if they are ignored. With none, the commit is empty."""
    wanted = literal(paths)
    if wanted:
        repo.git("add", "--force", "--", *wanted)
    options = ("--quiet", "--only", "--allow-empty", *(["--signoff"] if sign_off else []))
    dates = {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date} if date else {}
    repo.git("commit", *options, f"--message={message}", "--", *wanted, env=dates)
