"""The repository's files that can take a rule, and the agents that each would reach."""

import posixpath
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

from retro.core.records.proposal import Edit
from retro.memory.conventions import (
    AGENTS,
    CLAUDE_FILES,
    ONLY_FROM_CWD,
    claude_reads_shared,
    readers,
    slot_of,
)
from retro.memory.files import MARKDOWN, Load, MemoryFile
from retro.memory.tree import open_tree
from retro.proposals.planning.case import Case, listed

SHARED = "AGENTS.md"
USUAL_FIRST = (SHARED, "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md")
NOT_FOR_LESSONS = ("SOUL.md", "USER.md", "MEMORY.md")


class RuleFile(NamedTuple):
    path: str
    text: str
    reaches: frozenset[str]
    exists: bool = True
    tracked: bool = True


def as_rule_file(case: Case, file: MemoryFile) -> RuleFile:
    agents = frozenset(load.agent for load in file.loads if _arrives(case, file, load))
    return RuleFile(file.path, file.text, agents, tracked=file.tracked)


def _arrives(case: Case, file: MemoryFile, load: Load) -> bool:
    """Whether the agent gets the file without being asked to, whenever the file applies."""
    if load.when == "folder":
        return bool(file.scope) and load.agent not in ONLY_FROM_CWD
    if load.when == "demand" and file.kind == "instructions":
        return not file.scope  # "Read AGENTS.md first"
    return load.when in ("start", "match") or file.kind != "instructions"


def new_rule_file(case: Case, path: str) -> RuleFile:
    around = case.memory.around._replace(names={*case.memory.around.names, path})
    slot = slot_of(path, around.gemini_names)
    found = readers(path, slot, "", around) if slot else {}
    agents = frozenset(
        agent for agent, when in found.items() if when != "folder" or agent not in ONLY_FROM_CWD
    )
    return RuleFile(path, "", agents, exists=False)


def is_free(case: Case, path: str) -> bool:
    """Whether a new file can stand there, also on a file system that ignores case."""
    tree = open_tree(case.ws.repo, case.memory.revision)
    folder, _, base = path.rpartition("/")
    if folder and (tree.resolve(folder) != folder or folder in tree.blobs):
        return False
    beside = (name for name in (*tree.blobs, *tree.folders) if len(name) == len(path))
    return (
        not any(name.lower() == path.lower() for name in beside)
        and not (case.ws.repo.root / folder / base).exists()
    )


def root_rule_files(case: Case, needed: Collection[str] = ()) -> list[RuleFile]:
    """Best first: reaches the agents at fault, then most of those in use, then is the usual place."""
    files = _root_files(case)
    rule_files = [as_rule_file(case, file) for file in files]
    needed = set(needed or case.at_fault)
    # Never a CLAUDE.md: it would switch off an AGENTS.md, also one that another proposal brings.
    own = case.memory.around.gemini_names[0] if case.agents == ("gemini",) and not rule_files else SHARED
    fresh = new_rule_file(case, own)
    wanted = needed & fresh.reaches or set(AGENTS)
    if not any(wanted & rule_file.reaches for rule_file in rule_files) and is_free(case, own):
        rule_files.append(fresh)
    usual = {file.path: _rank_by_name(file) for file in files}

    def merit(rule_file: RuleFile) -> tuple[int, ...]:
        in_use = len(rule_file.reaches.intersection(_audience(case)))
        return (
            -len(rule_file.reaches & needed),
            -in_use,
            not rule_file.tracked,
            usual.get(rule_file.path, 0),
            -len(rule_file.text),
        )

    return sorted(rule_files, key=merit)


def _root_files(case: Case) -> list[MemoryFile]:
    """In place of a pointer its target, and in place of a generated file its sources."""
    owners = case.owners
    found = {file.path: file for file in owners.sources() if not file.scope and file.kind != "skill"}
    for file in case.memory.files:
        if file.origin != "project" or not _takes_root_rules(file):
            continue
        for path in owners.of(file.path).edit_instead or (file.path,):
            real = owners.file(path)
            if real and not owners.of(path).edit_instead:
                known = found.get(path, real)
                inherited = tuple(load for load in file.loads if load not in known.loads)
                found[path] = replace(known, loads=known.loads + inherited)
    return list(found.values())


def _takes_root_rules(file: MemoryFile) -> bool:
    is_prose = file.path.lower().endswith(MARKDOWN) and file.path not in NOT_FOR_LESSONS
    always_loaded = file.kind in ("rule", "import") and any(load.when == "start" for load in file.loads)
    return is_prose and not file.scope and (file.kind == "instructions" or always_loaded)


