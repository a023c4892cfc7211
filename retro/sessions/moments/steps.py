"""What each call was for: its short name, and whether it only looks something up."""

import re
from typing import NamedTuple

from retro.core import shell
from retro.core.records.session import Event, Session
from retro.sessions.recorder import HOOK_TOOL

SETTING_UP = frozenset(
    {"cd", "pushd", "popd", "export", "set", "source", ".", "echo", "printf", "true", "sleep"}
)
READERS = frozenset({"cat", "head", "tail", "sed", "nl", "less", "bat", "Get-Content"})
LOOKERS = READERS | {
    *("grep", "egrep", "rg", "ag", "find", "fd", "ls", "tree", "wc", "stat", "file", "which", "pwd"),
    *(
        "sort",
        "uniq",
        "cut",
        "tr",
        "awk",
        "jq",
        "diff",
        "cmp",
        "test",
        "[",
        "[[",
        "Get-ChildItem",
        "Select-String",
    ),
}
GIT_LOOKERS = frozenset(
    f"git {word}"
    for word in ("log", "show", "diff", "status", "grep", "blame", "ls-files", "ls-tree", "rev-parse")
)
# They change something, and end at once.
CHORES = frozenset(
    {
        *("rm", "mv", "cp", "mkdir", "touch", "chmod", "ln", "tee", "pgrep", "ps", "kill", "gh api"),
        *(
            f"git {word}"
            for word in ("add", "branch", "checkout", "switch", "restore", "stash", "merge", "config")
        ),
    }
)
CHANGING_OPTIONS = {"sed": ("-i", "--in-place"), "find": ("-delete", "-exec")}
# Programs whose next word says what they do, and the words after which another one does.
WITH_SUBCOMMANDS = frozenset(
    {
        *(
            "git",
            "gh",
            "glab",
            "npm",
            "pnpm",
            "yarn",
            "bun",
            "deno",
            "npx",
            "bunx",
            "uv",
            "uvx",
            "pip",
            "poetry",
        ),
        *("cargo", "go", "make", "just", "mise", "task", "docker", "kubectl", "helm", "terraform", "dotnet"),
        *("gradle", "gradlew", "mvn", "bundle", "rake", "composer", "swift", "flutter", "bazel", "brew"),
        *("python", "python3", "node", "bash", "sh"),
    }
)
GO_ON = frozenset({"run", "exec", "compose", "pr", "issue", "mr", "workflow"})
OPTIONS_WITH_VALUE = frozenset(
    {"-C", "-c", "-e", "-f", "-R", "--prefix", "--filter", "--dir", "--cwd", "--repo"}
)
NAME_WORD = re.compile(r"[A-Za-z][\w:.-]{0,39}")
# Keeping a to-do list is neither work nor a break in it.
BOOKKEEPING = frozenset(
    {"todowrite", "taskcreate", "taskupdate", "update_plan", "write_todos", "report_intent", HOOK_TOOL}
)


class Step(NamedTuple):
    at: int  # index into the session's events
    turn: int  # how many messages of the person's came before it
    event: Event
    name: str  # `npm test`, or the tool's
    commands: list[shell.Command]
    looks_up: bool

    @property
    def target(self) -> str:
        """What it acts on, in full."""
        return self.event.command or self.event.path


def steps_of(session: Session) -> list[Step]:
    steps, turn = [], 0
    for at, event in enumerate(session.events):
        if event.kind == "human":
            turn += 1
        elif event.action == "shell":
            commands = shell.commands(event.command)
            steps.append(Step(at, turn, event, *_purpose(commands, event.tool)))
        elif event.tool and event.kind == "call" and event.tool.lower() not in BOOKKEEPING:
            steps.append(Step(at, turn, event, event.tool, [], event.action in ("read", "search")))
    return steps


def name_of(command: shell.Command) -> str:
    """The program and its subcommands, without arguments: `npm run build`, `git push`."""
    name = [command.program]
    words = iter(command.words[1:] if name[0] in WITH_SUBCOMMANDS else ())
    for word in words:
        if word in OPTIONS_WITH_VALUE:
            next(words, None)
        elif not word.startswith("-"):
            word = word.rpartition("/")[2] if "." in word[-4:] else word
            name += [word] if NAME_WORD.fullmatch(word) else []
            if word not in GO_ON or len(name) > 2:
                break
    return " ".join(name)


def _purpose(commands: list[shell.Command], tool: str) -> tuple[str, list[shell.Command], bool]:
    """A script is named after its first command that is real work; else its first chore, or look-up."""
    looking = chore = ""
    for command in commands:
        program = command.program
        if program in SETTING_UP and not command.writes:
            continue
        name = name_of(command) if program in WITH_SUBCOMMANDS else program
        if _only_looks(command, name):
            looking = looking or name
        elif name in CHORES or name in LOOKERS or name in SETTING_UP:
            chore = chore or name
        else:
            return name, commands, False
    return (
        chore or looking or (commands[-1].program if commands else tool),
        commands,
        bool(looking and not chore),
    )


def _only_looks(command: shell.Command, name: str) -> bool:
    if command.writes or not (name in LOOKERS or name in GIT_LOOKERS):
        return False
    return name not in CHANGING_OPTIONS or not any(
        w.startswith(CHANGING_OPTIONS[name]) for w in command.words
    )
