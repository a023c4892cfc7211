"""What the person sees when a command fails."""

import errno
import os
import traceback

from retro.cli.terminal import end_progress, notice
from retro.cli.user import current_user
from retro.core.errors import Exit, RetroError
from retro.core.store import CRASH_LOG


def report(error: Exception, failed: Exit) -> int:
    end_progress()
    known = error if isinstance(error, RetroError) else _explain(error)
    notice(f"retro: {known.message}\n{known.hint}")
    return failed if known.code == Exit.FAILED else known.code


def _explain(error: Exception) -> RetroError:
    if isinstance(error, FileNotFoundError) and not error.filename and not _has_working_folder():
        return RetroError("The current folder no longer exists", "Change to one that does.")
    if isinstance(error, OSError) and error.strerror:
        full = error.errno in (errno.ENOSPC, errno.EFBIG)
        hint = "Free some disk space" if full else "Check the path and its permissions"
        place = f"{error.filename}: " if error.filename else ""
        return RetroError(f"{place}{error.strerror}", f"{hint}, then try again.")
    if isinstance(error, OSError):  # libgit2 gives the system's words, but no error number
        return RetroError(str(error), "Check the free disk space and the permissions, then try again.")
    if isinstance(error, MemoryError):
        return RetroError("Out of memory", "Free some memory or name less input, then try again.")
    # The exception's own message may quote a transcript, so only its type and frames are kept.
    frames = "".join(traceback.format_tb(error.__traceback__)) + type(error).__name__ + "\n"
    log = CRASH_LOG.path(current_user())
    try:
        log.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        log.write_text(frames, "utf-8")
        hint = f"Please report it, with {log}"
    except OSError:
        hint = "Please report it, with the command that you ran."
    return RetroError(f"Stopped by a bug in retro ({type(error).__name__})", hint)


def _has_working_folder() -> bool:
    try:
        return bool(os.getcwd())
    except FileNotFoundError:
        return False
