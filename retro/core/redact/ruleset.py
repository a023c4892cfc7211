"""Kingfisher's maintained secret rules. Only its scanner is used, which makes no network call."""

import re
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from retro.core.records.user import User
from retro.core.redact.match import Match
from retro.core.redact.prose import STAND_IN
from retro.core.redact.randomness import CHECKSUM
from retro.core.redact.words import blank
from retro.core.store import SECRET_RULES, write_whole

if TYPE_CHECKING:
    from kingfisher_sdk import Finding, Scanner

# Many rules want a quote or a space after the secret; prose puts these there instead.
TRAILING = r"[.,:!?)\]}>*|<&](?<=[\w=+/-].)(?:(?<![.:])|(?!\w))"
PUBLIC_KEY_RULE = r"posthog-project|publishable"
COMPILED_FOR, COMPILING = "compiled-for", "compiling"
SECONDS_BETWEEN_TRIES = 86_400
# Only in the environment that pre-commit builds: see hooks/build.py.
BUILT_IN = Path(__file__).parents[3] / "retro_hooks" / "secret-rules"


def rules_folder(user: User) -> Path:
    """Where the compiled rules are kept. It gets those that came with the package, if any did."""
    if chosen := user.env.get("KF_RULE_CACHE_DIR"):
        return Path(chosen)
    folder = SECRET_RULES.path(user)
    if not is_compiled(folder):
        with suppress(OSError):
            # The scanner keeps nothing below a folder that a group can write to, as with a umask of 002.
            user.cache.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            SECRET_RULES.folder(user).parent.chmod(0o700)
            if is_compiled(BUILT_IN):
                for file in (*BUILT_IN.glob("*.vscdb"), BUILT_IN / COMPILED_FOR):
                    write_whole(folder / file.name, file.read_bytes(), durable=False)
    return folder


@cache
def load_scanner(folder: Path) -> "Scanner":
    """Takes seconds the first time, and half a second once `folder` holds the compiled rules."""
    from kingfisher_sdk import Rules, Scanner

    rules = Rules(cache_dir=folder)
    with suppress(OSError):
        if rules.cache_status != "bypassed" and not is_compiled(folder):
            (folder / COMPILED_FOR).write_text(_installed_scanner(), "ascii")
    return Scanner(rules)


@cache
def _installed_scanner() -> str:
    """Tells one release of the scanner from another, without the cost of importing it."""
    from importlib.machinery import PathFinder

    found = PathFinder.find_spec("kingfisher_sdk")
    files = Path(found.origin).parent.glob("_native.*") if found and found.origin else ()
    return str(sum(file.stat().st_size for file in files))


def is_compiled(folder: Path) -> bool:
    try:
        return (folder / COMPILED_FOR).read_text("ascii", "replace") == _installed_scanner()
    except OSError:
        return False


def compile_in_background(folder: Path) -> None:
    """For hooks that outlived an upgrade or their cache."""
    import subprocess

    started = folder / COMPILING
    with suppress(OSError):
        if started.exists() and time.time() - started.stat().st_mtime < SECONDS_BETWEEN_TRIES:
            return
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        started.touch()
        nowhere = subprocess.DEVNULL
        command = [sys.executable, "-P", "-m", __name__, str(folder)]
        subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True)


def find_by_rules(text: str, user: User) -> Iterator[Match]:
    scanner = load_scanner(rules_folder(user))
    # Secrets are ASCII. One byte a character keeps offsets, and no NUL lets the scanner take it for UTF-16.
    plain = blank(CHECKSUM, re.sub(r"[^\x01-\x7f]", " ", text))
    for variant in dict.fromkeys((plain, re.sub(TRAILING, " ", plain))):
        for finding in scanner.scan(variant):
            if finding.visible and not _is_sample(finding):
                place, rule = finding.location, finding.rule_id.partition(".")[2]
                yield Match(place["start_offset"], place["end_offset"], "secret", rule)


def _is_sample(finding: "Finding") -> bool:
    """Manuals are full of `user:password@host`. A provider's token has its own shape, and is never one."""
    rule = finding.rule_id.partition(".")[2]
    if re.search(PUBLIC_KEY_RULE, rule):
        return True
    if not rule.startswith(("generic", "curl")) and "connection" not in rule:
        return False
    return re.search(f"{STAND_IN}|^(?:postgres|root|guest|admin|user)$", finding.secret) is not None


if __name__ == "__main__":
    load_scanner(Path(sys.argv[1]))
