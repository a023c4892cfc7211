"""Build the workspace: the only place that reads the person's folders and environment."""

import argparse
import os
import sys
from dataclasses import replace
from pathlib import Path

from retro.cli import terminal
from retro.git.repo import find_repo
from retro.model.user import User
from retro.workspace import Workspace, read_config


def current_user() -> User:
    env, home = os.environ, Path.home()
    name = env.get("USER") or env.get("USERNAME") or env.get("LOGNAME") or home.name
    local = Path(env["LOCALAPPDATA"]) if sys.platform == "win32" and "LOCALAPPDATA" in env else None

    def folder(kind: str, usual: str) -> Path:
        if os.path.isabs(chosen := env.get(f"XDG_{kind.upper()}_HOME", "")):
            return Path(chosen, "retro")
        return local / "retro" / kind if local else home / usual / "retro"

    folders = folder("config", ".config"), folder("state", ".local/state"), folder("cache", ".cache")
    return User(name, home, *folders, env)


def open_workspace(args: argparse.Namespace, folder: Path | None = None) -> Workspace:
    user, repo = current_user(), find_repo(folder or Path.cwd())
    config = read_config(user, repo, tuple(map(Path, args.config)))
    if getattr(args, "base", None):
        config = replace(config, base=args.base)
    return Workspace(user, config, repo, terminal.progress, terminal.notice, terminal.ask)


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def add_base(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--base", metavar="BRANCH", help="start proposals here, not on the default branch")
