"""Skills: what one says of itself, where the person's are, and the plugins that install them."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from retro.core.known_agents import REGISTRY
from retro.core.markdown.frontmatter import front_matter, text_of
from retro.core.records.user import User
from retro.memory.files import Memory, MemoryFile
from retro.memory.settings import claude_root, dig, json_file
from retro.memory.tree import markdown_under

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
    readers: dict[Path, list[str]] = {}
    for agent in REGISTRY:
        for place in agent.personal_skills:
            readers.setdefault(place.path(user.home, user.env), []).append(agent.name)
    for folder, agents in readers.items():
        yield from ((path, tuple(agents), "") for path in _skill_files(folder))
    for plugin in installed_plugins(user, project):
        yield from ((path, ("claude-code",), plugin.key) for path in _skill_files(plugin.folder / "skills"))


def _skill_files(root: Path) -> Iterator[Path]:
    found = (path for path in markdown_under(root, depth=2) if path.name == SKILL_FILE)
    return (path for path in found if ".system" not in path.relative_to(root).parts)  # Codex's built-in ones


class Plugin(NamedTuple):
    key: str  # name@market
    folder: Path  # the installed copy, which is never edited


def installed_plugins(user: User, project: Path | None) -> Iterator[Plugin]:
    """Old versions linger in the cache, so only `installPath` is trusted."""
    plugins = json_file(claude_root(user) / "plugins/installed_plugins.json").get("plugins")
    enabled = json_file(claude_root(user) / "settings.json").get("enabledPlugins")
    for key, installs in plugins.items() if isinstance(plugins, dict) else ():
        for install in installs if isinstance(installs, list) else [installs]:
            folder, only_in = dig(install, "installPath"), dig(install, "projectPath")
            applies = dig(enabled, key) is not False if only_in is None else Path(str(only_in)) == project
            if isinstance(folder, str) and applies:
                yield Plugin(key, Path(folder))
                break


def source_of(user: User, plugin: Plugin) -> str | None:
    """A URL or folder that `git clone` takes."""
    named = json_file(plugin.folder / ".claude-plugin/plugin.json").get("repository")
    if address := _address(named):
        return address
    name, _, market_name = plugin.key.partition("@")
    market = json_file(claude_root(user) / "plugins/known_marketplaces.json").get(market_name)
    listing = json_file(Path(str(dig(market, "installLocation")), ".claude-plugin/marketplace.json"))
    entries = listing["plugins"] if isinstance(listing.get("plugins"), list) else []
    source = next((dig(entry, "source") for entry in entries if dig(entry, "name") == name), None)
    # A plain string is a path inside the marketplace's own repository.
    return _address(dig(market, "source") if isinstance(source, str) else source)


def _address(source: object) -> str | None:
    if isinstance(repo := dig(source, "repo"), str):
        return f"https://github.com/{repo}.git"
    address = source if isinstance(source, str) else dig(source, "url") or dig(source, "path")
    return address.removeprefix("git+") if isinstance(address, str) and address else None
