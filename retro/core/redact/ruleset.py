"""Kingfisher's maintained secret rules. Only its scanner is used, which makes no network call."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from retro.core.records.user import User
from retro.core.redact.match import Match
from retro.core.redact.prose import STAND_IN
from retro.core.redact.randomness import CHECKSUM
from retro.core.redact.words import blank

if TYPE_CHECKING:
    from kingfisher_sdk import Finding, Scanner

# Many rules want a quote or a space after the secret; prose puts these there instead.
TRAILING = r"[.,:!?)\]}>*|<&](?<=[\w=+/-].)(?:(?<![.:])|(?!\w))"


def rules_folder(user: User) -> Path:
    return Path(user.env.get("KF_RULE_CACHE_DIR") or user.cache / "secret-rules")


@cache
def load_scanner(folder: Path) -> "Scanner":
    """Takes seconds the first time, and half a second once `folder` holds the compiled rules."""
    from kingfisher_sdk import Rules, Scanner

    return Scanner(Rules(cache_dir=folder))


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
    general = (
        finding.rule_id.partition(".")[2].startswith(("generic", "curl")) or "connection" in finding.rule_id
    )
    return (
        general and re.search(f"{STAND_IN}|^(?:postgres|root|guest|admin|user)$", finding.secret) is not None
    )
