"""All memory in reach, at a commit or in the work tree."""

from retro.core.workspace import Workspace
from retro.memory.files import Load, Memory, MemoryFile
from retro.memory.gather import Gathered
from retro.memory.limits import load_limits
from retro.memory.loading import with_loads
from retro.memory.personal import gather_personal
from retro.memory.project import gather_project
from retro.memory.surroundings import limits_in_settings, read_surroundings
from retro.memory.tree import open_tree

__all__ = ["Load", "Memory", "MemoryFile", "load_memory"]


def load_memory(ws: Workspace, revision: str | None = None, personal: bool = True) -> Memory:
    """`personal` adds what only this person has: global files, installed skills and ignored files."""
    tree = open_tree(ws.repo, revision) if ws.checkout or revision else None
    limits = load_limits(ws.config.load_limits, limits_in_settings(ws.user, tree))
    found = Gathered(ws, tree, read_surroundings(ws.user, tree))
    if tree:
        gather_project(found, tree, personal)
    if personal:
        gather_personal(found)
    found.follow_references()
    files = with_loads(list(found.files.values()), limits)
    return Memory(files, limits, tree.commit if tree else None, found.around)
