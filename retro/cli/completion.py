"""`retro completion SHELL`."""

import argparse

from retro.cli.commands import COMMANDS, configure_command
from retro.core.errors import Exit


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "tcsh"))
    parser.epilog = 'For bash, put this in ~/.bashrc: eval "$(retro completion bash)"'


def run(args: argparse.Namespace) -> int:
    import shtab

    parser = argparse.ArgumentParser("retro")
    parser.add_argument("--version", action="store_true", help="show the version")
    commands = parser.add_subparsers()
    for name, summary in COMMANDS.items():
        configure_command(name, commands.add_parser(name, help=summary))
    print(shtab.complete(parser, args.shell))
    return Exit.DONE
