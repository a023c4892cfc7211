"""A session as the detectors see it: its steps, what each was for, and what any stretch of it cost."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from pathlib import PureWindowsPath
from typing import NamedTuple

from retro.core import shell
from retro.core.records.session import Cost, Event, Evidence, Session
from retro.sessions.fields import name_set
from retro.sessions.recorder import APPROVED, HOOK_TOOL
from retro.sessions.times import utc
from retro.sessions.tools import kind_of

SETTING_UP = name_set("cd pushd popd export set source . echo printf true sleep")
READERS = frozenset({"cat", "head", "tail", "sed", "nl", "less", "bat", "Get-Content"})
LOOKERS = READERS | name_set(
    """
    grep egrep rg ag find fd ls tree wc stat file which pwd sort uniq cut tr awk jq diff cmp test [ [[
    Get-ChildItem Select-String
    """
)
GIT_LOOKERS = {
    f"git {word}" for word in name_set("log show diff status grep blame ls-files ls-tree rev-parse")
}
# These change something, and end at once.
CHORES = {
    *name_set("rm mv cp mkdir touch chmod ln tee pgrep ps kill"),
    *(f"git {word}" for word in name_set("add branch checkout switch restore stash merge config")),
    "gh api",
}
CHANGING_OPTIONS = {"sed": ("-i", "--in-place"), "find": ("-delete", "-exec")}
# Programs whose next word says what they do, and the words after which another one does.
WITH_SUBCOMMANDS = name_set("""
    git gh glab npm pnpm yarn bun deno npx bunx uv uvx pip poetry cargo go make just mise task docker
    kubectl helm terraform dotnet gradle gradlew mvn bundle rake composer swift flutter bazel brew python
    python3 node bash sh
    """)
GO_ON = frozenset({"run", "exec", "compose", "pr", "issue", "mr", "workflow"})
OPTIONS_WITH_VALUE = name_set("-C -c -e -f -R --prefix --filter --dir --cwd --repo")
NAME_WORD = re.compile(r"[A-Za-z][\w:.-]{0,39}")
# A longer silence before the agent's next move was the person's, or a sleeping machine's.
LONGEST_THOUGHT_SECONDS = 600
PROSE_SUFFIXES = (".md", ".mdx", ".txt", ".rst", ".adoc")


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
            name, looks_up = _purpose(commands, event.tool)
            steps.append(Step(at, turn, event, name, commands, looks_up))
        elif event.tool and event.kind == "call" and not _is_bookkeeping(event.tool):
            steps.append(Step(at, turn, event, event.tool, [], event.action in ("read", "search")))
    return steps


def _is_bookkeeping(tool: str) -> bool:
    """Such a call does not count as work, and does not break a run of look-ups."""
    return tool == HOOK_TOOL or kind_of(tool) == "todo"


def name_of(command: shell.Command) -> str:
    """The program and its subcommands, without arguments: `npm run build`, `git push`."""
    name = [command.program]
    words = iter(command.words[1:] if name[0] in WITH_SUBCOMMANDS else ())
    for word in words:
        if word in OPTIONS_WITH_VALUE:
            next(words, None)
        elif not word.startswith("-"):
            word = word.rpartition("/")[2] if "." in word[-4:] else word
            if NAME_WORD.fullmatch(word):
                name.append(word)
            if word not in GO_ON or len(name) > 2:
                break
    return " ".join(name)


def _purpose(commands: list[shell.Command], tool: str) -> tuple[str, bool]:
    """A script's name, and whether it only looks. It is named after its first real work, chore or look-up."""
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
            return name, False
    last_program = commands[-1].program if commands else tool
    return chore or looking or last_program, bool(looking and not chore)


def _only_looks(command: shell.Command, name: str) -> bool:
    if command.writes or not (name in LOOKERS or name in GIT_LOOKERS):
        return False
    changing = CHANGING_OPTIONS.get(name)
    return not (changing and any(word.startswith(changing) for word in command.words))


class Found(NamedTuple):
    """A moment before its text is redacted."""

    kind: str
    at: int
    text: str
    cost: Cost
    subject: str = ""
    how: str = ""
    times: int = 1
    score: float = 1.0
    then: str = ""  # what followed `text`; each is cleaned before it is cut


class Timeline:
    def __init__(self, session: Session) -> None:
        self.session, self.events = session, session.events
        self.steps = steps_of(session)
        self.humans = [at for at, event in enumerate(self.events) if event.kind == "human"]
        self._sums = list(_running_costs(self.events))

    def cost(self, first: int, last: int) -> Cost:
        """Of the events from `first` to `last`, both included, without time spent waiting for the person."""
        before, after = self._sums[first], self._sums[last + 1]
        return Cost(round(after[0] - before[0], 3), after[1] - before[1], after[2] - before[2])

    def cost_of(self, steps: Iterable[Step]) -> Cost:
        seconds, calls, tokens = 0.0, 0, 0
        for step in steps:
            before, after = self._sums[step.at], self._sums[step.at + 1]
            seconds += after[0] - before[0]
            calls += after[1] - before[1]
            tokens += after[2] - before[2]
        return Cost(round(seconds, 3), calls, tokens)

    def turn_before(self, at: int) -> Cost:
        """What the agent spent between the person's previous message and event `at`."""
        earlier = bisect_left(self.humans, at)
        return self.cost(self.humans[earlier - 1] if earlier else 0, at)

    def short_path(self, path: str) -> str:
        """Relative to the session's folder; the bare name of a file outside it."""
        folder = self.session.ref.cwd.replace("\\", "/").rstrip("/") + "/"
        path = path.replace("\\", "/")
        if path.startswith(folder) and folder != "/":
            return path.removeprefix(folder)
        return path.rpartition("/")[2] if PureWindowsPath(path).root or path.startswith("~") else path


def edits_code(event: Event) -> bool:
    return event.action == "edit" and event.outcome == "ok" and not event.path.endswith(PROSE_SUFFIXES)


def waits_for_person(event: Event) -> bool:
    asked = event.action in ("ask", "plan") or event.outcome == "user-rejected"
    return asked or event.carrier == APPROVED


def _running_costs(events: Iterable[Event]) -> Iterator[tuple[float, int, int]]:
    seconds, calls, tokens = 0.0, 0, 0
    busy_until: float | None = None
    yield seconds, calls, tokens
    for event in events:
        if event.time and busy_until and event.kind != "human":
            thought = event.time - busy_until
            seconds += thought if 0 < thought <= LONGEST_THOUGHT_SECONDS else 0
        busy_until = event.time
        if event.kind == "call":
            seconds, calls = seconds + event.seconds, calls + (event.tool != HOOK_TOOL)
            busy_until = None if waits_for_person(event) or not event.time else event.time + event.seconds
        tokens += event.tokens
        yield seconds, calls, tokens


def evidence(session: Session, event: Event) -> Evidence:
    time = utc(event.time) if event.time else None
    ref = session.ref
    return Evidence(ref.id, event.line, event.record, time, str(ref.path), ref.agent)
