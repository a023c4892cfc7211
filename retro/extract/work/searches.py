"""A long search, and the file in which it ended."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from retro.core.records.session import Moment
from retro.extract.work.places import inside
from retro.extract.work.wording import Noticed
from retro.sessions.moments.find import evidence
from retro.sessions.moments.steps import READERS, Step
from retro.sessions.moments.timeline import Timeline

MIN_SEARCHES = 4  # with fewer, the agent was reading its way in, not hunting
MIN_MENTIONS = 2
MAX_FILES_BROWSED = 3
SEARCHERS = frozenset({"grep", "egrep", "rg", "ag", "find", "fd"})
_TERM = re.compile(r"(?<![\\\w.-])[A-Za-z][A-Za-z_]{3,39}")
_KEYWORDS = frozenset(
    """class const func function import from return type interface struct async export test tests name
    node_modules public private static""".split()  # noqa: SIM905
)
_NOT_THE_PROJECT = re.compile(r"(?:^|/)(?:node_modules|\.venv|venv|vendor|dist|build|target|\.git|tmp)/")


def searches(timeline: Timeline, moments: Sequence[Moment]) -> Iterator[Noticed]:
    for moment in moments:
        if moment.kind == "search":
            onward = [step for step in timeline.steps if step.at >= moment.event]
            run, following = onward[: moment.times], onward[moment.times : moment.times + 1]
            if found := _ending(timeline, run, following):
                term, path, last = found
                cited = (moment.at, evidence(timeline.session, last.event))
                yield Noticed("search", term, path, cited, moment.cost, moment.times)


def _ending(timeline: Timeline, run: list[Step], following: list[Step]) -> tuple[str, str, Step] | None:
    cwd = timeline.session.ref.cwd
    patterns = [pattern for step in run if (pattern := _pattern(step))]
    reads = [(path, step) for step in run if (path := _file_read(step, cwd))]
    edits = [step for step in following if step.event.action == "edit" and step.turn == run[0].turn]
    if len(patterns) < MIN_SEARCHES or not (edits or reads):
        return None
    # With no edit to show which file mattered, it is the last one only if few were opened.
    if not edits and (len(dict(reads)) > MAX_FILES_BROWSED or timeline.session.mode == "subagent"):
        return None
    path, last = (inside(edits[0].event.path, cwd), edits[0]) if edits else reads[-1]
    if not path or _NOT_THE_PROJECT.search(path) or _was_known(timeline, path, run):
        return None
    content = " ".join(step.event.text for read, step in reads if read == path)
    term = _term(patterns, f"{path} {content} {last.event.input}")
    return (term, path, last) if term else None


def _was_known(timeline: Timeline, path: str, run: list[Step]) -> bool:
    """A file that was named or opened by the search's first half was not what it was after."""
    name = path.rpartition("/")[2]
    earlier = timeline.events[: run[len(run) // 2].at]
    return any(
        name in (event.text if event.kind == "human" else event.path + event.command) for event in earlier
    )


def _pattern(step: Step) -> str:
    if step.event.action == "search":
        return step.event.command
    for command in step.commands:
        if command.program in SEARCHERS and command.after != "|":
            operands = [word for word in command.words[1:] if not word.startswith("-")]
            return operands[-1 if command.program == "find" else 0] if operands else ""
    return ""


def _file_read(step: Step, cwd: str) -> str | None:
    if step.event.outcome != "ok":
        return None
    if step.event.action == "read":
        return inside(step.event.path, cwd)
    word = next((command.words[-1] for command in step.commands if command.program == step.name), "")
    return inside(word, cwd) if step.name in READERS and "." in word else None


def _term(patterns: list[str], content: str) -> str:
    """What was searched for most, of the names that the file holds."""
    terms = [term for pattern in patterns for term in dict.fromkeys(_TERM.findall(pattern))]
    lowered = [pattern.lower() for pattern in patterns]
    counts = Counter(
        {
            term: sum(term.lower() in pattern for pattern in lowered)
            for term in terms
            if term.lower() not in _KEYWORDS and term.lower() in content.lower()
        }
    )
    best = max(counts, key=lambda term: (counts[term], len(term)), default="")
    return best if counts[best] >= MIN_MENTIONS else ""
