"""`retro hook EVENT`: what an agent runs. It never stands in the agent's way by failing."""

import argparse
from typing import NoReturn

from retro.cli.terminal import notice
from retro.core.errors import Exit, RetroError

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
        from retro.cli.checks import pre_tool_use

        return pre_tool_use(args)
    if args.event not in CAPTURE_EVENTS:
        _wrong_usage(f"`{args.event}` is not a hook event")
    try:
        from retro.cli.capture import note_session

        note_session(args)
    except Exception as error:
        reason = error if isinstance(error, RetroError | OSError) else type(error).__name__
        notice(f"retro: the session was not queued: {reason}")
    return Exit.DONE
