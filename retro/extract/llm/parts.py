"""Fit digests into prompts: less detail for more sessions, and several parts for a long history."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from retro.agents.exchange import estimate_tokens
from retro.agents.prompt import quoted
from retro.extract.llm.digest import LEVELS, PLAN, Digest

Part = tuple[Digest, ...]
"""The digests of one prompt, oldest first. The prompt numbers them from 1."""

# What a long history is cut down to, on average, if the person's own words allow it.
TOKENS_A_SESSION = 560
# A few long sessions may take this many, rather than lose the context of the person's messages.
TOKENS_FOR_A_FEW = 45_000
READABLE_LEVEL = 2
FILL = 0.94  # whole sessions never fill a part to the brim
SMALLEST_LAST_PART = 0.3  # less is not worth the instructions that come with it
SMALLEST_SPLIT = 600  # tokens; the instructions are longer, so halving less cannot make a prompt fit


def render(part: Part) -> Iterator[str]:
    for number, digest in enumerate(part, 1):
        if digest.entries:
            yield from _lines(digest, number)


def _lines(digest: Digest, number: int) -> Iterator[str]:
    yield f"## Session {number} {quoted(digest.heading)}"
    for entry in digest.entries:
        earlier = " (read before)" if entry.line < digest.span[0] else ""
        yield f"L{entry.line}{earlier} {entry.kind.label}: {quoted(entry.text)}"


def size(digests: Iterable[Digest]) -> int:
    """In tokens."""
    return sum(estimate_tokens("\n".join(_lines(digest, 99))) for digest in digests if digest.entries)


def plan_parts(digests: Sequence[Digest], room: int) -> list[Part]:
    """Parts of at most `room` tokens each, the newest first. `digests` come oldest first."""
    digests = _without_repeated_plans(digests)
    sessions = sum(not digest.ref.parent for digest in digests)
    readable = min(size(digest.at_level(READABLE_LEVEL) for digest in digests), TOKENS_FOR_A_FEW)
    allowance = max(sessions * TOKENS_A_SESSION, readable)
    full_parts, rest = divmod(allowance, int(room * FILL))
    if full_parts and rest < room * SMALLEST_LAST_PART:
        allowance -= rest
    return pack(_shrink(digests, max(allowance, room)), room)


def _without_repeated_plans(digests: Sequence[Digest]) -> list[Digest]:
    """A plan that one session hands to the next is one event, and must not count as two sessions."""
    seen: set[str] = set()
    kept = []
    for digest in digests:
        entries = [entry for entry in digest.entries if entry.kind is not PLAN or entry.text not in seen]
        seen.update(entry.text for entry in entries if entry.kind is PLAN)
        kept.append(replace(digest, entries=tuple(entries)))
    return kept


def _shrink(digests: Sequence[Digest], allowance: int) -> list[Digest]:
    """All at the fullest level that fits. What room is left gives the newest sessions one level more."""
    fuller: list[Digest] = []
    chosen: list[Digest] = []
    for level in range(LEVELS):
        fuller, chosen = chosen, [digest.at_level(level) for digest in digests]
        if size(chosen) <= allowance:
            break
    spare = allowance - size(chosen)
    for number in reversed(range(len(fuller))):
        extra = size([fuller[number]]) - size([chosen[number]])
        if extra <= spare:
            chosen[number] = fuller[number]
            spare -= extra
    return chosen


def pack(digests: Sequence[Digest], room: int) -> list[Part]:
    parts: list[list[Digest]] = []
    used = 0
    pieces = [piece for digest in digests for piece in _pieces(digest, room)]
    for piece in reversed(pieces):
        needed = size([piece])
        if not parts or used + needed > room:
            parts.append([])
            used = 0
        parts[-1].insert(0, piece)
        used += needed
    return [tuple(part) for part in parts]


def _pieces(digest: Digest, room: int) -> list[Digest]:
    if size([digest]) <= room:
        return [digest]
    halves = _halve_digest(digest)
    if halves:
        return [piece for half in halves for piece in _pieces(half, room)]
    smaller = [digest.at_level(level) for level in range(LEVELS)]
    return [next((each for each in smaller if size([each]) <= room), smaller[-1])]


def halve(part: Part) -> list[Part]:
    """Two smaller parts, the newer first; none where it is too small to split."""
    if len(part) > 1:
        middle = len(part) // 2
        return [part[middle:], part[:middle]]
    if size(part) < SMALLEST_SPLIT:
        return []
    return [(half,) for half in reversed(_halve_digest(part[0]))]


def _halve_digest(digest: Digest) -> list[Digest]:
    lines = sorted({entry.line for entry in digest.new_entries})
    if len(lines) < 2:
        return []
    first, last = digest.span
    middle = lines[len(lines) // 2]
    return [digest.cut(first, middle - 1), digest.cut(middle, last)]
