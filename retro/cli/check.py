"""`retro check`: run the guard on drafts of a ticket, a request or a note."""

import argparse
import sys
from pathlib import Path

from retro.cli.context import add_json, open_workspace
from retro.cli.hits import conclude, note_published_sessions
from retro.guard.document import MAX_BYTES, draft, read_limited, within_limit
from retro.guard.scan import Guard


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit 3: a hit. Exit 4: it could not check."
    parser.add_argument("files", nargs="+", metavar="FILE", help="a draft, or - for stdin")
    parser.add_argument(
        "--transcript", action="append", default=[], type=Path, metavar="T", help="compare with this log too"
    )
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    ws = open_workspace(args)
    note_published_sessions(ws.checkout)
    guard = Guard(ws, all_rules=True)
    for transcript in args.transcript:
        guard.index.include(transcript)
    hits = guard.check(draft(ws, name, _read(name)) for name in args.files)
    return conclude(hits, guard.index.logs, args.json, remark=True)


def _read(name: str) -> bytes:
    if name == "-":
        return within_limit("The input", sys.stdin.buffer.read(MAX_BYTES + 1))
    return read_limited(Path(name))
