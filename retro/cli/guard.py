"""`retro guard`: check what git is about to record, and manage the hooks that do so."""

import argparse
import re
import sys
from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path

from retro.cli.context import add_json, open_workspace
from retro.cli.hits import conclude
from retro.cli.terminal import counted, notice, say, say_json
from retro.core.errors import Exit, RetroError
from retro.core.workspace import Workspace
from retro.guard import commits, hooks
from retro.guard.document import Document
from retro.guard.drafts import read_limited
from retro.guard.exceptions import SHARED_FILE
from retro.guard.scan import Guard


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "With no option it checks what is staged. Exit 3: a hit. Exit 4: it could not check."
    what = parser.add_mutually_exclusive_group()
    what.add_argument("--message", metavar="FILE", help="check a commit message")
    what.add_argument("--range", metavar="A..B", help="check each commit of a range, as in CI")
    add_json(parser)
    actions = parser.add_subparsers(dest="action", metavar="ACTION")

    def action(name: str, summary: str) -> argparse.ArgumentParser:
        one = actions.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        for flag, how in (("--json", "store_true"), ("--config", "append")):
            one.add_argument(flag, action=how, default=argparse.SUPPRESS, help=argparse.SUPPRESS)
        return one

    action("install", "install the git hooks, beside any that are there")
    action("uninstall", "remove them, and put back what was there")
    allow = action("allow", "let the hits at one place pass, wherever that text moves")
    allow.add_argument("place", metavar="PATH[:LINE]", help="without a line: the name, or the whole file")
    allow.add_argument("--commit", default="", metavar="ID", help="the place is in this commit")
    allow.add_argument("--ref", action="store_true", help="the place is the name of a branch or tag")
    allow.add_argument("--share", action="store_true", help=f"write it to {SHARED_FILE}, for the team and CI")
    push = action("pre-push", "check a push; reads git's list of refs on stdin")
    push.add_argument("words", nargs="*", metavar="REMOTE", help="its name and address, as git passes them")
    files = action("files", "what pre-commit runs: the stage, or whole files if any is not staged")
    files.add_argument("words", nargs="*", metavar="FILE", help="a tracked file")
    hook = action("hook", "what the installed hooks run: the earlier hook, then the guard")
    hook.add_argument("name", choices=hooks.NAMES)
    hook.add_argument("script", help="the hook's own path")
    hook.add_argument("words", nargs="*", metavar="ARGUMENT", help="as git passes them")


def run(args: argparse.Namespace) -> int:
    actions = {"install": _install, "uninstall": _uninstall, "allow": _allow, "hook": _hook}
    if args.action in actions:
        return actions[args.action](args)
    updates = sys.stdin.buffer.read() if args.action == "pre-push" else None
    return _check(args, updates)


def _hook(args: argparse.Namespace) -> int:
    updates = sys.stdin.buffer.read() if args.name == "pre-push" else None
    # The earlier hook goes first, since it may change what is committed.
    if code := hooks.run_kept(args.name, args.script, args.words, updates):
        return code
    if args.name == "commit-msg":
        args.message = "".join(args.words[:1])
    return _check(args, updates)


def _check(args: argparse.Namespace, updates: bytes | None) -> int:
    ws = open_workspace(args)
    documents = _documents(ws, args, updates)
    leaving = updates is not None or args.range is not None or "PRE_COMMIT_TO_REF" in ws.user.env
    guard = open_guard(ws, all_rules=leaving)
    hits = guard.check(documents)
    return conclude(hits, guard.index.logs, args.json, remark=args.action != "hook")


def _documents(ws: Workspace, args: argparse.Namespace, updates: bytes | None) -> Iterable[Document]:
    if args.message is not None:
        path = Path(args.message)
        return [commits.message(ws.checkout, ws.user.env, path, read_limited(path))]
    if args.range is not None:
        return commits.in_range(ws.repo, args.range)
    if updates is not None:
        return commits.pushed(ws.repo, "".join(args.words[:1]), updates.decode("utf-8", "replace"))
    if args.action == "files":
        return commits.for_framework(ws.repo, ws.user.env, args.words)
    return commits.staged(ws.repo, ws.user.env)


def open_guard(ws: Workspace, all_rules: bool) -> Guard:
    memory_paths = cache(partial(_memory_paths, ws))
    return Guard(ws, all_rules=all_rules, is_memory=lambda path: path in memory_paths())


def _memory_paths(ws: Workspace) -> set[str]:
    from retro.memory.load import load_memory

    try:
        return {file.path for file in load_memory(ws, personal=False).files}
    except RetroError as error:
        notice(f"Imported memory files are checked as ordinary files: {error}")
        return set()


def _install(args: argparse.Namespace) -> int:
    from retro.guard.install import install

    ws = open_workspace(args)
    notice("Indexing the logs and compiling the secret rules, which is slow only the first time.")
    folder = install(ws)
    if args.json:
        say_json({"folder": str(folder), "hooks": hooks.NAMES})
        return Exit.DONE
    say(f"Installed {', '.join(hooks.NAMES)} in {folder}")
    if not folder.is_relative_to(ws.repo.common_dir):
        inside = folder.is_relative_to(ws.repo.root)
        say(
            "Commit them, for other worktrees to have them."
            if inside
            else "Other repositories may use it too."
        )
    return Exit.DONE


def _uninstall(args: argparse.Namespace) -> int:
    from retro.guard.install import uninstall

    removed = uninstall(open_workspace(args))
    if args.json:
        say_json({"hooks": removed})
    else:
        say(f"Removed {', '.join(removed)}." if removed else "The guard's hooks were not installed.")
    return Exit.DONE


def _allow(args: argparse.Namespace) -> int:
    from retro.guard.allow import allow, versions_of

    # A column may follow, as the report prints it.
    place = re.fullmatch(r"(.+?):(\d{1,9})(?::\d+)?:?", args.place, re.DOTALL)
    path, line = (place[1], int(place[2])) if place else (args.place, None)
    ws = open_workspace(args)
    versions = [commits.ref_name(args.place)] if args.ref else versions_of(ws, path, args.commit)
    count = allow(open_guard(ws, all_rules=True), versions, 1 if args.ref else line, args.share)
    if args.json:
        say_json({"allowed": count})
    else:
        where = (
            f"Commit {SHARED_FILE}." if args.share else "In this clone only; --share is for the team and CI."
        )
        say(f"Allowed {counted(count, 'hit')}. {where}")
    return Exit.DONE
