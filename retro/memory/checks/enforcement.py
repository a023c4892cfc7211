"""Run a repository's checks on what is staged, on a message, or on commits."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from retro.core.git.changes import changed_in_range
from retro.core.git.files import list_index, list_tree
from retro.core.git.history import list_commits
from retro.core.git.patches import commit_lines, staged_lines
from retro.core.workspace import Workspace
from retro.memory.checks.changed_with import unaccompanied_paths
from retro.memory.checks.check import Check
from retro.memory.checks.commits import Violation, in_lines, in_message, missing_files
from retro.memory.checks.files import InvalidCheckError, parse_check

if TYPE_CHECKING:
    from retro.memory.files import Memory

RULE_FILES = (
    "*AGENTS.md",
    "*CLAUDE.md",
    "*GEMINI.md",
    "*SKILL.md",
    "*.mdc",
    ".claude/rules/",
    ".pre-commit-config.yaml",
)


def checks_folder(ws: Workspace) -> Path:
    return ws.repo.root / ws.config.memory_dir / "checks"


def committed_checks(memory: "Memory") -> dict[str, Check]:
    """By path. `retro checks` names those that cannot be read."""
    checks = {}
    for file in memory.files:
        if file.kind == "check" and file.rules:
            with suppress(InvalidCheckError):
                checks[file.path] = parse_check(file.rules[0].lesson_id, file.text)
    return {path: check for path, check in checks.items() if check}


def on_staged(ws: Workspace, checks: Sequence[Check]) -> list[Violation]:
    # Under `commit -a` and `commit PATH`, git gives its hooks another index.
    index = ws.user.env.get("GIT_INDEX_FILE")
    env = {"GIT_INDEX_FILE": str(Path(index).absolute())} if index else {}

    def tracked(path: str) -> bool:
        return _is_relative(path) and bool(list_index(ws.repo, [path], env))

    added = staged_lines(ws.repo, env) if _reads_lines(checks) else ()
    return [*in_lines(checks, added, exempt_paths(ws)), *missing_files(checks, tracked)]


def on_commits(ws: Workspace, checks: Sequence[Check], revisions: str) -> Iterator[Violation]:
    """Files that must exist are looked for in the newest commit, and companions in the whole range."""
    commits, exempt = list_commits(ws.repo, [revisions], merges=False), exempt_paths(ws)
    for commit in commits:
        yield from (found._replace(commit=commit.sha) for found in in_message(checks, commit.message))
    for commit, added in commit_lines(ws.repo, commits if _reads_lines(checks) else ()):
        yield from (found._replace(commit=commit.sha) for found in in_lines(checks, added, exempt))
    tip = revisions.replace("...", "..").rpartition("..")[2] or "HEAD"
    yield from missing_files(
        checks, lambda path: _is_relative(path) and bool(list_tree(ws.repo, tip, [path]))
    )
    companions = [check for check in checks if check.kind == "changed-with"]
    changes = changed_in_range(ws.repo, revisions) if companions else []
    for check in companions:
        alone = unaccompanied_paths(check, changes)
        if alone:
            yield Violation(check, alone[0])


def exempt_paths(ws: Workspace) -> tuple[str, ...]:
    return (
        *RULE_FILES,
        f"{ws.config.lessons_dir}/*.md",
        f"{ws.config.memory_dir}/*.md",
        f"{ws.config.memory_dir}/checks/",
    )


def _reads_lines(checks: Sequence[Check]) -> bool:
    return any(check.kind == "added-lines" for check in checks)


def _is_relative(path: str) -> bool:
    return not Path(path).is_absolute() and ".." not in Path(path).parts
