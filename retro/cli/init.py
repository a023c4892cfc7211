"""`retro init`."""

import argparse
from pathlib import Path

from retro.cli.context import add_json, open_workspace
from retro.cli.terminal import say, say_json
from retro.core.errors import Exit, RetroError


def configure(parser: argparse.ArgumentParser) -> None:
    kind = parser.add_mutually_exclusive_group()
    kind.add_argument(
        "--memory-repo", action="store_true", help="this repository holds every project's memory"
    )
    kind.add_argument("--personal", action="store_true", help="make a repository for your personal rules")
    parser.add_argument(
        "folder", nargs="?", type=Path, help="where to make the memory or personal repository"
    )
    parser.add_argument("-y", "--yes", action="store_true", help="add the guard to .pre-commit-config.yaml")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from retro.cli.setup.init import add_guard_hooks, init, new_memory_repo
    from retro.cli.setup.personal import init_personal

    ws = open_workspace(args)
    if args.personal:
        said = init_personal(ws, args.folder)
    elif args.folder and not args.memory_repo:
        raise RetroError(
            "A folder goes with --memory-repo or --personal", "Run `retro init` inside it.", Exit.USAGE
        )
    elif args.folder or (args.memory_repo and not ws.checkout and not any(Path.cwd().iterdir())):
        said = new_memory_repo(ws, args.folder or Path.cwd())
    else:
        said = [*init(ws, args.memory_repo), add_guard_hooks(ws, args.yes)]
    if args.json:
        say_json({"messages": said})
    else:
        say("\n".join(said))
    return Exit.DONE
