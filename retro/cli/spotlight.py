"""`retro spotlight "problem"`: a sweep of the moments that bear on one problem."""

import argparse

from retro.cli import sweep
from retro.core.errors import Exit, RetroError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("problem", help="what went wrong, in a few words")
    sweep.configure(parser)


def run(args: argparse.Namespace) -> int:
    if not args.problem.strip():
        raise RetroError("The problem is empty", 'Describe it: retro spotlight "flaky tests"', Exit.USAGE)
    return sweep.run(args, args.problem)
