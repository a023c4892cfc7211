"""What each agent really loads: through imports and pointers, and within its limits."""

import posixpath
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from retro.core.known_agents import REGISTRY
from retro.core.markdown.outline import HIDDEN, hide_comments
from retro.memory.conventions import AGENTS
from retro.memory.files import Load, Memory, MemoryFile, When, is_outside
from retro.memory.limits import size_of, tokens_in

SOONEST_FIRST: tuple[When, ...] = ("start", "folder", "match", "demand", "manual")
IMPORT_HOPS = {agent.name: f"{agent.import_style}_import_hops" for agent in REGISTRY if agent.import_style}


class Loaded(NamedTuple):
    file: MemoryFile
    when: When
    via: str  # the file that imports it or points to it
    last_line: int | None  # where a limit cuts it off; None if all of it is loaded
    limit: str  # that limit's key in `load_limits`
    tokens: int  # an estimate, of the part that is loaded


def loads(memory: Memory, agent: str) -> list[Loaded]:
    """Every file that reaches the agent, soonest first."""
    found = []
    for file in memory.files:
        load = file.load_by(agent)
        if load:
            found.append(Loaded(file, load.when, load.via, load.last_line, load.limit, _tokens(file, load)))
    return sorted(found, key=lambda loaded: SOONEST_FIRST.index(loaded.when))


def _tokens(file: MemoryFile, load: Load) -> int:
    text = hide_comments(file.text).replace(HIDDEN, "") if load.agent == "claude-code" else file.text
    return tokens_in("\n".join(text.split("\n")[: load.last_line]))


def follows_imports(file: MemoryFile, load: Load) -> bool:
    """A file that an agent opens by its own choice is plain text to it."""
    if load.agent == "copilot" and not load.via and (file.kind == "rule" or load.name.endswith("GEMINI.md")):
        return False
    return load.agent in IMPORT_HOPS and load.when not in ("demand", "manual")


def agents_in_use(memory: Memory, seen: Iterable[str] = ()) -> list[str]:
    """Those `seen` in sessions, and those for which the repository keeps a file."""
    names = [name for file in memory.files for name in file.names if not is_outside(name)]
    used = set(seen)
    for agent in REGISTRY:
        if any(sign in name for sign in agent.signs for name in names):
            used.add(agent.name)
    return [agent for agent in AGENTS if agent in used]


def with_loads(files: Sequence[MemoryFile], limits: Mapping[str, int]) -> tuple[MemoryFile, ...]:
    """From who reads each file by its name, to one load for each agent that it reaches."""
    by_path = {file.path: file for file in files}
    reached = [_reach(by_path, agent, limits) for agent in AGENTS]
    spread = []
    for file in files:
        spread.append(replace(file, loads=tuple(each[file.path] for each in reached if file.path in each)))
    return with_cuts(spread, limits)


def _reach(files: Mapping[str, MemoryFile], agent: str, limits: Mapping[str, int]) -> dict[str, Load]:
    """The soonest way in which each file reaches the agent: by its name, an import or a pointer."""
    best: dict[str, Load] = {}

    def offer(path: str, load: Load) -> bool:
        better = path not in best or SOONEST_FIRST.index(load.when) < SOONEST_FIRST.index(best[path].when)
        if better:
            best[path] = load
        return better

    front = []
    for file in files.values():
        front += [file.path for load in file.loads if load.agent == agent and offer(file.path, load)]
    for _ in range(limits[IMPORT_HOPS[agent]] if agent in IMPORT_HOPS else 0):
        imported = [load for path in front for load in _imported(files[path], best[path])]
        front = [load.name for load in imported if offer(load.name, load)]
        if not front:
            break
    front = list(best)
    while steps := [(path, to) for path in front for to in files[path].pointers]:
        front = [to for path, to in steps if offer(to, Load(agent, "demand", to, path))]
    return best


def _imported(file: MemoryFile, load: Load) -> list[Load]:
    if not follows_imports(file, load):
        return []
    when = load.when
    # A rule's `paths` hold back only its own text: Claude Code loads what it imports at the start.
    if when == "match" and load.agent == "claude-code" and (file.outside or load.name.startswith(".claude/")):
        when = "start"
    return [Load(agent, when, path, file.path) for agent, path in file.followed if agent == load.agent]


def with_cuts(files: Sequence[MemoryFile], limits: Mapping[str, int]) -> tuple[MemoryFile, ...]:
    chains = {agent: _chain(files, agent) for agent in ("codex", "openclaw")}

    def cut(file: MemoryFile, load: Load) -> Load:
        ends = ((last, key) for key, last in _last_lines(file, load, chains, limits) if last is not None)
        last_line, limit = min(ends, default=(None, ""))
        return load._replace(last_line=last_line, limit=limit)

    return tuple(replace(file, loads=tuple(cut(file, load) for load in file.loads)) for file in files)


def _chain(files: Sequence[MemoryFile], agent: str) -> dict[str, str]:
    """The texts that share one budget, by name."""
    pairs = ((file, load) for file in files if (load := file.load_by(agent)))
    return {load.name: file.text for file, load in pairs if file.kind == "instructions" and not load.via}


def _last_lines(
    file: MemoryFile, load: Load, chains: Mapping[str, Mapping[str, str]], limits: Mapping[str, int]
) -> Iterator[tuple[str, int | None]]:
    def within(key: str, used: int = 0) -> tuple[str, int | None]:
        return key, _lines_within(file.text, limits[key] - used, unit=key.rpartition("_")[2])

    chain = chains.get(load.agent, {})
    if file.kind == "auto-index":
        yield from (within("claude_index_lines"), within("claude_index_bytes"))
    elif load.agent == "claude-code" and size_of(file.text) > limits["claude_file_bytes"]:
        yield "claude_file_bytes", 0
    elif load.agent == "codex" and load.name in chain and not is_outside(load.name):
        yield within("codex_bytes", sum(size_of(chain[name]) for name in _above(load.name, chain)))
    elif load.agent == "openclaw" and load.name in chain:
        earlier = list(chain.values())[: list(chain).index(load.name)]
        used = sum(min(len(text), limits["openclaw_file_characters"]) for text in earlier)
        yield from (within("openclaw_file_characters"), within("openclaw_total_characters", used))
        if posixpath.basename(load.name) == "USER.md":
            yield within("openclaw_user_characters")


def _above(name: str, names: Collection[str]) -> list[str]:
    """Those of `names` in a folder above this one's."""
    folders = list(accumulate(name.split("/")[:-1], lambda above, part: f"{above}{part}/", initial=""))[:-1]
    return [each for each in names if each[: each.rfind("/") + 1] in folders]


def _lines_within(text: str, room: int, unit: str) -> int | None:
    """How many whole lines fit; None where all do."""
    lines = [f"{line}\n" for line in text.rstrip().split("\n")]
    sizes = (1 if unit == "lines" else size_of(line) if unit == "bytes" else len(line) for line in lines)
    fitting = sum(total <= room for total in accumulate(sizes))
    return None if fitting == len(lines) else fitting
