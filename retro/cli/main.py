"""The entry point: pick the command, and turn each failure into a message and an exit code."""

import argparse
import gc
import io
import os
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from retro.cli.commands import COMMANDS, all_commands, configure_command, overview
from retro.core.errors import Exit, RetroError

INTERRUPTED = 130
# A guard that broke has not checked anything, and must not look as if it had.
FAIL_CLOSED = ("guard", "check", "checks")
# These speak of the guard themselves, or their output is read by an agent or a shell.
NO_GUARD_NOTICE = ("guard", "doctor", "hook", "completion")


def main() -> int:
    # A run is short and makes few cycles; collecting them, now or at exit, is a tenth of a hook's time.
    gc.set_threshold(100_000)
    if sys.platform == "win32":
        # Or Windows would look for `git` in the current folder first, where a clone can plant one.
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    try:
        return _guarded()
    finally:
        gc.freeze()


def _guarded() -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    name = ""
    try:
        name, words = _split(sys.argv[1:])
        code = _run(name, words)
        sys.stdout.flush()
        return code
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # The reader left. Python would complain again while flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return Exit.FAILED
    except Exception as error:
        from retro.cli.failure import report

        return report(error, Exit.UNCHECKED if name in FAIL_CLOSED else Exit.FAILED)


def _split(words: list[str]) -> tuple[str, list[str]]:
    """The command's name and its arguments. With no name, the command is `sweep`."""
    at = 0
    while at < len(words) and words[at].partition("=")[0] == "--config":
        at += 1 if "=" in words[at] else 2
    first = words[at] if at < len(words) else ""
    rest = words[:at] + words[at + 1 :]
    if first == "help" and rest and rest[0] in COMMANDS:
        return rest[0], ["--help"]
    if first in COMMANDS or first in ("--version", "--help", "-h", "help"):
        return first, rest
    if first.isalpha() and not os.path.exists(first):
        from difflib import get_close_matches

        for close in get_close_matches(first.lower(), COMMANDS, n=1, cutoff=0.7):
            hint = f"Did you mean `retro {close}`? For a session of that name, use `retro sweep {first}`."
            raise RetroError(f"`{first}` is not a command", hint, Exit.USAGE)
    return "sweep", words


def _run(name: str, words: list[str]) -> int:
    if name == "--version":
        from importlib.metadata import version

        print("retro", version("retro"))
    elif name not in COMMANDS:
        print(all_commands() if "--all" in words else overview())
    else:
        parser = argparse.ArgumentParser(f"retro {name}", allow_abbrev=False)
        configure_command(name, parser)
        args = parser.parse_args(words)
        # Git sets GIT_INDEX_FILE for a commit's hooks, which have no time to spare.
        if name not in NO_GUARD_NOTICE and "GIT_INDEX_FILE" not in os.environ:
            _check_guard()
        return int(import_module(f"retro.cli.{name}").run(args))
    return Exit.DONE


def _check_guard() -> None:
    from retro.cli.hits import warn_if_guard_vanished
    from retro.core.git.repo import find_repo

    # A command that needs the repository reports what is wrong with it.
    with suppress(RetroError, OSError):
        warn_if_guard_vanished(find_repo(Path.cwd()))
