"""git's configuration: single keys, the person, the hooks folder and the remotes."""

from pathlib import Path

from retro.core.git.repo import Repo, as_text, run_git, start_git


def get_setting(repo: Repo, key: str) -> str | None:
    return repo.maybe("config", "--get", "--", key)


def is_enabled(repo: Repo, key: str) -> bool:
    return repo.maybe("config", "--type=bool", "--get", "--", key) == "true"


def settings_matching(repo: Repo, pattern: str) -> dict[str, str]:
    """By key in lower case; the last value of each."""
    rows = (repo.maybe("config", "-z", "--get-regexp", pattern) or "").split("\0")[:-1]
    return dict(row.partition("\n")[::2] for row in rows)


def path_setting(repo: Repo, key: str) -> tuple[str, str] | None:
    """The scope that sets a path (`local`, `global`...), and the path with `~` expanded."""
    answer = repo.maybe("config", "--show-scope", "--type=path", "--get", "--", key)
    if answer is None:
        return None
    scope, _, path = answer.partition("\t")
    return scope, path


def set_setting(repo: Repo, key: str, value: str | None, scope: str = "local") -> None:
    """None removes the key."""
    if value is None:
        repo.maybe("config", f"--{scope}", "--unset", "--", key)
    else:
        repo.git("config", f"--{scope}", "--", key, value)


def committer(repo: Repo) -> str:
    """As `Name <address>`."""
    return repo.git("var", "GIT_COMMITTER_IDENT").rpartition(">")[0] + ">"


def hooks_folder(repo: Repo) -> Path:
    return Path(repo.git("rev-parse", "--path-format=absolute", "--git-path", "hooks"))


def remote_urls(checkout: Path) -> list[str]:
    """As written in the config of the repository at `checkout`, which may be any folder."""
    listed = run_git(checkout, "config", "--local", "-z", "--get-regexp", r"^remote\..*\.url$").stdout
    return [row.partition("\n")[2] for row in as_text(listed).split("\0")[:-1]]


def editor(repo: Repo) -> str | None:
    return repo.maybe("var", "GIT_EDITOR")


def run_editor(repo: Repo, command: str, path: Path) -> bool:
    """Let the person edit a file on their terminal. False where the editor fails."""
    # An editor is a shell command. As an alias it runs in git's own shell, which Windows has too.
    alias = ("-c", f"alias.retro-editor=!{command}", "retro-editor", str(path))
    with start_git(repo.root, *alias, stdin=None, stdout=None, stderr=None) as git:
        return git.wait() == 0
