"""Which names in a repository are memory, and which agents read a file of that name."""

import re
from collections.abc import Callable, Collection, Mapping
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from retro.core.known_agents import REGISTRY, Agent
from retro.memory.files import Kind, Surroundings, When
from retro.memory.frontmatter import list_of, text_of


def _agents_by_name(names_of: Callable[[Agent], tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
    names = dict.fromkeys(name for agent in REGISTRY for name in names_of(agent))
    return {name: tuple(agent.name for agent in REGISTRY if name in names_of(agent)) for name in names}


AGENTS = tuple(agent.name for agent in REGISTRY)
CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
OPENCLAW_FILES = ("AGENTS.md", "SOUL.md", "TOOLS.md", "USER.md", "MEMORY.md")
_READ = _agents_by_name(lambda agent: agent.instructions) | {".windsurfrules": (), ".clinerules": ()}
# A name with a folder comes first, so that `.claude/CLAUDE.md` is not taken for a CLAUDE.md in `.claude`.
INSTRUCTIONS = {name: _READ[name] for name in sorted(_READ, key=lambda name: "/" not in name)}
RULE_FOLDERS: dict[str, tuple[str, tuple[str, ...]]] = {  # the ending of a file there, and its readers
    ".claude/rules": (".md", ("claude-code",)),
    ".cursor/rules": (".mdc", ("cursor",)),
    ".github/instructions": (".instructions.md", ("copilot",)),
    ".windsurf/rules": (".md", ()),
    ".clinerules": (".md", ()),
    ".roo/rules": (".md", ()),
    ".kiro/steering": (".md", ()),
    ".agents/rules": (".md", ()),
}
SKILL_FOLDERS = _agents_by_name(lambda agent: agent.skill_folders)
# A file of the first name is not read by the agent where one of the others stands beside it.
SHADOWED: dict[tuple[str, str], tuple[str, ...]] = {
    ("AGENTS.md", "claude-code"): CLAUDE_FILES,
    ("AGENTS.md", "codex"): ("AGENTS.override.md",),
    ("CLAUDE.md", "opencode"): ("AGENTS.md",),
    ("CLAUDE.md", "pi"): ("AGENTS.md",),
}
# These read a folder's file only when they are started in that folder.
ONLY_FROM_CWD = ("codex", "pi")
FOREIGN_FOLDERS = frozenset({"node_modules", "site-packages", ".venv", "bower_components"})
PAGE_FOLDERS = frozenset({"docs", "doc", "content", "pages", "website", "wiki", "posts", "blog"})
EVERYWHERE = ("**", "**/*", "*")


class Slot(NamedTuple):
    """What a name means to the agents."""

    kind: Kind
    folder: str  # that it governs; empty for the whole repository
    key: str  # in the tables above
    exact: bool = True  # False: in another letter case, which only some file systems find


def slot_of(name: str, gemini_names: Collection[str] = ()) -> Slot | None:
    rooted = f"/{name}"
    lower, parts = rooted.lower(), name.split("/")
    if not lower.endswith((".md", ".mdc", "rules")) or FOREIGN_FOLDERS.intersection(parts):
        return None
    if lower.endswith("/skill.md"):
        key = next((folder for folder in SKILL_FOLDERS if f"/{folder}/" in rooted), "")
        exact = parts[-1] == "SKILL.md"
        return Slot("skill", _before(rooted, f"/{key}/") if key else "", key, exact) if key or exact else None
    for key in RULE_FOLDERS:
        if f"/{key}/" in lower and parts[-1].lower() != "readme.md":
            return Slot("rule", _before(rooted, f"/{key}/"), key, rooted.endswith(RULE_FOLDERS[key][0]))
    return _instructions(rooted, gemini_names)


def _instructions(rooted: str, gemini_names: Collection[str]) -> Slot | None:
    for key in (*INSTRUCTIONS, *gemini_names):
        if rooted[-len(key) - 1 :].lower() == f"/{key.lower()}":
            folder, exact = rooted[1 : -len(key) - 1], rooted.endswith(key)
            is_page = not exact and PAGE_FOLDERS.intersection(folder.lower().split("/"))  # docs/agents.md
            return None if is_page else Slot("instructions", folder, key, exact)
    return None


def _before(rooted: str, marker: str) -> str:
    return re.split(re.escape(marker), rooted, maxsplit=1, flags=re.IGNORECASE)[0][1:]


def scope_of(slot: Slot, front: Mapping[str, Any]) -> tuple[str, ...]:
    if globs := _globs(slot, front):
        return tuple(f"{slot.folder}/{glob}" if slot.folder else glob for glob in globs)
    # A file such as .ai/AGENTS.md is there for links and imports, and is about everything.
    is_store = slot.folder.startswith(".") and "/" not in slot.folder and slot.folder != ".github"
    return (slot.folder,) if slot.folder and not is_store else ()


def _globs(slot: Slot, front: Mapping[str, Any]) -> tuple[str, ...]:
    if slot.kind != "rule" or text_of(front.get("alwaysapply")).lower() == "true":
        return ()
    globs = list_of(front.get("paths") or front.get("globs") or front.get("applyto"))
    return () if set(globs).intersection(EVERYWHERE) else globs


def readers(name: str, slot: Slot, front: Mapping[str, Any], around: Surroundings) -> dict[str, When]:
    if not slot.exact and not (around.any_case and slot.kind != "rule"):
        return {}
    if slot.kind == "skill":
        manual = text_of(front.get("disable-model-invocation")).lower() == "true"
        return dict.fromkeys(SKILL_FOLDERS.get(slot.key, ()), "manual" if manual else "demand")
    if slot.kind == "rule":
        found = dict.fromkeys(RULE_FOLDERS[slot.key][1], _when_rule_loads(slot, front))
    else:
        found = dict.fromkeys(_instruction_readers(slot, around), "folder" if slot.folder else "start")
    if any(matches(f"/{name}", glob) or matches(name, glob) for glob in around.claude_excludes):
        found.pop("claude-code", None)
    return found


def _instruction_readers(slot: Slot, around: Surroundings) -> list[str]:
    def shadowed(agent: str) -> bool:
        # One CLAUDE.md at the root switches every AGENTS.md off.
        folders = {slot.folder, ""} if agent == "claude-code" else {slot.folder}
        rivals = (
            f"{f}/{rival}".lstrip("/") for f in folders for rival in SHADOWED.get((slot.key, agent), ())
        )
        return any(rival in around.names for rival in rivals)

    found = [agent for agent in INSTRUCTIONS.get(slot.key, ()) if agent != "gemini" and not shadowed(agent)]
    if slot.key in around.gemini_names:
        found.append("gemini")
    if slot.key in OPENCLAW_FILES and not slot.folder and "SOUL.md" in around.names:
        found.append("openclaw")
    return found


def _when_rule_loads(slot: Slot, front: Mapping[str, Any]) -> When:
    always: When = "folder" if slot.folder else "start"
    if _globs(slot, front):
        return "match"
    if slot.key == ".claude/rules" or front.get("globs") or front.get("applyto"):
        return always
    if text_of(front.get("alwaysapply")).lower() == "true":
        return always
    return "demand" if front.get("description") else "manual"


def in_scope(path: str, scope: Collection[str]) -> bool:
    """Whether a file's path lies in one of these folders or matches one of these globs."""
    return not scope or any(
        matches(path, entry) or matches(path, f"{entry.rstrip('/')}/**") for entry in scope
    )


def matches(path: str, glob: str) -> bool:
    patterns = [glob.removeprefix("./")]
    for _ in range(2):
        patterns = [expanded for pattern in patterns for expanded in _expand_braces(pattern)]
    # fnmatch lets `*` cross folders, which errs towards "in scope", and never backtracks for long.
    return any(fnmatchcase(path, each) or fnmatchcase(path, each.replace("**/", "")) for each in patterns)


def _expand_braces(glob: str) -> list[str]:
    braces = re.search(r"\{([^{}]*)\}", glob)
    if not braces:
        return [glob]
    return [glob[: braces.start()] + choice + glob[braces.end() :] for choice in braces[1].split(",")[:32]]
