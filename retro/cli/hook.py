"""`retro hook EVENT`: what an agent runs. It never stands in the agent's way by failing."""

import argparse

CAPTURE_EVENTS = ("session-end", "pre-compact")


def configure(parser: argparse.ArgumentParser) -> None:
    # No `choices`: argparse refuses with exit code 2, which an agent takes as an order to stop.
    events = "session-end or pre-compact (queue the session), or pre-tool-use (enforce the checks)"
    parser.add_argument("event", nargs="?", default="", metavar="EVENT", help=f"{events}; JSON on stdin")


def run(args: argparse.Namespace) -> int:
    if args.event == "pre-tool-use":
        from retro.cli.checks import pre_tool_use

        return pre_tool_use(args)
    from retro.cli.terminal import notice
    from retro.errors import RetroError

    try:
        from retro.cli.capture import note_session

        if args.event in CAPTURE_EVENTS:
            note_session(args)
        else:
            notice(f"retro: `{args.event}` is not a hook event; see `retro hook --help`.")
    except Exception as error:
        reason = error if isinstance(error, RetroError | OSError) else type(error).__name__
        notice(f"retro: the session was not queued: {reason}")
    return 0
