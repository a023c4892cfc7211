"""Which names in a repository are memory, and which agents read a file of that name."""

import re
from collections.abc import Callable, Collection, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from retro.core.known_agents import REGISTRY, Agent
from retro.core.markdown.frontmatter import claude_paths, front_matter, list_of, text_of
from retro.memory.files import Kind, Surroundings, When

if TYPE_CHECKING:
    import regex


def _agents_by_name(names_of: Callable[[Agent], tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
    names = dict.fromkeys(name for agent in REGISTRY for name in names_of(agent))
    return {name: tuple(agent.name for agent in REGISTRY if name in names_of(agent)) for name in names}


AGENTS = tuple(agent.name for agent in REGISTRY)
CLAUDE_SHARED_FILES = ("AGENTS.md", ".claude/AGENTS.md")
CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
OPENCLAW_FILES = ("AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "MEMORY.md")
_READ = _agents_by_name(lambda agent: agent.instructions) | {".windsurfrules": (), ".clinerules": ()}
# A name with a folder comes first, so that `.claude/CLAUDE.md` is not taken for a CLAUDE.md in `.claude`.
INSTRUCTIONS = {name: _READ[name] for name in sorted(_READ, key=lambda name: "/" not in name)}
# Those of tools whose sessions retro does not read hold rules too.
_OTHER_RULE_FOLDERS = (".windsurf/rules", ".clinerules", ".roo/rules", ".kiro/steering", ".agents/rules")
RULE_FOLDERS = {  # the ending of a file there, and its readers
    glob.partition("/*")[0]: (glob.partition("/*")[2], agents)
    for glob, agents in _agents_by_name(lambda agent: agent.rule_folders).items()
} | dict.fromkeys(_OTHER_RULE_FOLDERS, (".md", ()))
SKILL_FOLDERS = _agents_by_name(lambda agent: agent.skill_folders)
ONLY_FROM_CWD = tuple(agent.name for agent in REGISTRY if agent.only_from_cwd)
FOREIGN_FOLDERS = frozenset({"node_modules", "site-packages", ".venv", "bower_components"})
PAGE_FOLDERS = frozenset({"docs", "doc", "content", "pages", "website", "wiki", "posts", "blog"})
EVERYWHERE = ("**", "**/*", "*")
MOST_BRACE_CHOICES = 256
MATCH_SECONDS = 0.05


class Slot(NamedTuple):
    """What a name means to the agents."""

    kind: Kind
    folder: str  # that it governs; empty for the whole repository
    key: str  # in the tables above
    exact: bool = True  # False: in another letter case, which only some file systems find


def slot_of(name: str, more_names: Collection[str] = ()) -> Slot | None:
    rooted = f"/{name}"
    lower, parts = rooted.lower(), name.split("/")
    if not lower.endswith((".md", ".mdc", "rules")) or FOREIGN_FOLDERS.intersection(parts):
        return None
    if lower.endswith("/skill.md"):
        key = next((folder for folder in SKILL_FOLDERS if f"/{folder}/" in rooted), "")
        exact = parts[-1] == "SKILL.md"
        return Slot("skill", _before(rooted, f"/{key}/") if key else "", key, exact) if key or exact else None
    for key in RULE_FOLDERS:
        if f"/{key}/" in lower and (parts[-1].lower() != "readme.md" or key == ".claude/rules"):
            return Slot("rule", _before(rooted, f"/{key}/"), key, rooted.endswith(RULE_FOLDERS[key][0]))
    return _instructions(rooted, more_names)


def _instructions(rooted: str, more_names: Collection[str]) -> Slot | None:
    for key in (*INSTRUCTIONS, *more_names):
        if rooted[-len(key) - 1 :].lower() == f"/{key.lower()}":
            folder, exact = rooted[1 : -len(key) - 1], rooted.endswith(key)
            is_page = not exact and PAGE_FOLDERS.intersection(folder.lower().split("/"))  # docs/agents.md
            return None if is_page else Slot("instructions", folder, key, exact)
    return None


def _before(rooted: str, marker: str) -> str:
    return re.split(re.escape(marker), rooted, maxsplit=1, flags=re.IGNORECASE)[0][1:]


def scope_of(slot: Slot, front: Mapping[str, Any]) -> tuple[str, ...]:
    if globs := _globs(slot, front):
        if not slot.folder:
            return globs
        return tuple(f"{slot.folder}/{glob}" if "/" in glob else f"{slot.folder}/**/{glob}" for glob in globs)
    # A file such as .ai/AGENTS.md is there for links and imports, and is about everything.
    is_store = slot.folder.startswith(".") and "/" not in slot.folder and slot.folder != ".github"
    return (slot.folder,) if slot.folder and not is_store else ()


def _globs(slot: Slot, front: Mapping[str, Any]) -> tuple[str, ...]:
    if slot.kind != "rule" or text_of(front.get("alwaysapply")).lower() == "true":
        return ()
    globs = list_of(front.get("paths") or front.get("globs") or front.get("applyto"))
    return () if set(globs).intersection(EVERYWHERE) else globs


def readers(name: str, slot: Slot, text: str, around: Surroundings) -> dict[str, When]:
    """The agents that load a file of this name and text by themselves, and when."""
    if not slot.exact and not (around.any_case and slot.kind != "rule"):
        return {}
    if slot.kind == "skill":
        manual = text_of(front_matter(text).get("disable-model-invocation")).lower() == "true"
        return dict.fromkeys(SKILL_FOLDERS.get(slot.key, ()), "manual" if manual else "demand")
    if slot.kind == "rule":
        found = dict.fromkeys(RULE_FOLDERS.get(slot.key, ("", ()))[1], when_rule_loads(slot, text))
    else:
        found = dict.fromkeys(_instruction_readers(slot, around), "folder" if slot.folder else "start")
    if claude_skips(f"{around.root}/{name}", around):
        found.pop("claude-code", None)
    if opencode_adds(name, around):
        found["opencode"] = "start"
    return found


def _instruction_readers(slot: Slot, around: Surroundings) -> list[str]:
    def stands_beside(rivals: Collection[str]) -> bool:
        return any(f"{slot.folder}/{rival}".lstrip("/") in around.names for rival in rivals)

    found = set()
    for agent in REGISTRY:
        preferred = agent.first_of[: agent.first_of.index(slot.key)] if slot.key in agent.first_of else ()
        is_misplaced = slot.folder and slot.key in agent.only_at_root
        if slot.key in agent.instructions and not stands_beside(preferred) and not is_misplaced:
            found.add(agent.name)
    if slot.key in CLAUDE_SHARED_FILES and not claude_reads_shared(around, slot.folder):
        found.discard("claude-code")
    if slot.key in around.gemini_names:
        found.add("gemini")
    if slot.key in around.codex_names:
        earlier = around.codex_names[: around.codex_names.index(slot.key)]
        if not stands_beside(("AGENTS.override.md", "AGENTS.md", *earlier)):
            found.add("codex")
    if slot.key in OPENCLAW_FILES and "SOUL.md" in around.names and not slot.folder:
        found.add("openclaw")
    return [agent for agent in AGENTS if agent in found]


def claude_reads_shared(around: Surroundings, folder: str = "") -> bool:
    """Whether Claude Code reads AGENTS.md. By default one CLAUDE.md, there or above, switches that off."""
    if around.claude_mode in ("claude-md", "claude-md-and-agents-md"):
        return around.claude_mode != "claude-md"
    names = {f"{place}/{name}".lstrip("/") for place in (folder, "") for name in CLAUDE_FILES}
    own = (name for name in names if name in around.names)
    return not around.claude_file_above and all(claude_skips(f"{around.root}/{name}", around) for name in own)


def claude_skips(absolute: str, around: Surroundings) -> bool:
    """`claudeMdExcludes` is matched against absolute paths, so a relative glob excludes nothing."""
    return around.claude_mode == "managed-only" or any(
        matches(absolute, glob) for glob in around.claude_excludes
    )


def opencode_adds(name: str, around: Surroundings) -> bool:
    return any(matches(name, glob) for glob in around.opencode_globs)


def when_rule_loads(slot: Slot, text: str) -> When:
    always: When = "folder" if slot.folder else "start"
    if slot.key == ".claude/rules":
        return "match" if claude_paths(text) else always
    front = front_matter(text)
    if _globs(slot, front):
        return "match"
    if slot.key == ".github/instructions" or front.get("globs"):
        return always
    if text_of(front.get("alwaysapply")).lower() == "true":
        return always
    return "demand" if front.get("description") else "manual"


def in_scope(path: str, scope: Collection[str]) -> bool:
    """Whether a file's path lies in one of these folders or matches one of these globs."""
    for entry in scope:
        entry = entry.removeprefix("./").strip("/")
        if path.startswith(f"{entry}/") or matches(path, entry) or matches(path, f"{entry}/**"):
            return True
        if "/" not in entry and matches(path, f"**/{entry}"):  # `*.py` means any folder
            return True
    return not scope


def matches(path: str, glob: str) -> bool:
    """A glob comes from a clone, so one that takes long to expand or to match matches nothing."""
    try:
        return any(pattern.match(path, timeout=MATCH_SECONDS) for pattern in _compile(glob))
    except TimeoutError:
        return False


@lru_cache(maxsize=1024)
def _compile(glob: str) -> list["regex.Pattern[str]"]:
    import regex
    from wcmatch import glob as wcglob
    from wcmatch._wcparse import PatternLimitException

    flags = wcglob.GLOBSTAR | wcglob.BRACE | wcglob.DOTGLOB | wcglob.FORCEUNIX
    try:
        patterns, _ = wcglob.translate(glob.removeprefix("./"), flags=flags, limit=MOST_BRACE_CHOICES)
        return [regex.compile(pattern) for pattern in patterns]
    except (PatternLimitException, regex.error, RecursionError):
        return []
