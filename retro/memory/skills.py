"""Skills: where the person's and the plugins' are, and what a skill says of itself."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from retro.core.markdown.frontmatter import front_matter, text_of
from retro.core.records.user import User
from retro.memory.conventions import SKILL_FOLDERS
from retro.memory.files import Memory, MemoryFile
from retro.memory.plugins import installed_plugins
from retro.memory.project import markdown_under
from retro.memory.settings import claude_root, codex_root, gemini_root

SKILL_FILE = "SKILL.md"
USE = "(?:use|invoke|load|call|run|follow)"
NO_PLAIN_ORDER = re.compile(rf"(?:\bnot|\bnever|n['’]t|\bonly|\byou) {USE}\b", re.IGNORECASE)


class Skill(NamedTuple):
    name: str
    description: str
    file: MemoryFile

    def answers_to(self, name: str) -> bool:
        """Logs and people also write `/name` and `plugin:name`."""
        plugin, _, bare = name.lower().lstrip("/$").rpartition(":")
        named = bare in (self.name.lower(), PurePosixPath(self.file.path).parent.name.lower())
        return named and (not plugin or plugin == self.file.plugin.partition("@")[0].lower())

    def is_called_for(self, sentence: str) -> bool:
        """Whether the sentence says to use the skill, which is no rule for the skill's own body."""
        name = re.escape(self.name)
        order = rf"\b{USE} (?:the )?(?:`?/?{name}`? skill|skill `?{name})(?![\w-])"
        return bool(re.search(order, sentence, re.IGNORECASE)) and not NO_PLAIN_ORDER.search(sentence)


def skill_in(file: MemoryFile) -> Skill:
    front = front_matter(file.text)
    name = text_of(front.get("name")) or PurePosixPath(file.path).parent.name
    return Skill(name, text_of(front.get("description")), file)


def skills_in(memory: Memory) -> list[Skill]:
    """The project's first, then the person's, then the plugins'."""
    return [skill_in(file) for file in memory.files if file.kind == "skill"]


def installed_skills(user: User, project: Path | None) -> Iterator[tuple[Path, tuple[str, ...], str]]:
    """Each SKILL.md outside the repository, its agents, and the plugin that brought it."""
    homes = {
        ".claude/skills": claude_root(user),
        ".agents/skills": user.home / ".agents",
        ".codex/skills": codex_root(user),
        ".gemini/skills": gemini_root(user),
    }
    for key, root in homes.items():
        yield from ((path, SKILL_FOLDERS[key], "") for path in _skill_files(root))
    for plugin in installed_plugins(user, project):
        yield from ((path, ("claude-code",), plugin.key) for path in _skill_files(plugin.folder))


def _skill_files(root: Path) -> Iterator[Path]:
    found = (path for path in markdown_under(root / "skills", depth=2) if path.name == SKILL_FILE)
    return (path for path in found if ".system" not in path.relative_to(root).parts)  # Codex's built-in ones
