"""The checks that apply to a commit: its added lines, its message, and files that must exist."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from retro.core.errors import Exit, RetroError
from retro.core.redact.match import Match
from retro.core.redact.patterns import Patterns
from retro.memory.checks.check import Check
from retro.memory.checks.globs import is_listed

if TYPE_CHECKING:
    from retro.core.git.patches import Added


class Violation(NamedTuple):
    check: Check
    path: str
    line: int = 1
    column: int = 1
    length: int = 0
    commit: str = ""


def find_pattern(check: Check, text: str) -> list[Match]:
    """Under a time limit, since the pattern came with the clone."""
    try:
        return Patterns({check.id: [check.subject]}).find(text)
    except RetroError:
        hint = "Rewrite it without nested or very large repeats, such as `(a+)+`."
        raise RetroError(f"The pattern of the check {check.id} is too slow", hint, Exit.UNCHECKED) from None


def in_lines(checks: Sequence[Check], added: Iterable["Added"], exempt: Sequence[str]) -> Iterator[Violation]:
    """Files that match `exempt` state the rules, and so name what the rules forbid."""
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
