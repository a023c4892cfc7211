"""Work that took more than it should have: long searches, slow steps and things done over."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from retro.core.records.session import Cost
from retro.sessions.moments.failures import shown, subject_of
from retro.sessions.moments.timeline import (
    CHORES,
    GIT_LOOKERS,
    LOOKERS,
    READERS,
    SETTING_UP,
    Found,
    Step,
    Timeline,
    name_of,
)
from retro.sessions.tools import kind_of

SEARCH_LOOKUPS = 10
SLOW_SECONDS = 120
REWORK_EDITS = 3
REREADS = 3
POLLS = 3
POLL_WITHIN_STEPS = 3
REPEATS = 3
LONG_COMMAND_CHARS = 60
OPEN_ENDED = frozenset({"find", "grep", "sleep"})


def searches(timeline: Timeline) -> Iterator[Found]:
    for (_, looks_up), group in groupby(timeline.steps, lambda step: (step.turn, step.looks_up)):
        run = list(group)
        if looks_up and len(run) >= SEARCH_LOOKUPS:
            first, last = run[0], run[-1]
            yield Found(
                "search",
                first.at,
                shown(timeline, first),
                timeline.cost(first.at, last.at),
                subject_of(timeline, last),
                times=len(run),
                then=shown(timeline, last),
            )


def slow_steps(timeline: Timeline) -> Iterator[Found]:
    groups = defaultdict(list)
    for step in timeline.steps:
        if step.event.seconds >= SLOW_SECONDS and _can_be_slow(step):
            groups[step.name].append(step)
    for name, steps in groups.items():
        seconds = round(sum(step.event.seconds for step in steps), 3)
        cost = Cost(seconds, len(steps), timeline.cost_of(steps).tokens)
        yield Found("slow", steps[0].at, shown(timeline, steps[0]), cost, name, times=len(steps))


def rework(timeline: Timeline) -> Iterator[Found]:
    edits = defaultdict(list)
    for step in timeline.steps:
        if step.event.action == "edit" and step.event.path and step.event.outcome in ("ok", "unknown"):
            edits[step.event.path].append(step)
    for path, steps in edits.items():
        if len(steps) >= REWORK_EDITS:
            yield _again("rework", timeline, steps, REWORK_EDITS, timeline.short_path(path), "edited")


def rereads(timeline: Timeline) -> Iterator[Found]:
    """The same part of a file, read again though nothing can have changed it."""
    reads: dict[tuple[str, int, str], list[Step]] = defaultdict(list)
    versions: dict[str, int] = defaultdict(int)
    for step in timeline.steps:
        if step.event.action == "edit":
            versions[_base_name(step.event.path)] += 1
        elif step.event.outcome == "ok" and (path := _file_read(step)):
            part = step.event.command or _range(step)
            reads[path, versions[_base_name(path)], part].append(step)
    for (path, _, _), steps in reads.items():
        if len(steps) >= REREADS:
            yield _again("reread", timeline, steps, REREADS, timeline.short_path(path), "read")


def repeats(timeline: Timeline) -> Iterator[Found]:
    """Polling for something to finish, and a long command that was typed several times."""
    groups = defaultdict(list)
    for position, step in enumerate(timeline.steps):
        if step.event.outcome != "user-rejected" and (key := _repeat_key(step)):
            groups[key].append(position)
        if _sleeps(step) and any(command.looped and command.program == "sleep" for command in step.commands):
            yield Found(
                "polling", step.at, shown(timeline, step), timeline.cost_of([step]), step.name, "loop"
            )
    for positions in groups.values():
        if len(positions) < REPEATS:
            continue
        steps = [timeline.steps[position] for position in positions]
        polls = [timeline.steps[position] for position in _polls(timeline.steps, positions)]
        if polls:
            cost, text = timeline.cost(polls[0].at, polls[-1].at), shown(timeline, polls[0])
            yield Found("polling", polls[0].at, text, cost, polls[0].name, times=len(polls))
        elif len(steps[0].event.command) >= LONG_COMMAND_CHARS and not steps[0].looks_up:
            cost = timeline.cost_of(steps)
            yield Found("repeat", steps[0].at, steps[0].target, cost, steps[0].name, times=len(steps))


def _again(kind: str, timeline: Timeline, steps: list[Step], nth: int, path: str, verb: str) -> Found:
    text = f"{path} {verb} {len(steps)} times"
    return Found(kind, steps[nth - 1].at, text, timeline.cost_of(steps), path, times=len(steps))


def _can_be_slow(step: Step) -> bool:
    """Minutes spent on a call that ends at once were spent waiting for approval, logged or not."""
    if step.event.action != "shell":
        return step.event.action == "mcp"
    names = {name_of(command) for command in step.commands}
    return bool(names & OPEN_ENDED) or not names <= CHORES | LOOKERS | GIT_LOOKERS | SETTING_UP


def _base_name(path: str) -> str:
    return path.rpartition("/")[2].rpartition("\\")[2]


def _file_read(step: Step) -> str:
    if step.event.action == "read":
        return step.event.path
    if step.looks_up and step.name in READERS and step.name != "tail":
        word = next(command.words[-1] for command in step.commands if command.program == step.name)
        return word if "." in word or "/" in word else ""
    return ""


def _range(step: Step) -> str:
    """Whatever a read asks for beside the file's name."""
    arguments = step.event.input or {}
    return str(arguments) if len(arguments) > 1 else ""


def _sleeps(step: Step) -> bool:
    return "sleep" in step.event.command and any(command.program == "sleep" for command in step.commands)


def _repeat_key(step: Step) -> str:
    """What two calls share if they are the same but for a pause or the length of their output."""
    if kind_of(step.event.tool) == "wait":
        return f"{step.name} {step.event.input}"
    if step.event.action != "shell":
        return ""
    if "sleep" not in step.event.command and "|" not in step.event.command:
        return step.event.command
    kept = []
    for command in step.commands:
        shortens_output = command.after == "|" and command.program in ("head", "tail")
        if command.program != "sleep" and not shortens_output:
            kept.append(" ".join(command.words) + command.stdin)
    return " && ".join(kept)


def _polls(steps: list[Step], positions: list[int]) -> list[int]:
    """The longest run of those calls that follow each other closely, with only waiting or looking between."""
    runs = [[positions[0]]]
    for position in positions[1:]:
        previous = runs[-1][-1]
        close = position - previous <= POLL_WITHIN_STEPS and steps[previous].turn == steps[position].turn
        if close and all(step.looks_up or _sleeps(step) for step in steps[previous + 1 : position]):
            runs[-1].append(position)
        else:
            runs.append([position])
    run = max(runs, key=len)
    stretch = steps[run[0] : run[-1] + 1]
    all_worked = all(step.event.outcome == "ok" for step in stretch)
    waited = any(map(_sleeps, stretch)) or (len(run) > POLLS and all_worked)
    return run if len(run) >= POLLS and waited else []
