"""A repository, driven through the `git` command. Light enough for a hook."""

import os
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO, NamedTuple

from retro.core.errors import RetroError

# Git sets these for hooks; they would turn a command meant for another repository back to this one.
LOCATING_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
# A clone can hold a folder that looks like a repository, with a config that names programs to run.
NO_PLANTED_REPOSITORY = ("-c", "safe.bareRepository=explicit")
NO_WORK_TREE = (
    "not a git repository",
    "bare repository",
    "in a work tree",
    "cannot change to",
    "invalid gitfile",
)
UNFINISHED = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}

# A replacement ref would show another object than the one that a push sends.
REAL_OBJECTS = {"GIT_NO_REPLACE_OBJECTS": "1"}
# A partial clone would fetch each object that it lacks. Git before 2.44 may know only the second.
OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}

Stream = int | IO[bytes] | None

# By work tree: the variables that lead git to a repository that it would not find from there.
_named: dict[Path, dict[str, str]] = {}


def environment_for(folder: Path) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name not in LOCATING_VARIABLES}
    return inherited | _named.get(folder, {})


def start_git(
    folder: Path,
    *args: str,
    env: Mapping[str, str] | None = None,
    stdin: Stream = subprocess.PIPE,
    stdout: Stream = subprocess.PIPE,
    stderr: Stream = subprocess.PIPE,
) -> "subprocess.Popen[bytes]":
    """The one place that starts git. `env` adds to the environment."""
    try:
        return subprocess.Popen(
            ["git", "-C", str(folder), *args],
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            env={**environment_for(folder), **(env or {})},
        )
    except FileNotFoundError:
        raise RetroError("git is not on the PATH", "Install git 2.38 or newer.") from None


def run_git(
    folder: Path,
    *args: str,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    seconds: float | None = None,
) -> subprocess.CompletedProcess[bytes]:
    """Run git in `folder` to its end, whatever its exit code."""
    with start_git(folder, *args, env=env) as git:
        try:
            output, errors = git.communicate(stdin, seconds)
        except BaseException:
            git.kill()
            raise
    return subprocess.CompletedProcess(git.args, git.returncode, output, errors)


def as_text(output: bytes) -> str:
    return output.decode("utf-8", "surrogateescape").removesuffix("\n")


def as_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def literal(paths: Iterable[str]) -> list[str]:
    """Pathspecs in which `*`, `[` and `:` are only characters."""
    return [f":(literal){path}" for path in paths]


