"""docs/commands.md, from the real `--help`. Run this module to rewrite it."""

import argparse
import re
from functools import partial
from pathlib import Path

from retro.cli.commands import COMMANDS, all_commands, configure_command

PAGE = Path(__file__).parents[2] / "docs" / "commands.md"
FORMATTER = partial(argparse.HelpFormatter, width=100, max_help_position=30)


def help_of(name):
    parser = argparse.ArgumentParser(f"retro {name}")
    configure_command(name, parser)
    groups = (action for action in parser._actions if isinstance(action, argparse._SubParsersAction))
    parsers = [parser, *(inner for group in groups for inner in group.choices.values())]
    for each in parsers:
        each.formatter_class = FORMATTER
    return re.sub(r"\x1b\[[\d;]*m", "", "\n".join(each.format_help() for each in parsers))


def reference():
    parts = ["# Commands\n", "Generated from `--help`.\n", f"```text\n{all_commands()}\n```\n"]
    parts += [f"## retro {name}\n\n```text\n{help_of(name)}```\n" for name in COMMANDS]
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
