"""Opening a repository with pygit2, to walk history. Slow to import."""

import pygit2

from retro.core.errors import RetroError
from retro.core.git.repo import Repo


def open_objects(repo: Repo) -> pygit2.Repository:
    try:
        return pygit2.Repository(str(repo.git_dir))
    except (pygit2.GitError, KeyError, ValueError) as error:
        raise RetroError(
            f"pygit2 cannot open this repository: {error}",
            "This command cannot read SHA-256, reftable or some partial clones. Run it in a plain clone.",
        ) from None


def commit_at(objects: pygit2.Repository, revision: str) -> pygit2.Commit:
    try:
        return objects.revparse_single(revision).peel(pygit2.Commit)
    except (KeyError, ValueError, pygit2.GitError):
        raise RetroError(
            f"`{revision}` is not a commit here", "Name an existing branch with --base."
        ) from None
