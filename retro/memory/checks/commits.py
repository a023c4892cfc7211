"""Run the checks on what is staged, on a commit message, or on a range of commits."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from retro.core.git.changes import changed_in_range
from retro.core.git.files import list_index, list_tree
from retro.core.git.history import list_commits
from retro.core.git.patches import Added, commit_lines, staged_lines
from retro.core.known_agents import REGISTRY
from retro.core.workspace import Workspace
from retro.memory.checks.changed_with import unaccompanied_paths
from retro.memory.checks.check import Check, find_pattern, is_listed
from retro.memory.checks.files import InvalidCheckError, parse_check

if TYPE_CHECKING:
    from retro.memory.files import Memory


class Violation(NamedTuple):
    check: Check
    path: str
    line: int = 1
    column: int = 1
    length: int = 0
    commit: str = ""


def in_lines(checks: Sequence[Check], added: Iterable[Added], exempt: Sequence[str]) -> Iterator[Violation]:
    for path, group in groupby(added, key=lambda line: line.path):
        lines = list(group)
        text = "\n".join(line.text for line in lines)
        for check in checks:
            if applies(check, path, exempt):
                for found in _violations(check, path, text):
                    yield found._replace(line=lines[found.line - 1].line)


def in_message(checks: Sequence[Check], message: str) -> Iterator[Violation]:
    for check in checks:
        if check.kind == "commit-message":
            yield from _violations(check, "commit message", message)


def missing_files(checks: Sequence[Check], exists: Callable[[str], bool]) -> Iterator[Violation]:
    for check in checks:
        if check.kind == "file-exists" and not exists(check.subject):
            yield Violation(check, check.subject)


def applies(check: Check, path: str, exempt: Sequence[str]) -> bool:
    """Whether the check reads this file's added lines."""
    if check.kind != "added-lines" or is_listed(path, exempt):
        return False
    return not check.paths or is_listed(path, check.paths)


def _violations(check: Check, path: str, text: str) -> Iterator[Violation]:
    line, counted = 1, 0
    for match in find_pattern(check, text):
        line, counted = line + text.count("\n", counted, match.start), match.start
        column = match.start - text.rfind("\n", 0, match.start)
        yield Violation(check, path, line, column, match.end - match.start)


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
    """The files that state rules, and so name what the rules forbid."""
    named = (f"*{name}" for agent in REGISTRY for name in (*agent.instructions, *agent.rule_folders))
    return (
        *dict.fromkeys(named),
        "*SKILL.md",
        "*.mdc",
        ".pre-commit-config.yaml",
        f"{ws.config.lessons_dir}/*.md",
        f"{ws.config.memory_dir}/*.md",
        f"{ws.config.memory_dir}/checks/",
    )


def _reads_lines(checks: Sequence[Check]) -> bool:
    return any(check.kind == "added-lines" for check in checks)


def _is_relative(path: str) -> bool:
    return not Path(path).is_absolute() and ".." not in Path(path).parts
