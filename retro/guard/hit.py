"""What the guard reports. Nothing here holds the text that it found."""

from typing import NamedTuple

from retro.core.redact.match import Kind

MASK = "***"
REF_PATH = "REF_NAME"  # stands for a path where the hit is in the name of a pushed ref


class Hit(NamedTuple):
    kind: Kind
    path: str  # with whatever is private in it masked
    line: int
    column: int
    length: int
    key: str
    part: str = "text"  # or `name`, `file` (the whole of it) or `message`
    commit: str = ""
    seen: float | None = None  # when a transcript first held the text
    blocks: bool = True  # otherwise a warning
    end_line: int = 0
    digests: tuple[str, ...] = ()  # what an exception for this hit stores; none where there can be none


def blocking(hits: list[Hit]) -> list[Hit]:
    return [hit for hit in hits if hit.blocks]
