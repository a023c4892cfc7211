"""Find all memory in reach, at a commit or in the work tree. `personal.py` adds the person's own."""

import os
from collections.abc import Iterator
from pathlib import Path

from retro.core.git.files import untracked
from retro.core.markdown.frontmatter import front_matter
from retro.core.records.rule import Origin
from retro.core.workspace import Workspace
from retro.memory.conventions import (
    OPENCLAW_FILES,
    RULE_FOLDERS,
    SKILL_FOLDERS,
    Slot,
    opencode_adds,
    readers,
    scope_of,
    slot_of,
)
from retro.memory.files import Load, Memory, MemoryFile, Surroundings
from retro.memory.gather import Gathered
from retro.memory.limits import load_limits
from retro.memory.personal import gather_personal
from retro.memory.settings import limits_in_settings, read_surroundings
from retro.memory.tree import ENDINGS, Tree, markdown_under, open_tree
from retro.memory.who_loads import with_loads

AGENT_FOLDERS = frozenset(folder.partition("/")[0] for folder in (*RULE_FOLDERS, *SKILL_FOLDERS))
NOTE_FOLDER_ENDINGS = (".md", ".yaml", ".yml", ".json", ".txt", ".gitignore", ".gitkeep")
FIXTURE_FOLDERS = frozenset(
    {"fixtures", "fixture", "testfixtures", "testdata", "testcases", "testprojects", "snapshots", "golden"}
)


def load_memory(ws: Workspace, revision: str | None = None, personal: bool = True) -> Memory:
    """`personal` adds what only this person has: global files, installed skills and ignored files."""
    tree = open_tree(ws.repo, revision) if ws.checkout or revision else None
    limits = load_limits(ws.config.load_limits, limits_in_settings(ws.user, tree))
    found = Gathered(ws, tree, read_surroundings(ws.user, tree))
    if tree:
        _gather_project(found, tree, personal)
    if personal:
        gather_personal(found)
    found.follow_references()
    files = with_loads(list(found.files.values()), limits)
    return Memory(files, limits, tree.commit if tree else None, found.around)


def _gather_project(found: Gathered, tree: Tree, personal: bool) -> None:
    """`personal` adds ignored files, and to a commit the files that git does not track yet."""
    around = found.around
    ignored = set(_local_names(tree, ignored=True)) if personal else set()
    paths = {name: tree.file_at(name) for name in _tracked_names(tree)}
    unsaved = list(_local_names(tree, ignored=False)) if personal or not tree.commit else []
    for name in (*unsaved, *sorted(ignored)):
        paths.setdefault(name, found.on_disk(tree.repo.root / name))
    names = [name for name, path in paths.items() if path and not _is_fixture(name)]
    slots = _slots(found, names, around)
    around = around._replace(names={_spelling(name, slot, around) for name, slot in slots.items()})
    for name, slot in slots.items():
        private = name in ignored or slot.key == "CLAUDE.local.md"
        _add(found, name, paths[name] or name, slot, around, private)
    _add_notes_and_checks(found, tree, paths)
    found.around = around


def _is_fixture(name: str) -> bool:
    """Whether the file is test input. A skill or a rule folder may well be called `fixtures`."""
    for folder in name.lower().split("/")[:-1]:
        if folder in AGENT_FOLDERS or folder == "skills":
            return False
        if folder.replace("-", "").replace("_", "") in FIXTURE_FOLDERS:
            return True
    return False


def _is_checkout(folder: Path) -> bool:
    """A worktree or a clone. Skills are often installed by cloning, and those are loaded."""
    is_loaded = folder.name in AGENT_FOLDERS or {"skills", "rules"}.intersection(folder.parts[-2:])
    return not is_loaded and os.path.lexists(folder / ".git")


def _add(found: Gathered, name: str, path: str, slot: Slot, around: Surroundings, private: bool) -> None:
    text = found.read(path, essential=slot.kind == "instructions")
    if text is None:
        return
    front = front_matter(text) if slot.kind != "instructions" else {}
    loads = tuple(Load(agent, when, name) for agent, when in readers(name, slot, text, around).items())
    shared = found.is_tracked(path) or not private
    origin: Origin = "skill" if slot.kind == "skill" else "project" if shared else "personal"
    found.add(MemoryFile(path, text, slot.kind, origin, scope_of(slot, front), (name,), loads))


def _spelling(name: str, slot: Slot, around: Surroundings) -> str:
    return (
        f"{slot.folder}/{slot.key}".lstrip("/") if around.any_case and slot.kind == "instructions" else name
    )


def _slots(found: Gathered, names: list[str], around: Surroundings) -> dict[str, Slot]:
    """Shallow files first, so that the root's rules lead."""
    config = found.ws.config
    own = (f"{config.lessons_dir}/", f"{config.memory_dir}/working/")
    slots = {name: slot_of(name, (*around.gemini_names, *around.codex_names)) for name in names}
    for name in names:
        if slots[name] is None and opencode_adds(name, around):
            slots[name] = Slot("rule", "", "")
    if "SOUL.md" in slots:
        slots |= {name: Slot("instructions", "", name) for name in OPENCLAW_FILES if name in slots}
    # Another project's lessons/ folder may hold instructions, but no record is named like them.
    kept = {}
    for name, slot in slots.items():
        if slot and (slot.kind == "instructions" or not name.startswith(own)):
            kept[name] = slot
    return dict(sorted(kept.items(), key=lambda pair: (pair[1].kind, pair[0].count("/"), pair[0])))


def _tracked_names(tree: Tree) -> Iterator[str]:
    yield from (name for name in tree.blobs if name.endswith(ENDINGS))
    for link in sorted(tree.links):
        if AGENT_FOLDERS.intersection(link.split("/")):
            yield from (name for name in tree.behind(link) if name.endswith(ENDINGS))


def _local_names(tree: Tree, ignored: bool) -> Iterator[str]:
    for name in untracked(tree.repo, ignored):
        if name.endswith(ENDINGS):
            yield name
        elif AGENT_FOLDERS.intersection(name.split("/")) and (tree.repo.root / name).is_dir():
            for file in markdown_under(tree.repo.root / name):
                inside = file.relative_to(tree.repo.root)
                if not any(_is_checkout(tree.repo.root / folder) for folder in inside.parents[:-1]):
                    yield inside.as_posix()


def _add_notes_and_checks(found: Gathered, tree: Tree, paths: dict[str, str | None]) -> None:
    prefix = f"{found.ws.config.memory_dir}/"
    names = [name.removeprefix(prefix) for name in tree.blobs | paths if name.startswith(prefix)]
    # Beside source code, `memory/` is a module and its Markdown is no note.
    for_notes = all(name.lower().endswith(NOTE_FOLDER_ENDINGS) for name in names if "/" not in name)
    for name in names:
        folder, _, base = name.rpartition("/")
        is_check = folder == "checks" and base.lower().endswith((".yaml", ".yml"))
        is_note = for_notes and folder in ("", "projects") and base.endswith(".md") and base != "README.md"
        path = (paths.get(prefix + name) or tree.file_at(prefix + name)) if is_check or is_note else None
        if path and (text := found.read(path)) is not None:
            scope = (base.removesuffix(".md"),) if folder == "projects" else ()
            kind: Origin = "check" if is_check else "note"
            found.add(MemoryFile(path, text, "check" if is_check else "note", kind, scope, (prefix + name,)))
