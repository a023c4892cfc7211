"""Build the workspace from the command line."""

import argparse
from pathlib import Path

from retro.cli import terminal
from retro.cli.user import current_user
from retro.core.git.repo import find_repo
from retro.core.workspace import Spending, Workspace, read_config


def open_workspace(args: argparse.Namespace, folder: Path | None = None) -> Workspace:
    user, repo = current_user(), find_repo(folder or Path.cwd())
    config = read_config(user, repo, tuple(map(Path, args.config)))
    if getattr(args, "base", None):
        config = config.with_base(args.base)
    reporting = terminal.progress, terminal.notice, terminal.ask, terminal.waiting
    return Workspace(user, config, repo, Spending(), *reporting, default_branches={})


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def add_base(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--base", metavar="BRANCH", help="start proposals here, not on the default branch")
