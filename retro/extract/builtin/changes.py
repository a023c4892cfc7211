"""What one run of a command changed against an earlier one. Runs with no target in common give nothing."""

import posixpath
import re
from typing import NamedTuple

from retro.core.shell import Command
from retro.sessions.moments.timeline import SETTING_UP, Step, name_of

LAUNCHERS = re.compile(
    r"(?:(?:uv|poetry|pipenv|pdm|hatch|rye|conda) run|(?:bundle|pnpm|npm|mise|direnv) exec"
    r"|mise x --|nix develop -c|npx|bunx|uvx|pnpm|yarn|(?:\S*/)?python3? -m"
    r"|docker compose (?:exec|run)(?: -\S+)* \w+)(?: --)?"
)
# Programs that stand in for each other, with the same arguments.
FAMILIES = (
    ("npm", "pnpm", "yarn", "bun"),
    ("npx", "pnpm dlx", "pnpm exec", "bunx"),
    ("pip", "pip3", "uv pip", "python -m pip", "python3 -m pip"),
    ("python", "python3", "py", "uv run"),
    ("docker-compose", "docker compose", "podman compose"),
    ("docker", "podman"),
    ("gradle", "./gradlew"),
    ("mvn", "./mvnw"),
    ("terraform", "tofu"),
    ("timeout", "gtimeout"),
    ("sed", "gsed"),
)
MACHINE_FACTS = frozenset({"python3", "py", "pip3", "docker compose", "podman", "gtimeout", "gsed"})
TASK_RUNNERS = frozenset({"make", "just", "task", "mise", "npm", "pnpm", "yarn", "bun", "tox", "nox"})
# These work in any folder, so a failure after a stray `cd` says nothing about the project.
ANY_FOLDER = frozenset(
    {"git", "gh", "sed", "cat", "cp", "mv", "rm", "ls", "mkdir", "python", "python3", "node"}
)
# A run that passes because it skips a safeguard, or because it does less, has fixed nothing.
BYPASS = re.compile(
    r"force|^-f$|no-verify|insecure|^-k$|skip|ignore|unsafe|break-system|allow|disable|husky|no_verify|reject_unauth|gpg",
    re.I,
)
NARROWING = re.compile(
    r"^--?(?:h|help|v+|version|q|quiet|x|s|t|run|filter|grep|list|dry-run|collect-only|verbose|tb)\b"
)
MAX_CHANGED_FLAGS = 2

_DRIVE = re.compile(r"^([A-Za-z]):(?=/|$)")
_ONE_MACHINE = re.compile(r"(?:^|[\s=:'\"])(?:/|~|\$HOME|\.\./|[A-Za-z]:[/\\])|://|[`\n]")
MAX_COMMAND_CHARACTERS = 70


class Change(NamedTuple):
    kind: str  # instead, other_flag, first, variable, folder, flag or no_flag
    wrong: str  # the command that failed
    right: str  # what made it work
    local: bool = False  # true of this machine, and maybe not of a teammate's

    @property
    def replaces(self) -> bool:
        return self.kind in ("instead", "other_flag")


class Run(NamedTuple):
    """A command with what its script did to prepare it."""

    command: Command
    folder: str | None  # relative to the session's; None where it is outside
    sourced: str

    @property
    def text(self) -> str:
        return " ".join(self.command.words)

    @property
    def name(self) -> str:
        return name_of(self.command)


def runs_of(step: Step, cwd: str) -> list[Run]:
    """The commands of a call that do its work: not `cd`, and not what its output is piped through."""
    runs, sourced = [], ""
    folder: str | None = "."
    for command in step.commands:
        argument = command.words[1] if len(command.words) > 1 else ""
        if command.program in ("cd", "pushd"):
            folder = inside(argument, cwd) if argument else None
        elif command.program in ("source", ".") and (script := inside(argument, cwd)):
            sourced = f"source {script}"
        elif command.program not in SETTING_UP and command.after not in ("|", "$(", "||"):
            runs.append(Run(command, folder, sourced))
    return runs


def change_between(bad: Run, good: Run, output: str, cause: str) -> Change | None:
    """`output` is that of the failure, and `cause` its kind."""
    if "sudo" in good.command.prefix:
        return None
    if bad.command.words == good.command.words or (bad.name == good.name and cause == "project"):
        return _surroundings(bad, good)
    return _launcher(bad, good) or _program(bad, good, cause) or _arguments(bad, good, output, cause)


