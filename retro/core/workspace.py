"""All that a use case is handed: the person, the config, the repository and ways to report."""

from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

from retro.core.config.load import ConfigFile, load_config
from retro.core.config.schema import Config
from retro.core.errors import Exit, RetroError
from retro.core.git.files import list_index
from retro.core.git.repo import Repo
from retro.core.records.user import Ask, Notify, Progress, User, Waiting

SHARED_CONFIG = ".retro.yaml"
LOCAL_CONFIG = ".retro.local.yaml"


class Spending:
    """What one run has spent on models. Every call adds to it, so that the token cap covers them all."""

    def __init__(self) -> None:
        self.calls = 0
        self.tokens = 0  # as reported, or as estimated where that is more
        self.tokens_in = 0  # this and the next two are as the clients report them
        self.tokens_out = 0
        self.dollars = 0.0
        self.clients: list[str] = []
        self.prompt_was_cut = False  # then a low count of tokens has no innocent cause


class Workspace(NamedTuple):
    user: User
    config: Config
    checkout: Repo | None  # None outside a repository
    spending: Spending
    progress: Progress = lambda task, done, total: None
    notify: Notify = lambda message: None
    ask: Ask = lambda question: None
    waiting: Waiting = nullcontext
    prompt_folder: Path | None = None  # where prompts wait that are answered by hand
    default_branches: dict[Repo, str] | None = None  # those known so far; None asks git each time

    @property
    def repo(self) -> Repo:
        if self.checkout is None:
            raise RetroError(
                "This is not a git repository with a work tree", "Run retro in one, or try `retro demo`."
            )
        return self.checkout

    @property
    def base(self) -> str:
        """The branch that proposals start from."""
        if self.config.base:
            return self.config.base
        known = {} if self.default_branches is None else self.default_branches
        if self.repo not in known:
            known[self.repo] = self.repo.default_branch()
        return known[self.repo]

    def require_base(self) -> None:
        if not self.repo.commit_of(self.base):
            hint = "Name an existing branch with --base, or as `base` in the config."
            raise RetroError(f"There is no branch `{self.base}`", hint, Exit.USAGE)

    def in_repo(self, other: Repo) -> "Workspace":
        """The same person at work in another repository, under its config and this one's guard too."""
        if self.checkout and other.common_dir == self.checkout.common_dir:
            return self
        return self._replace(checkout=other, config=read_config(self.user, other, inherit=self.config))


def read_config(
    user: User, repo: Repo | None, extra: tuple[Path, ...] = (), inherit: Config | None = None
) -> Config:
    files = [ConfigFile(user.config / "config.yaml", True)]
    if repo:
        files.append(ConfigFile(repo.root / SHARED_CONFIG, False))
        for root in _roots_with_local_config(repo):
            # A hostile clone can commit the local file, and then it is no more trusted than the rest.
            tracked = list_index(repo._replace(root=root), [LOCAL_CONFIG], any_case=True)
            if not tracked or root in (repo.root, repo.main_root):
                files.append(ConfigFile(root / LOCAL_CONFIG, not tracked))
    present = [file for file in files if file.path.exists()]
    start = Config(guard=inherit.guard, models=inherit.models) if inherit else Config()
    return load_config([*present, *(ConfigFile(path, True) for path in extra)], start, user)


def _roots_with_local_config(repo: Repo) -> list[Path]:
    """The main checkout. A bare clone has none, so there every worktree counts, and this one last."""
    roots = [repo.main_root]
    if repo.git_dir != repo.common_dir and not (repo.common_dir / "index").exists():
        from retro.core.git.refs import list_worktrees

        others = [tree.root for tree in list_worktrees(repo) if tree.root != repo.root]
        roots = [root for root in (*others, repo.root) if (root / ".git").exists()]
    return [root for root in roots if (root / LOCAL_CONFIG).exists()]
