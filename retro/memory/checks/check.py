"""One check, and the commands, text and paths that it matches.

The hook loads this before every tool call, so it imports little.
"""

import posixpath
from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Literal, NamedTuple

from retro.core.errors import Exit, RetroError
from retro.core.shell import Command

if TYPE_CHECKING:
    from retro.core.redact.match import Match

Kind = Literal["command", "before", "changed-with", "added-lines", "commit-message", "file-exists"]

# The key that holds each kind's subject in the file.
SUBJECT_KEYS: dict[Kind, str] = {
    "command": "command",
    "before": "command",
    "changed-with": "command",
    "added-lines": "pattern",
    "commit-message": "pattern",
    "file-exists": "path",
}
# Options that stand before a subcommand and take a value: `git -C app push` is a `git push`.
LEADING_OPTIONS = frozenset(
    {"-C", "-c", "--git-dir", "--work-tree", "--prefix", "--cwd", "--dir", "--filter"}
)
# Options that take a value wherever they stand.
VALUE_OPTIONS = {
    "aws": "--profile --region",
    "docker": "--context",
    "docker compose": "-f --file -p --project-name --profile --env-file",
    "gh": "-R --repo",
    "git commit": "-m --message -F --file",
    "helm": "-n --namespace --kube-context",
    "kubectl": "-n --namespace --context --kubeconfig",
    "make": "-f --file",
    "npm": "-w --workspace",
    "pnpm": "-F",
    "uv": "--directory --project",
}
# Other spellings of one thing, so that a ban holds for them all.
ALIASES = {
    "docker compose": {"-v": "--volumes"},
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
    subject: str  # the pattern, the path, or the commands, one a line
    paths: Sequence[str] = ()  # globs that limit `added-lines`, or set off `changed-with`
    requires: Sequence[str] = ()  # any one will do: commands for `before`, globs for `changed-with`

    @property
    def commands(self) -> list[str]:
        return self.subject.splitlines() if SUBJECT_KEYS[self.kind] == "command" else []


class Shape(NamedTuple):
    """What matching needs of a command."""

    program: str
    prefix: Collection[str]
    flags: Collection[str]
    plain: Sequence[str]


def shape_of(command: Command) -> Shape:
    program, words = command.program.lower(), command.words[1:]
    program = "pip" if program.rstrip("0123456789.") == "pip" else program
    flags, plain = _arguments(program, words)
    if [program, *plain[:1]] == ["git", "push"] and any(word.startswith("+") for word in plain):
        flags.add("--force")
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


def _arguments(program: str, words: Sequence[str]) -> tuple[set[str], list[str]]:
    """The flags, an option's value as `-n=prod` among them, and the plain arguments."""
    flags: set[str] = set()
    plain: list[str] = []
    valued, option = LEADING_OPTIONS | _value_options(program), ""
    for word in words:
        if word.startswith("-") and " " not in word.partition("=")[0]:
            spellings = _spellings(word, valued)
            flags.update(spellings)
            option = spellings[-1]
            continue
        if option in valued:
            flags.add(f"{option}={word}")
        elif not plain and _is_setting(program, option, word):
            flags.add(word)
        else:
            valued = valued if plain else _value_options(program, f"{program} {word}")
            plain.append(word)
        option = ""
    return flags, plain


def _value_options(*commands: str) -> frozenset[str]:
    return frozenset(option for command in commands for option in VALUE_OPTIONS.get(command, "").split())


def _is_setting(program: str, option: str, word: str) -> bool:
    """What stands before a target or subcommand without being one: `make -j 4 CC=gcc`, `cargo +nightly`."""
    if program == "make":
        return "=" in word or (option == "-j" and word.isdigit())
    return program == "cargo" and word.startswith("+")


def _spellings(flag: str, valued: Collection[str]) -> list[str]:
    """`-rf` is `-r` and `-f`; `--depth=1` is also `--depth`; `-mfix` is `-m` with its value."""
    if flag.startswith("--") or not flag[1:].isalpha():
        return [flag.partition("=")[0], flag]
    letters = [f"-{letter}" for letter in flag[1:]]
    for index, letter in enumerate(letters[:-1]):
        if letter in valued and letter not in LEADING_OPTIONS:
            return [*letters[: index + 1], f"{letter}={flag[index + 2 :]}"]
    return letters


def is_listed(path: str, globs: Sequence[str]) -> bool:
    """`*` also crosses folders, `**/` may stand for no folder, and a folder stands for what is in it."""
    for written in globs:
        glob = written.removeprefix("./").removeprefix("/")
        for spelling in (glob, glob.replace("**/", ""), f"{glob.rstrip('/')}/*"):
            if fnmatchcase(path, spelling):
                return True
    return False


def is_inside(path: str, root: str) -> bool:
    """A plan in the agent's home, or a request's text in /tmp, is no change to the work."""
    path, root = path.replace("\\", "/"), root.replace("\\", "/").rstrip("/")
    if path.startswith("$"):
        return False
    if path.startswith("~"):
        parts = root.split("/")
        homes = ("/".join(parts[:depth]) for depth in range(2, len(parts)))
        return any(is_inside(home + path[1:], root) for home in homes)
    if not root:
        return True
    whole = path if path.startswith("/") or path[1:3] == ":/" else f"{root}/{path}"
    return f"{posixpath.normpath(whole)}/".startswith(f"{root}/")


def runs_elsewhere(script: Sequence[Command], root: str) -> Iterator[bool]:
    """For each command, whether a `cd` or `git -C` has taken it to another checkout."""
    folder = "."
    for command in script:
        if command.program in ("cd", "pushd") and len(command.words) > 1:
            folder = _moved(folder, command.words[-1])
        is_redirected = command.program == "git" and command.words[1:2] == ("-C",) and len(command.words) > 2
        yield not is_inside(_moved(folder, command.words[2]) if is_redirected else folder, root)


def _moved(folder: str, target: str) -> str:
    """The script may have started in a subfolder, so going up, or to a variable, is taken as staying."""
    if target.startswith(("$", "`", "-")):
        return "."
    moved = target if target.startswith("~") or target[1:2] == ":" else posixpath.join(folder, target)
    moved = posixpath.normpath(moved)
    return moved if moved.strip("./") else "."


def find_pattern(check: Check, text: str) -> list["Match"]:
    """Under a time limit, since the pattern came with the clone."""
    from retro.core.redact.patterns import Patterns

    try:
        return Patterns({check.id: [check.subject]}).find(text)
    except RetroError:
        hint = "Rewrite it without nested or very large repeats, such as `(a+)+`."
        raise RetroError(f"The pattern of the check {check.id} is too slow", hint, Exit.UNCHECKED) from None