class Repo(NamedTuple):
    root: Path  # of this worktree
    git_dir: Path
    common_dir: Path

    @property
    def main_root(self) -> Path:
        """The main checkout, whose local config, buffers and log every worktree shares."""
        return self.common_dir.parent if self.common_dir.name == ".git" else self.root

    @property
    def state(self) -> Path:
        """retro's folder in the git directory. Its lock is the one lock over proposals."""
        return self.common_dir / "retro"

    def raw(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        done = run_git(self.root, *args, stdin=stdin, env=env)
        if done.returncode:
            said = as_text(done.stderr or done.stdout).strip()
            raise RetroError(f"git {args[0]} failed: {said}", "Mend what git reports, then try again.")
        return done.stdout

    def git(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return as_text(self.raw(*args, stdin=stdin, env=env))

    def maybe(self, *args: str) -> str | None:
        """The output of a question that git may answer with a failure."""
        done = run_git(self.root, *args)
        return None if done.returncode else as_text(done.stdout)

    def fields(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> list[str]:
        """The output of a command that ends each field with NUL."""
        return self.git(*args, stdin=stdin, env=env).split("\0")[:-1]

    def commit_of(self, revision: str) -> str | None:
        return self.maybe("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}")

    def head(self) -> str:
        """The checked-out commit, where there is known to be one."""
        return self.git("rev-parse", "HEAD")

    def current_branch(self) -> str | None:
        ref = self.maybe("symbolic-ref", "-q", "HEAD")
        # A clone can bring a branch that `git branch` would refuse, and that reads as an option.
        if ref and ref.startswith("refs/heads/-"):
            hint = "Rename it with `git branch -m main`."
            raise RetroError(
                f"The name of the branch `{ref.removeprefix('refs/heads/')}` starts with `-`", hint
            )
        return ref and ref.removeprefix("refs/heads/")

    def default_branch(self) -> str:
        """The local branch that proposals start from."""
        remote = self.maybe("symbolic-ref", "-q", "refs/remotes/origin/HEAD") or ""
        local = self.git("for-each-ref", "--format=%(refname:strip=2)", "refs/heads").split("\n")
        configured = self.maybe("config", "init.defaultBranch")
        for name in (remote.removeprefix("refs/remotes/origin/"), configured, "main", "master", "trunk"):
            if name and name in local and not name.startswith("-"):
                return name
        return self.current_branch() or "HEAD"

    def require_ready(self) -> None:
        """Refuse, before anything changes, a repository in which no proposal can be made."""
        if not self.commit_of("HEAD"):
            raise RetroError(
                "This repository has no commit yet", "Make a first commit, then run retro again."
            )
        for marker, action in UNFINISHED.items():
            # With reftable, the marks of a cherry-pick and a revert are refs and not files.
            is_ref = marker.isupper() and (self.common_dir / "reftable").is_dir()
            if (self.git_dir / marker).exists() or (is_ref and self.commit_of(marker)):
                hint = f"Finish it, or run `git {action} --abort`."
                raise RetroError(f"A {action} is in progress", hint)
        for role in ("GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"):
            if not self._knows(role):
                hint = 'Run `git config --global user.name "Your Name"`, and likewise for user.email.'
                raise RetroError("git has no identity to commit with", hint)

    def _knows(self, role: str) -> bool:
        # Without useConfigOnly git makes an address up from the host name.
        only_config = () if os.environ.get("EMAIL") else ("-c", "user.useConfigOnly=true")
        return self.maybe(*only_config, "var", role) is not None


def find_repo(folder: Path) -> Repo | None:
    """The repository whose work tree holds `folder`. One that git cannot read is an error.

    For the current folder GIT_DIR counts, as it does for git: dotfiles are often kept that way.
    """
    found, git_dir = _locate(folder, {}), os.environ.get("GIT_DIR")
    if not git_dir or folder != Path.cwd() or (found and found.git_dir == Path(git_dir).resolve()):
        return found
    given = {name: os.environ[name] for name in ("GIT_DIR", "GIT_WORK_TREE") if name in os.environ}
    if named := _locate(folder, given):
        _named[named.root] = {"GIT_DIR": str(named.git_dir), "GIT_WORK_TREE": str(named.root)}
    return named


def _locate(folder: Path, env: dict[str, str]) -> Repo | None:
    places = ("--show-toplevel", "--git-dir", "--git-common-dir")
    question = (*NO_PLANTED_REPOSITORY, "rev-parse", "--path-format=absolute", *places)
    done = run_git(folder, *question, env=env | {"LC_ALL": "C"})
    said, paths = as_text(done.stderr), as_text(done.stdout).split("\n")
    if "dubious ownership" in said:
        hint = "If you trust it, add it with `git config --global --add safe.directory PATH`."
        raise RetroError(f"git refuses the repository at {folder}: another user owns it", hint)
    if done.returncode and any(words in said for words in NO_WORK_TREE):
        return None
    if done.returncode:
        raise RetroError(f"git cannot read the repository at {folder}: {said}", "Mend that, then try again.")
    if len(paths) != len(places):
        hint = "Use git 2.38 or newer, and a path with no line break in it."
        raise RetroError(f"git's answer about the repository at {folder} cannot be read", hint)
    return Repo(*map(Path, paths))


def create_repo(folder: Path) -> Repo:
    """A new repository on the branch `main`, in an existing folder."""
    root = folder.resolve()
    repo = Repo(root, root / ".git", root / ".git")
    repo.git("init", "-q", "-b", "main")
    return repo
