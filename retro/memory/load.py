"""All memory in reach, at a commit or in the work tree."""

from retro.core.workspace import Workspace
from retro.memory.files import Load, Memory, MemoryFile, Surroundings
from retro.memory.gather import Gathered
from retro.memory.limits import load_limits
from retro.memory.loading import with_loads
from retro.memory.personal import gather_personal
from retro.memory.project import gather_project
from retro.memory.tree import open_tree

__all__ = ["Load", "Memory", "MemoryFile", "load_memory"]


def load_memory(ws: Workspace, revision: str | None = None, personal: bool = True) -> Memory:
    """`personal` adds what only this person has: global files, installed skills and ignored files."""
    limits = load_limits(ws.config.load_limits)
    tree = open_tree(ws.repo, revision) if ws.checkout or revision else None
    found = Gathered(ws, tree)
    around = gather_project(found, tree, personal) if tree else Surroundings()
    if personal:
        gather_personal(found)
    found.follow_references()
    return Memory(
        with_loads(list(found.files.values()), limits), limits, tree.commit if tree else None, around
    )
