"""What edits cost in size, and whether each agent would still load all of the file."""

from collections.abc import Iterable
from dataclasses import replace

from retro.core.records.lesson import Edit
from retro.memory.files import MemoryFile
from retro.memory.limits import size_of
from retro.memory.loading import with_cuts
from retro.proposals.homes.plan import Case

# A bullet, line ends, and room for a new heading or an anchor comment.
ADDED_LINE_BYTES = 4
MARGIN_BYTES = 48


def growth(edits: Iterable[Edit]) -> int:
    return sum(size_of(e.text) - size_of(e.old) + ADDED_LINE_BYTES * (e.action == "add") for e in edits)


def tokens_note(edits: tuple[Edit, ...]) -> str:
    paths = dict.fromkeys(edit.path for edit in edits if not edit.path.endswith(".json"))
    counts = {path: round(growth(edit for edit in edits if edit.path == path) / 4) for path in paths}
    adds = [f"about {n} tokens to {path}" for path, n in counts.items() if n >= 0]
    saves = [f"about {-n} tokens in {path}" for path, n in counts.items() if n < 0]
    said = (f"{verb} {', '.join(parts)}." for verb, parts in (("Adds", adds), ("Saves", saves)) if parts)
    return " ".join(said)


def overflow(case: Case, edits: tuple[Edit, ...]) -> str:
    """Why these edits would push rules out of an agent's reach; empty where they would not."""
    before = {(file.path, load.agent): load for file in case.memory.files for load in file.loads}
    grown = [_grown(file, [edit for edit in edits if edit.path == file.path]) for file in case.memory.files]
    for file, old in zip(with_cuts(grown, case.memory.limits), case.memory.files, strict=True):
        for load in (load for load in file.loads if load.last_line is not None):
            was = before[file.path, load.agent].last_line
            worse = file.text != old.text or load.last_line != was
            # A team that is past the limit of an agent that it doesn't use has no reason to care.
            if worse and (was is None or not case.agents or load.agent in case.agents):
                limit = f"{case.memory.limits[load.limit]:,} {load.limit.rpartition('_')[2]}"
                return (
                    f"No room: {load.agent} would not load all of {file.path} ({limit}). "
                    f"Shorten memory (see `retro audit`), or raise `load_limits.{load.limit}`."
                )
    return ""


def _grown(file: MemoryFile, edits: list[Edit]) -> MemoryFile:
    added = growth(edits)
    if added <= 0:
        return file
    return replace(file, text=f"{file.text}\n{'x' * (added + MARGIN_BYTES)}")
