"""`retro hook EVENT`: what an agent runs. It never stands in the agent's way by failing."""

import argparse
import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from retro.cli.terminal import notice
from retro.core.errors import Exit, RetroError

if TYPE_CHECKING:
    from retro.memory.checks.check import Check

# What Claude Code, Codex and Gemini CLI all take as "stop the call, and show stderr to the agent".
STOP_THE_CALL = 2
CAPTURE_EVENTS = ("session-end", "pre-compact")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.error = _wrong_usage  # type: ignore[method-assign]
    events = "session-end or pre-compact (queue the session), or pre-tool-use (enforce the checks)"
    parser.add_argument("event", nargs="?", default="", metavar="EVENT", help=f"{events}; JSON on stdin")


def _wrong_usage(message: str) -> NoReturn:
    """argparse would exit with 2, which an agent takes as an order to stop."""
    notice(f"retro: the hook did nothing: {message}; see `retro hook --help`.")
    raise SystemExit(Exit.DONE)


def run(args: argparse.Namespace) -> int:
    if args.event == "pre-tool-use":
        return _pre_tool_use(args)
    if args.event not in CAPTURE_EVENTS:
        _wrong_usage(f"`{args.event}` is not a hook event")
    try:
        from retro.cli.capture import note_session

        note_session(args)
    except Exception as error:
        reason = error if isinstance(error, RetroError | OSError) else type(error).__name__
        notice(f"retro: the session was not queued: {reason}")
    return Exit.DONE


def _pre_tool_use(args: argparse.Namespace) -> int:
    try:
        stops = _stops(args, json.loads(sys.stdin.buffer.read()))
    except Exception as error:
        notice(f"retro: the checks were not applied ({type(error).__name__}); `retro checks` says more.")
        return Exit.DONE
    for stop in stops:
        notice(stop)
    return STOP_THE_CALL if stops else Exit.DONE


def _stops(args: argparse.Namespace, call: dict[str, Any]) -> list[str]:
    """A message for each check that stops the call."""
    from retro.cli.user import current_user
    from retro.memory.checks.hook import cached_checks, checkout_of, script_of, triggered

    tool_input = call.get("tool_input")
    script = script_of(tool_input) if isinstance(tool_input, dict) else ""
    root = checkout_of(Path(str(call.get("cwd") or ".")).absolute())
    if not script or root is None:
        return []

    def locate() -> tuple[Path, str]:
        from retro.cli.context import open_workspace
        from retro.memory.checks.commits import checks_folder

        ws = open_workspace(args, root)
        return checks_folder(ws), ws.config.base or ""

    checks, base = cached_checks(current_user(), root, locate)
    stops = []
    for check in triggered(checks, script):
        stop = f"Stopped by this repository's check {check.id}. The rule: {check.rule}"
        if not check.requires:
            stops.append(stop)
            continue
        advice = _advice(check, script, root, base, str(call.get("transcript_path") or ""))
        if advice:
            stops.append(f"{stop}\n{advice}")
    return stops


def _advice(check: "Check", script: str, root: Path, base: str, transcript: str) -> str:
    """What a workflow check wants done first. Empty where it is met, or where that cannot be told."""
    try:
        if check.kind == "changed-with":
            from retro.core.shell import commands
            from retro.memory.checks import changed_with

            return changed_with.advice(check, root, base, commands(script))
        from retro.memory.checks import before
        from retro.sessions.tail import Tail

        if not os.path.isfile(transcript):
            notice(f"retro: {check.id} was not applied, since `transcript_path` names no file.")
            return ""
        return before.advice(check, script, Tail(Path(transcript)), str(root))
    except (OSError, ValueError, RetroError):
        return ""
