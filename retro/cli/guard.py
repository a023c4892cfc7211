"""`retro guard`: check what git is about to record, and manage the hooks that do so."""

import argparse
import re
import sys
from collections.abc import Iterable
from functools import cache, partial
from itertools import chain
from pathlib import Path

from retro.cli.context import add_json, open_workspace
from retro.cli.hits import conclude, note_published_sessions, warn_if_guard_vanished, with_working_command
from retro.cli.terminal import counted, notice, say, say_json
from retro.core.errors import Exit, RetroError
from retro.core.redact.ruleset import compile_in_background, is_compiled, rules_folder
from retro.core.workspace import Workspace
from retro.guard import commits
from retro.guard.document import Document, read_limited
from retro.guard.exceptions import SHARED_FOLDER
from retro.guard.hooks.scripts import NAMES, run_kept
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
    allow.add_argument(
        "--share", action="store_true", help=f"write it to {SHARED_FOLDER}/, for the team and CI"
    )
    push = action("pre-push", "check a push; reads git's list of refs on stdin")
    push.add_argument("words", nargs="*", metavar="REMOTE", help="its name and address, as git passes them")
    files = action("files", "what pre-commit runs: the stage, or whole files if any is not staged")
    files.add_argument("words", nargs="*", metavar="FILE", help="a tracked file")
    hook = action("hook", "what the installed hooks run: the earlier hook, then the guard")
    hook.add_argument("--staged", action="store_true", help="at commit-msg, check what is staged too")
    hook.add_argument("name", choices=NAMES)
    hook.add_argument("script", help="the hook's own path")
    hook.add_argument("words", nargs="*", metavar="ARGUMENT", help="as git passes them")


def run(args: argparse.Namespace) -> int:
    actions = {"install": _install, "uninstall": _uninstall, "allow": _allow, "hook": _hook, "files": _files}
    try:
        return actions.get(args.action, _check)(args)
    except RetroError as error:
        raise RetroError(error.message, with_working_command(error.hint), error.code) from None


def _check(args: argparse.Namespace) -> int:
    ws = open_workspace(args)
    if args.action == "pre-push":
        return _check_history(
            ws, args, commits.pushed(ws.repo, sys.stdin.buffer.read().decode("utf-8", "replace"))
        )
    if args.message is not None and _is_under_framework(ws):
        return _check_commit(ws, args, [_message(ws, args.message)])
    warn_if_guard_vanished(ws.checkout)
    note_published_sessions(ws.checkout)
    if args.range is not None:
        return _check_history(ws, args, commits.in_range(ws.repo, args.range))
    documents = commits.staged(ws.repo, ws.user.env) if args.message is None else [_message(ws, args.message)]
    guard = _open_guard(ws, all_rules=False)
    return conclude(guard.check(documents), guard.index.logs, args.json, remark=True)


def _hook(args: argparse.Namespace) -> int:
    refs = sys.stdin.buffer.read() if args.name == "pre-push" else None
    # The earlier hook goes first, since it may change what is committed.
    if code := run_kept(args.name, args.script, args.words, refs):
        return code
    ws = open_workspace(args)
    if refs is not None:
        return _check_history(ws, args, commits.pushed(ws.repo, refs.decode("utf-8", "replace")))
    parents = commits.staged_parents(ws.repo, ws.user.env)
    if args.name != "commit-msg":
        return _check_commit(ws, args, commits.staged(ws.repo, ws.user.env, parents))
    message = _message(ws, "".join(args.words[:1]), parents)
    with commits.stage_before_editor(ws.repo, ws.user.env) as env:
        staged = commits.staged(ws.repo, env, parents) if args.staged else ()
        code = _check_commit(ws, args, chain(staged, [message]))
    if code and commits.uses_editor(ws.user.env):
        import shlex

        notice(f"Your message is kept. To start from it: git commit -eF {shlex.quote(message.path)}")
    return code


def _files(args: argparse.Namespace) -> int:
    ws = open_workspace(args)
    documents = commits.for_framework(ws.repo, ws.user.env, args.words)
    if "GIT_INDEX_FILE" in ws.user.env:
        return _check_commit(ws, args, documents)
    if "PRE_COMMIT_LOCAL_BRANCH" in ws.user.env or "PRE_COMMIT_TO_REF" in ws.user.env:
        return _check_history(ws, args, documents)
    guard = _open_guard(ws, all_rules=False)
    return conclude(guard.check(documents), guard.index.logs, args.json, remark=True)


def _check_commit(ws: Workspace, args: argparse.Namespace, documents: Iterable[Document]) -> int:
    guard = _open_guard(ws, all_rules=False)
    hits = guard.check_commit(documents)
    folder = rules_folder(ws.user)
    if not is_compiled(folder):
        compile_in_background(folder)
    return conclude(hits, guard.index.logs, args.json, remark=False)


def _check_history(ws: Workspace, args: argparse.Namespace, documents: Iterable[Document]) -> int:
    guard = _open_guard(ws, all_rules=True)
    return conclude(guard.check(documents), guard.index.logs, args.json, remark=args.action != "hook")


def _message(ws: Workspace, file: str, parents: tuple[str, ...] | None = None) -> Document:
    return commits.message(ws.checkout, ws.user.env, Path(file), read_limited(Path(file)), parents)


def _is_under_framework(ws: Workspace) -> bool:
    return ws.checkout is not None and "PRE_COMMIT" in ws.user.env


def _open_guard(ws: Workspace, all_rules: bool) -> Guard:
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
    from retro.guard.hooks.install import install

    ws = open_workspace(args)
    folder, routes, changed = install(ws)
    warn_if_guard_vanished(ws.repo)
    note_published_sessions(ws.repo)
    if args.json:
        say_json({"folder": str(folder), "hooks": NAMES, "routes": routes, "changed": changed})
        return Exit.DONE
    for route in dict.fromkeys(routes.values()):
        names = ", ".join(name for name in NAMES if routes[name] == route)
        say(f"Installed {names} in {folder}" if route == "git" else f"Installed {names} through {route}")
    if changed:
        say(f"Next: commit {', '.join(changed)}. Teammates without the guard are not affected.")
    elif "git" in routes.values() and not folder.is_relative_to(ws.repo.common_dir):
        if folder.is_relative_to(ws.repo.root):
            say("Commit them, for other worktrees to have them.")
        else:
            say("Other repositories may use it too.")
    else:
        say("Next: list any private names in .retro.local.yaml, under `guard.identifiers`.")
    return Exit.DONE


def _uninstall(args: argparse.Namespace) -> int:
    from retro.guard.hooks.install import uninstall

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
    warn_if_guard_vanished(ws.checkout)
    versions = [commits.ref_name(args.place)] if args.ref else versions_of(ws, path, args.commit)
    count = allow(_open_guard(ws, all_rules=True), versions, 1 if args.ref else line, args.share)
    if args.json:
        say_json({"allowed": count})
    elif args.share:
        say(f"Allowed {counted(count, 'hit')}. Commit {SHARED_FOLDER}/.")
    else:
        say(f"Allowed {counted(count, 'hit')}. In this clone only; --share is for the team and CI.")
    return Exit.DONE
