"""How much retro reads, and how much of it each agent loads."""

from collections.abc import Mapping
from difflib import get_close_matches

from retro.core.errors import Exit, RetroError, TooLarge

MAX_FILE_BYTES = 4 << 20
MAX_FILE_LINES = 50_000
MAX_LINE_CHARACTERS = 100_000
MAX_FILE_RULES = 20_000
MAX_TOTAL_BYTES = 16 << 20
MAX_TOTAL_LINES = 500_000
MAX_TOTAL_RULES = 100_000

# These change between the agents' releases, so `load_limits` in the config overrides each.
LOAD_LIMITS = {
    "codex_bytes": 32 << 10,  # shared by the AGENTS.md files from the root down to the working folder
    "claude_file_bytes": 4 << 20,
    "claude_import_hops": 4,
    "claude_index_lines": 200,
    "claude_index_bytes": 25_000,
    "copilot_import_hops": 8,
    "gemini_import_hops": 5,
    "openclaw_file_characters": 20_000,
    "openclaw_user_characters": 4_000,
    "openclaw_total_characters": 60_000,
    "skill_lines": 500,
    "skill_description_characters": 1024,
}


def load_limits(overrides: Mapping[str, int], by_agents: Mapping[str, int]) -> dict[str, int]:
    """retro's config comes before what the agents' own settings say."""
    for key in overrides.keys() - LOAD_LIMITS.keys():
        nearest = get_close_matches(key, LOAD_LIMITS, n=1, cutoff=0)[0]
        raise RetroError(
            f"The config has an unknown key `load_limits.{key}`", f"Did you mean `{nearest}`?", Exit.USAGE
        )
    return {**LOAD_LIMITS, **by_agents, **overrides}


def require_size(path: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise TooLarge(path, f"{MAX_FILE_BYTES >> 20} MiB for a memory file")


def require_total_rules(path: str, count: int) -> None:
    if count > MAX_TOTAL_RULES:
        raise TooLarge(f"With {path}, memory", f"{MAX_TOTAL_RULES:,} rules in all")


def decoded(path: str, data: bytes) -> str:
    """The text of a memory file, refused where parsing it would take long or give nonsense."""
    require_size(path, len(data))
    if data.count(b"\n") > MAX_FILE_LINES:
        raise TooLarge(path, f"{MAX_FILE_LINES:,} lines for a memory file")
    if data.startswith((b"\xff\xfe", b"\xfe\xff")) or (b"\r" in data.rstrip() and b"\n" not in data):
        raise RetroError(f"{path} is not UTF-8 text with LF or CRLF line ends", "Save it that way.")
    text = data.decode("utf-8-sig", "replace")
    if len(text) > MAX_LINE_CHARACTERS and max(map(len, text.split("\n"))) > MAX_LINE_CHARACTERS:
        raise TooLarge(path, f"{MAX_LINE_CHARACTERS:,} characters for a line of memory")
    return text


def size_of(text: str) -> int:
    return len(text.encode("utf-8", "replace"))


def tokens_in(text: str) -> int:
    """An estimate: about four bytes a token, in most scripts."""
    return -(-size_of(text) // 4)
