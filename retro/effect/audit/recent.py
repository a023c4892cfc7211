"""The newest commits of the checked-out branch, read once for all rules."""

from functools import cached_property

from retro.core.git.patches import Added, Logged, commit_lines, commits_of
from retro.core.git.repo import Repo

MOST_MESSAGES = 200
MOST_PATCHES = 50


class Recent:
    def __init__(self, repo: Repo) -> None:
        self.repo = repo

    @cached_property
    def commits(self) -> list[Logged]:
        """Newest first. A commit with no parent brings in what was there before, so it is left out."""
        if not self.repo.commit_of("HEAD"):
            return []
        roots = self.repo.git("rev-list", "--max-parents=0", "HEAD", "--").split()
        return [commit for commit in commits_of(self.repo, "HEAD", MOST_MESSAGES) if commit.sha not in roots]

    @cached_property
    def patches(self) -> dict[Logged, list[Added]]:
        return dict(commit_lines(self.repo, self.commits[:MOST_PATCHES]))
