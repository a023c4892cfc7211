"""Claude Code's installed plugins, and the repositories that they come from."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from retro.core.records.user import User
from retro.memory.settings import claude_root, dig, json_file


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