def _rank_by_name(file: MemoryFile) -> int:
    """A file that only imports or points to others comes after them."""
    places = [USUAL_FIRST.index(name) for name in file.names if name in USUAL_FIRST]
    if (file.imports or file.pointers) and all(".md" in rule.text for rule in file.rules):
        return len(USUAL_FIRST) + 2
    return min(places, default=len(USUAL_FIRST) + (file.kind != "instructions"))


def _audience(case: Case) -> set[str]:
    """An AGENTS.md is kept for agents that read it, whether or not their sessions were seen."""
    keeps_shared = any(SHARED in file.names for file in case.memory.files)
    return {*case.agents, *(["codex"] if keeps_shared else [])}


def folder_rule_files(case: Case, folder: str) -> Iterator[RuleFile]:
    """The folder's own file, a file above it, or a new one; those that every agent in use would load."""
    needed = set(case.agents)
    existing = []
    for depth, above in enumerate(_up_from(folder)):
        for file in (*case.memory.files, *case.owners.sources()):
            if file.kind == "instructions" and file.origin == "project" and above in file.scope:
                existing.append((depth, as_rule_file(case, file)))
    # Where the team keeps a file for a folder, that is the place, even if some agent must be sent there.
    at_fault = set(case.at_fault).difference(ONLY_FROM_CWD)
    ranked = sorted(existing, key=lambda pair: (pair[0], -len(pair[1].reaches & needed)))
    yield from (rule_file for _, rule_file in ranked if at_fault <= rule_file.reaches)
    has_claude = any(name in case.memory.around.names for name in CLAUDE_FILES[:2])
    for name in (SHARED, *(["CLAUDE.md"] if has_claude else []), case.memory.around.gemini_names[0]):
        rule_file = new_rule_file(case, f"{folder}/{name}")
        if needed <= rule_file.reaches and is_free(case, rule_file.path):
            yield rule_file


def _up_from(folder: str) -> Iterator[str]:
    while folder:
        yield folder
        folder = posixpath.dirname(folder)


def import_edit(case: Case, agent: str, path: str) -> Edit | None:
    """The line that makes an agent's own root file load `path`."""
    names = CLAUDE_FILES[:2] if agent == "claude-code" else case.memory.around.gemini_names[:1]
    if agent not in ("claude-code", "gemini"):
        return None
    own = next((file for name in names if (file := case.memory.file(name)) and file.tracked), None)
    relative = posixpath.relpath(path, posixpath.dirname(own.path if own else "") or ".").replace(" ", "\\ ")
    line = f"@./{relative}\n" if agent == "gemini" and not relative.startswith("../") else f"@{relative}\n"
    if own:
        is_generated = case.owners.is_generated(own.path)
        return Edit("splice", own.path, f"\n{line}") if own.path != path and not is_generated else None
    if agent == "claude-code":
        return None if claude_reads_shared(case.memory.around) else _claude_import(case, path)
    return Edit("create", names[0], line) if is_free(case, names[0]) else None


def _claude_import(case: Case, path: str) -> Edit | None:
    """A new CLAUDE.md would switch off each folder's AGENTS.md for teammates. A rule file does not."""
    has_nested = any(name.endswith(f"/{SHARED}") for name in case.memory.around.names)
    name, target = (".claude/rules/shared.md", f"../../{path}") if has_nested else ("CLAUDE.md", path)
    if "claude-code" not in new_rule_file(case, name).reaches or not is_free(case, name):
        return None
    return Edit("create", name, "@{}\n".format(target.replace(" ", "\\ ")))


def missing_note(case: Case, rule_file: RuleFile) -> str:
    missing = [agent for agent in case.agents if agent not in rule_file.reaches]
    if "codex" in _audience(case) - {*case.agents, *rule_file.reaches} and "/" not in rule_file.path:
        missing.append("agents that read only AGENTS.md")
    if not missing:
        return "" if rule_file.reaches else f"No agent that retro knows loads {rule_file.path} by itself."
    fixable = [agent for agent in missing if agent in ("claude-code", "gemini")] and "/" not in rule_file.path
    hint = f" A line `@{rule_file.path}` in the agent's own file would load it." if fixable else ""
    return f"{rule_file.path} is not loaded by {listed(missing)}, which will miss this.{hint}"
