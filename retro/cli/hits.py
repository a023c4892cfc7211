"""Report the guard's hits: where and what kind, and never the text."""

import os
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from retro.cli.terminal import Styled, counted, notice, say, say_json
from retro.core.errors import Exit, RetroError
from retro.core.git.repo import Repo
from retro.guard.hit import MASK, REF_PATH, Hit, blocking

MAX_SHOWN = 50
UNSURE = "it looks like a secret, but matches no rule"
FIXES = {
    "transcript": "Put transcript text in your own words.",
    "config": "Replace an identifier with a general term.",
    "path": "Write `~` or a relative path for a home folder.",
    "user": "Write `$USER` or a stand-in for your user name.",
    "secret": "Take a secret out, and replace it if it was ever shared.",
    "unsure": "Take out what looks like a secret, if it is one.",
    "file": "Take a private file out of the commit, with `git rm --cached PATH`.",
    "name": "Rename a file whose name is private.",
}


def _when(seen: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seen))


def hit_json(hit: Hit) -> dict[str, Any]:
    shown = {name: getattr(hit, name) for name in ("kind", "path", "line", "column", "length", "key", "part")}
    where_known = {
        "reason": UNSURE if hit.kind == "unsure" else None,
        "commit": hit.commit,
        "seen": hit.seen and _when(hit.seen),
    }
    return shown | {name: value for name, value in where_known.items() if value}


def _describe(hit: Hit) -> str:
    where = {"name": " in the name", "file": ", the whole file"}.get(hit.part, "")
    seen = f", in a session at {_when(hit.seen)}" if hit.seen else ""
    commit = f", commit {hit.commit[:12]}" if hit.commit else ""
    return f" ({hit.key}), {counted(hit.length, 'character')}{where}{seen}{commit}"


def say_hits(hits: Sequence[Hit]) -> None:
    for hit in hits[:MAX_SHOWN]:
        kind = Styled(hit.kind, "red") if hit.blocks else Styled(f"warning: {hit.kind}", "yellow")
        say(f"{hit.path}:{hit.line}:{hit.column}: ", kind, _describe(hit))
    if len(hits) > MAX_SHOWN:
        say(f"and {len(hits) - MAX_SHOWN} more; --json lists them")
    for fix in dict.fromkeys(FIXES.get(hit.part) or FIXES[hit.kind] for hit in hits):
        say(fix)


def with_working_command(advice: str) -> str:
    """Spell out how to start retro where the person's shell would not find it."""
    import shlex
    import shutil

    folders = os.environ.get("PATH", "").split(os.pathsep)
    # pre-commit puts the environment that it built on the PATH of its hooks alone.
    own = [folder for folder in folders if not os.path.basename(os.path.dirname(folder)).startswith("py_env")]
    if shutil.which("retro", path=os.pathsep.join(own)):
        return advice
    return advice.replace("retro guard ", f"{shlex.quote(sys.executable)} -P -m retro guard ")


def warn_if_guard_vanished(repo: Repo | None) -> None:
    from retro.guard.hooks.status import vanished_notice

    with suppress(RetroError, OSError):
        if message := repo and vanished_notice(repo):
            notice(with_working_command(message))


def note_published_sessions(repo: Repo | None) -> None:
    """A person who tries the guard with text of one would otherwise think that it does not work."""
    from retro.core.git.refs import copies_of_branch
    from retro.core.records.session import CHECKPOINT_BRANCH

    if repo and copies_of_branch(repo, CHECKPOINT_BRANCH):
        notice(
            f"Text of the sessions on {CHECKPOINT_BRANCH} passes, since git holds it already.\n"
            "The guard compares with the agents' logs on this machine."
        )


def _allow_command(hit: Hit) -> str:
    import shlex

    if hit.path == REF_PATH:
        return "retro guard allow --ref NAME"
    path = "PATH" if MASK in hit.path else hit.path
    path = f"./{path}" if path.startswith("-") else path  # or it would be read as an option
    place = path if hit.part in ("name", "file") else f"{path}:{hit.line}"
    commit = f" --commit {hit.commit[:12]}" if hit.commit else ""
    return f"retro guard allow {shlex.quote(place)}{commit}"


def conclude(hits: list[Hit], logs: int, as_json: bool, remark: bool) -> int:
    """Report one run of the guard. A hook that passes stays silent; with `remark` it says so."""
    blocked = blocking(hits)
    if remark and not logs:
        notice("No transcripts were found here, so only identifiers, paths, secrets and files were checked.")
    if as_json:
        warnings = [hit_json(hit) for hit in hits if not hit.blocks]
        found = {"hits": list(map(hit_json, blocked)), "warnings": warnings}
        say_json({"passed": not blocked, **found, "transcripts": logs})
    else:
        say_hits(sorted(hits, key=lambda hit: not hit.blocks))
        if allowable := [hit for hit in blocked if hit.digests]:
            say(f"If a hit may be public, allow it: {with_working_command(_allow_command(allowable[0]))}")
        if blocked or remark:
            say(f"Blocked: {counted(len(blocked), 'hit')}." if blocked else "Passed.")
    return Exit.FOUND if blocked else Exit.DONE
