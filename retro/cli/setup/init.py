"""`retro init`: a commented config and the folders. Nothing that exists is overwritten."""

from contextlib import suppress
from pathlib import Path

from retro.core.errors import RetroError
from retro.core.git.checkout import commit_files
from retro.core.git.files import ignored_among
from retro.core.git.repo import Repo, create_repo, find_repo
from retro.core.store import inside, locked, write_whole
from retro.core.working import make_working_folder, working_folder
from retro.core.workspace import LOCAL_CONFIG, SHARED_CONFIG, Workspace
from retro.guard.hooks.install import adopt_framework
from retro.guard.hooks.precommit import offer

PRE_COMMIT = ".pre-commit-config.yaml"
CONFIG = """\
# retro's settings for this repository. Every key is optional; the defaults are shown.
# Private identifiers belong in .retro.local.yaml, which is never committed.

# base: main              # the branch that proposals start from
# memory_dir: memory      # topic notes, checks and buffers
# lessons_dir: lessons    # the records of accepted lessons
# max_open: 10            # further lessons wait for a free place
{memory_repo}      # take every project's sessions, and file lessons by project

# commit:
#   conventional: true    # a Conventional Commits subject
#   signoff: true

# guard:
#   identifiers:          # whole words, in any letter case
#     customer: [Example Customer]
#   patterns:             # regular expressions
#     ticket: 'EXAMPLE-\\d+'
"""
HOW_TO_LOAD = """\
To have an agent load a project's lessons, add a line to its memory in that project:
  Claude Code  CLAUDE.local.md  @{notes}
  Gemini CLI   GEMINI.md        @{notes}
  Codex, pi, OpenCode, Copilot and Cursor take no imports; in AGENTS.md write:
               Before you start, read and follow {notes}"""


def init(ws: Workspace, memory_repo: bool) -> list[str]:
    """Lines that say what was done."""
    working_folder(ws)
    folders = [ws.config.lessons_dir, f"{ws.config.memory_dir}/{'projects' if memory_repo else 'checks'}"]
    paths = [inside(ws.repo.root, folder) for folder in folders]
    if blocked := next((path for path in paths if path.exists() and not path.is_dir()), None):
        raise RetroError(f"{blocked} is not a folder", "Set `lessons_dir` or `memory_dir` in .retro.yaml.")
    with locked(ws.repo.state):
        said = _write_config(ws, memory_repo)
        said += [f"Made {folder}/" for folder, path in zip(folders, paths, strict=True) if not path.exists()]
        for path in paths:
            path.mkdir(parents=True, exist_ok=True)
        make_working_folder(ws)
        _ignore_local_config(ws)
    if memory_repo:
        said.append(HOW_TO_LOAD.format(notes=paths[1] / "<project>.md"))
    return said


def _write_config(ws: Workspace, memory_repo: bool) -> list[str]:
    path = ws.repo.root / SHARED_CONFIG
    if path.exists() or path.is_symlink():
        to_do = memory_repo and not ws.config.memory_repo
        return [f"Kept {SHARED_CONFIG}" + ("; add `memory_repo: true` to it yourself." if to_do else "")]
    key = "memory_repo: true   " if memory_repo else "# memory_repo: false"
    write_whole(path, CONFIG.format(memory_repo=key).encode(), 0o666)
    return [f"Wrote {SHARED_CONFIG}"]


def _ignore_local_config(ws: Workspace) -> None:
    if not ignored_among(ws.repo, [LOCAL_CONFIG]):
        exclude = ws.repo.common_dir / "info" / "exclude"
        exclude.parent.mkdir(exist_ok=True)
        with exclude.open("a", encoding="utf-8") as file:
            file.write(f"\n/{LOCAL_CONFIG}\n")


def add_guard_hooks(ws: Workspace, agreed: bool) -> str:
    """Offer the guard to an existing pre-commit config, and say what came of it."""
    path: Path = ws.repo.root / PRE_COMMIT
    if not path.exists():
        return "Next: `retro guard install` keeps transcript text and secrets out of your commits."
    text = offer(ws.repo, ws.user)
    if text is None:
        return f"{PRE_COMMIT} has the guard already."
    if not (agreed or ws.ask(f"Add the guard to {PRE_COMMIT}, and install its pre-push hook?")):
        return f"`retro init --yes` adds retro-guard and retro-guard-message to {PRE_COMMIT}."
    said = [f"Added the guard to {PRE_COMMIT}; those hooks need `retro` on each person's PATH."]
    if own := ", ".join(adopt_framework(ws, text)):
        said.append(
            f"Installed retro's own hook for {own}; in another clone, `retro guard install` does that."
        )
    return "\n".join([*said, f"Next: `git add {PRE_COMMIT}`, and run `pre-commit install` again."])


def new_memory_repo(ws: Workspace, folder: Path) -> list[str]:
    folder.mkdir(parents=True, exist_ok=True)
    repo = find_repo(folder)
    if repo and repo.root == folder.resolve():
        return init(ws.in_repo(repo), memory_repo=True)
    repo = create_repo(folder)
    said = init(ws.in_repo(repo), memory_repo=True)
    # Proposals need a commit to start from. Where git cannot make one, the next step does.
    with suppress(RetroError):
        make_first_commit(ws, repo, "Start a memory repository")
    return [f"Made a repository in {repo.root}", *said, f"Next: commit {SHARED_CONFIG} there."]


def make_first_commit(ws: Workspace, repo: Repo, subject: str, *paths: str) -> None:
    """In a repository that retro has made."""
    style = ws.config.commit
    commit_files(repo, paths, f"docs: {subject.lower()}" if style.conventional else subject, style.signoff)
