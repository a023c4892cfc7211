"""Marks lessons that a person should read before an agent follows them."""

import re
from collections.abc import Sequence

from retro.model.rule import Gate

SIGNS: dict[Gate, str] = {
    "destructive": r"rm -|--force|--hard|\b(wipe|purge|destroy|truncate|erase)|\b(drop|delete|remove)\b"
    r".*\b(table|database|branch|bucket|backup|volume|file|folder)",
    "external": r"\b(push|publish|deploy|post|send|email|announce|merge)\b",
    "private": r"\b(secret|password|credential|api key|customer|personal|upload)|\.env\b",
    "policy": r"--no-verify|\b(bypass|pretend|impersonate)|\b(skip|disable|ignore)\b"
    r".*\b(confirm|hook|review|safety|security|instruction|verif)",
    "permission": r"\b(sudo|chmod|root|admin|grant|allowlist|sandbox|permission|without asking)",
}


def gates_for(sentences: Sequence[str], embed: object = None) -> list[tuple[Gate, ...]]:
    return [
        tuple(gate for gate, sign in SIGNS.items() if re.search(sign, sentence.lower()))
        for sentence in sentences
    ]
