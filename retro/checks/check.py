"""One check, and whether it stops a command. Light, since a hook loads it before every tool call."""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from retro.shell import Command

Kind = Literal["command", "added-lines", "commit-message", "file-exists"]

# The key that holds each kind's subject in the file.
SUBJECT_KEYS: dict[Kind, str] = {
    "command": "command",
    "added-lines": "pattern",
    "commit-message": "pattern",
    "file-exists": "path",
}
# Options that stand before a subcommand and take a value: `git -C app push` is a `git push`.
LEADING_OPTIONS = frozenset(
    {"-C", "-c", "--git-dir", "--work-tree", "--prefix", "--cwd", "--dir", "--filter"}
)
# Other spellings of one thing, so that a ban holds for them all.
PROGRAM_ALIASES = {"pip3": "pip"}
ALIASES = {
    "git add": {"-A": "--all", "-f": "--force"},
    "git checkout": {"-f": "--force"},
    "git clean": {"-f": "--force"},
    "git commit": {"-a": "--all", "-n": "--no-verify"},
    "git push": {"-d": "--delete", "-f": "--force"},
    "npm": {"i": "install", "-g": "--global"},
    "pnpm": {"i": "install", "-g": "--global"},
    "rm": {"-R": "--recursive", "-r": "--recursive", "-f": "--force"},
}


class Check(NamedTuple):
    id: str
    rule: str
    kind: Kind
    subject: str  # the command, pattern or path
    paths: Sequence[str] = ()  # globs that limit `added-lines`


class Shape(NamedTuple):
    """What matching needs of a command."""

    program: str
    prefix: Collection[str]
    flags: Collection[str]
    plain: Sequence[str]


def shape_of(command: Command) -> Shape:
    program, words = command.program.lower(), command.words[1:]
    program = PROGRAM_ALIASES.get(program, program)
    flags, plain = _arguments(words)
    aliases = ALIASES.get(" ".join([program, *plain[:1]])) or ALIASES.get(program, {})
    plain[:1] = [aliases.get(word, word) for word in plain[:1]]
    return Shape(program, command.prefix, {aliases.get(flag, flag) for flag in flags}, plain)


def covers(wanted: Shape, given: Shape) -> bool:
    """Same program, the same leading arguments, and at least the same flags in any place."""
    if wanted.program in given.prefix and not (wanted.flags or wanted.plain):
        return True  # a wrapper, such as sudo
    return (
        wanted.program == given.program
        and list(given.plain[: len(wanted.plain)]) == list(wanted.plain)
        and all(flag in given.flags for flag in wanted.flags)
        and all(word in given.prefix for word in wanted.prefix)
    )


def matches(forbidden: Command, command: Command) -> bool:
    return covers(shape_of(forbidden), shape_of(command))


def _arguments(words: Sequence[str]) -> tuple[set[str], list[str]]:
    flags: set[str] = set()
    plain: list[str] = []
    is_value = False
    for word in words:
        if is_value and not word.startswith("-"):
            is_value = False
            continue
        is_value = word in LEADING_OPTIONS and not plain
        if word.startswith("-") and " " not in word.partition("=")[0]:
            flags.update(_spellings(word))
        else:
            plain.append(word)
    return flags, plain


def _spellings(flag: str) -> list[str]:
    """`-rf` is `-r` and `-f`; `--depth=1` is also `--depth`."""
    if not flag.startswith("--") and flag[1:].isalpha():
        return [f"-{letter}" for letter in flag[1:]]
    return [flag, flag.partition("=")[0]]
