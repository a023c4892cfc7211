"""`--hours` and `--since` as the time from which sessions count, and times as they are shown."""

import math
import re
from datetime import UTC, datetime

from retro.core.errors import Exit, RetroError

HOUR = 3600
UNITS = {"m": 60, "h": HOUR, "d": 24 * HOUR, "w": 7 * 24 * HOUR}
SPAN = re.compile(r"(\d{1,6}(?:\.\d+)?)([mhdw])")


def start_of(hours: float | None, since: str | None, now: float) -> float | None:
    """Seconds since the epoch; None where neither is given."""
    if hours is not None:
        if not hours > 0:
            raise RetroError(f"--hours {hours:g} is not a span of time", "Give a number above 0.", Exit.USAGE)
        return now - hours * HOUR
    if since is None:
        return None
    if since.lower() == "all":
        return -math.inf
    if span := SPAN.fullmatch(since.lower()):
        return now - float(span[1]) * UNITS[span[2]]
    try:
        return datetime.fromisoformat(since).timestamp()
    except (ValueError, OverflowError, OSError):
        hint = "Give a span such as 12h, 30d or 2w, a date such as 2026-01-31, or `all`."
        raise RetroError(f"--since does not understand `{since}`", hint, Exit.USAGE) from None


def flag_reaching(time: float, now: float) -> str:
    hours = max(0.0, now - time) / HOUR
    return f"--hours {int(hours) + 1}" if hours < 48 else f"--since {int(hours / 24) + 1}d"


def utc(time: float) -> str:
    """ISO 8601, to the second."""
    return datetime.fromtimestamp(max(0, int(time)), UTC).isoformat().replace("+00:00", "Z")


def local_time(time: float) -> str:
    try:
        return f"{datetime.fromtimestamp(time):%Y-%m-%d %H:%M}"
    except (ValueError, OverflowError, OSError):
        return "an unknown time"