def _surroundings(bad: Run, good: Run) -> Change | None:
    if good.sourced and not bad.sourced:
        return Change("first", bad.name, good.sourced)
    added = [word for word in good.command.prefix if "=" in word and word not in bad.command.prefix]
    if len(added) == 1 and not BYPASS.search(added[0]):
        name, _, value = added[0].partition("=")
        harmless = re.fullmatch(r"[\w./-]{1,20}", value) and not re.search("KEY|TOKEN|SECRET|PASS", name)
        shown = added[0] if harmless and not value.startswith("/") else name
        return Change("variable", bad.name, shown)
    if (
        good.folder not in (None, ".", bad.folder)
        and bad.folder == "."
        and bad.command.program not in ANY_FOLDER
    ):
        return Change("folder", bad.command.program, f"{good.folder}/")
    return None


def _launcher(bad: Run, good: Run) -> Change | None:
    """`pytest` became `uv run pytest` or `.venv/bin/pytest`."""
    program, words = bad.command.words[0], good.command.words
    if words[0] != program and words[0].endswith(f"/{program}") and _same_job(bad, words[1:]):
        return Change("instead", program, words[0])
    at = words.index(program) if program in words[1:] else 0
    if at and LAUNCHERS.fullmatch(" ".join(words[:at])) and _same_job(bad, words[at + 1 :]):
        return Change("instead", program, " ".join(words[: at + 1]))
    return None


def _same_job(bad: Run, arguments: tuple[str, ...]) -> bool:
    asked, given = _operands(bad.command.words[1:]), _operands(arguments)
    only_probes = bool({"--version", "--help"} & set(arguments))
    return not only_probes and (not asked or not given or asked[0] == given[0])


def _operands(words: tuple[str, ...]) -> list[str]:
    return [word for word in words if not word.startswith("-") and word != "run"]


def _program(bad: Run, good: Run, cause: str) -> Change | None:
    """`npm install` became `pnpm add`, or `pytest` became `make test`."""
    for family in FAMILIES:
        wrong, right = _member_of(family, bad), _member_of(family, good)
        if wrong and right and wrong != right and _job(bad, wrong) == _job(good, right):
            return Change("instead", wrong, right, local=cause == "missing" and right in MACHINE_FACTS)
    task = good.name.rpartition(" ")[2]
    wraps = good.command.program in TASK_RUNNERS and " " in good.name and task in bad.name
    if wraps and cause and bad.command.program != good.command.program:
        return Change("instead", bad.name, good.name)
    return None


def _member_of(family: tuple[str, ...], run: Run) -> str:
    return next((name for name in family if f"{run.text} ".startswith(f"{name} ")), "")


def _job(run: Run, program: str) -> list[str]:
    """The first operands after the program, with one word for all the ways to say "install"."""
    operands = _operands(run.command.words[len(program.split()) :])
    return ["install" if word in ("add", "i", "ci") else word for word in operands[:2]]


def _arguments(bad: Run, good: Run, output: str, cause: str) -> Change | None:
    if bad.command.program != good.command.program:
        return None
    if bad.name != good.name:
        old, new = bad.name.rpartition(" ")[2], good.name.rpartition(" ")[2]
        renamed = cause == "usage" and old in output and (old in new or new in old) and " " in bad.name
        return Change("instead", bad.name, good.name) if renamed else None
    removed = [word for word in bad.command.words if word not in good.command.words]
    added = [word for word in good.command.words if word not in bad.command.words]
    changed = [*removed, *added]
    if len(changed) > MAX_CHANGED_FLAGS or any(
        BYPASS.search(word) or NARROWING.match(word) for word in added
    ):
        return None
    return _flags(bad.name, removed, added, output, cause)


def _flags(name: str, removed: list[str], added: list[str], output: str, cause: str) -> Change | None:
    rejected = len(removed) == 1 and removed[0].startswith("-") and cause == "usage"
    if rejected and removed[0].lstrip("-").partition("=")[0] in output:
        if added and added[0].startswith("-"):
            return Change("other_flag", f"{name} {removed[0]}", f"{name} {added[0]}")
        return None if added else Change("no_flag", name, removed[0])
    if added and not removed and added[0].startswith("-") and (cause or added[0] in output):
        return Change("flag", name, " ".join(added))
    return None


def _plain(path: str) -> str:
    """Git Bash and Windows spell one folder as `/d/app` and `D:\\app`."""
    return _DRIVE.sub(lambda drive: f"/{drive[1].lower()}", path.replace("\\", "/")).rstrip("/")


def inside(path: str, cwd: str) -> str | None:
    """`path` relative to the session's folder: "." for that folder, None for a path outside it."""
    path, root = _plain(path), _plain(cwd)
    if root and (path == root or path.startswith(f"{root}/")):
        path = path[len(root) + 1 :]
    relative = posixpath.normpath(path or ".")
    return None if relative.startswith(("/", "~", "..", "$", "-")) else relative


def is_portable(command: str) -> bool:
    return len(command) <= MAX_COMMAND_CHARACTERS and not _ONE_MACHINE.search(command)
