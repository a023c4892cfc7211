"""What edits cost in size, and whether each agent would still load all of the file."""

from collections.abc import Iterable
from dataclasses import replace

from retro.core.records.proposal import Edit
from retro.memory.files import MemoryFile
from retro.memory.limits import size_of
from retro.memory.who_loads import with_cuts
from retro.proposals.planning.case import Case

# A bullet, line ends, and room for a new heading or an anchor comment.
ADDED_LINE_BYTES = 4
MARGIN_BYTES = 48
ADDING = ("add", "insert", "splice")


def growth(edits: Iterable[Edit]) -> int:
    """In bytes."""
    total = 0
    for edit in edits:
        total += size_of(edit.text) - size_of(edit.old)
        if edit.action == "add":
            total += ADDED_LINE_BYTES
    return total


def tokens_note(edits: tuple[Edit, ...]) -> str:
    adds, saves = [], []
    for path in dict.fromkeys(edit.path for edit in edits if not edit.path.endswith(".json")):
        tokens = round(growth(edit for edit in edits if edit.path == path) / 4)
        if tokens >= 0:
            adds.append(f"about {tokens} tokens to {path}")
        else:
            saves.append(f"about {-tokens} tokens in {path}")
    sentences = []
    if adds:
        sentences.append(f"Adds {', '.join(adds)}.")
    if saves:
        sentences.append(f"Saves {', '.join(saves)}.")
    return " ".join(sentences)


def overflow(case: Case, edits: tuple[Edit, ...]) -> str:
    """Why these edits would leave an agent in use with less than it loads now; empty where they would not."""
    limits = case.memory.limits
    grown = [_grown(file, [edit for edit in edits if edit.path == file.path]) for file in case.memory.files]
    for file, old in zip(with_cuts(grown, limits), case.memory.files, strict=True):
        for load in file.loads:
            before = old.load_by(load.agent)
            if load.last_line is None or load.agent not in case.agents or before is None:
                continue
            # Past the limit already, a new rule may not load at all. A reworded one keeps its place.
            adds_rule = any(edit.path == file.path and edit.action in ADDING for edit in edits)
            if adds_rule or load.last_line != before.last_line:
                limit = f"{limits[load.limit]:,} {load.limit.rpartition('_')[2]}"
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
