"""`retro checks`, the pre-commit hook id `retro-checks`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from retro.cli.terminal import Styled, counted, notice, say, say_json
from retro.core.errors import Exit

if TYPE_CHECKING:
    from retro.core.workspace import Workspace
    from retro.memory.checks.check import Check
    from retro.memory.checks.commits import Violation

MESSAGE_FILES = ("COMMIT_EDITMSG", "MERGE_MSG")


def configure(parser: argparse.ArgumentParser) -> None:
    from retro.cli.context import add_json

    # The pre-commit framework passes the staged files, or the message's file.
    parser.add_argument("files", nargs="*", type=Path, help=argparse.SUPPRESS)
    what = parser.add_mutually_exclusive_group()
    what.add_argument(
        "--message", type=Path, metavar="FILE", help="check a commit message, not what is staged"
    )
    what.add_argument("--range", metavar="A..B", help="check these commits, not what is staged")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from retro.cli.context import open_workspace
    from retro.memory.checks.commits import checks_folder
    from retro.memory.checks.files import read_checks

    ws = open_workspace(args)
    checks, faults, warnings = read_checks(checks_folder(ws))
    for warning in warnings:
        notice(warning)
    if faults:
        raise faults[0]
    found = _violations(ws, args, checks)
    if args.json:
        say_json({"passed": not found, "checks": len(checks), "hits": [_as_json(hit) for hit in found]})
    elif found:
        for hit in found:
            say(Styled(_place(hit), "red"), f": {hit.check.rule} [{hit.check.id}]")
    elif checks:
        say(f"Passed {counted(len(checks), 'check')}.")
        if not (args.range or args.files or args.message):
            _say_unchecked(ws, {check.kind for check in checks})
    else:
        say(f"No checks in {ws.config.memory_dir}/checks.")
    return Exit.FOUND if found else Exit.DONE


def _say_unchecked(ws: "Workspace", kinds: set[str]) -> None:
    if "changed-with" in kinds:
        notice(f"`changed-with` needs a whole branch: `retro checks --range {ws.base}..HEAD` checks it.")
    if kinds & {"command", "before"}:
        notice(
            "A check on a command was only read. The agent's hook, `retro hook pre-tool-use`, enforces it."
        )


def _place(hit: "Violation") -> str:
    if hit.check.kind == "file-exists":
        return f"{hit.path} is missing"
    if hit.check.kind == "changed-with":
        return f"{hit.path} changed, and nothing in {' or '.join(hit.check.requires)}"
    return f"{hit.commit[:10]} {hit.path}:{hit.line}:{hit.column}".lstrip()


def _violations(ws: "Workspace", args: argparse.Namespace, checks: list["Check"]) -> list["Violation"]:
    from retro.guard.commits import message
    from retro.guard.document import read_limited
    from retro.memory.checks.commits import in_message, on_commits, on_staged

    if file := args.message or next((path for path in args.files if path.name in MESSAGE_FILES), None):
        return list(in_message(checks, message(ws.checkout, ws.user.env, file, read_limited(file)).text))
    revisions = args.range or _range_of_pre_commit(ws)
    return list(on_commits(ws, checks, revisions)) if revisions else on_staged(ws, checks)


def _range_of_pre_commit(ws: "Workspace") -> str:
    """What `pre-commit run --from-ref A --to-ref B` asks for."""
    ends = [ws.user.env.get(f"PRE_COMMIT_{end}_REF", "") for end in ("FROM", "TO")]
    return "..".join(ends) if all(ends) else ""


def _as_json(hit: "Violation") -> dict[str, object]:
    place = {"path": hit.path, "line": hit.line, "column": hit.column, "length": hit.length}
    return {
        "kind": hit.check.kind,
        **place,
        "key": hit.check.id,
        "reason": hit.check.rule,
        "commit": hit.commit,
    }
